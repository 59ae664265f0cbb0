package display

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/rollout"
)

func release(name string) *rollout.Status {
	id := graph.ID{Namespace: "apps", Name: name}
	return &rollout.Status{Ref: graph.Ref{Kind: graph.KindRelease, ID: id}, Outcome: rollout.RolledOut, Previous: "1.0.0", Running: "1.0.0", Wanted: "1.0.0"}
}

func upgrading() rollout.Report {
	db := release("db")
	db.Outcome, db.Phase, db.Wanted, db.Reason = "", rollout.Upgrading, "2.0.0", "is being upgraded to 2.0.0"
	db.Workloads = []*rollout.Workload{{
		Kind: flux.KindStatefulSet, ID: db.ID, Desired: 3, Updated: 1, Outdated: 2, Ready: 2,
		Containers: []rollout.Container{{Name: "postgres", Image: "registry.example/library/postgres:16.4"}, {Name: "metrics", Image: "exporter:0.15"}},
	}}
	return rollout.Report{Releases: []*rollout.Status{release("cache"), db}}
}

func text(lines []string) string { return "\n" + strings.Join(lines, "\n") }

func TestTable(t *testing.T) {
	for _, c := range []struct {
		width, height int
		want          string
	}{
		{100, 24, `
RELEASE     PHASE         VERSION
apps/cache  rolled-out    1.0.0
apps/db     upgrading     1.0.0 → 2.0.0
  is being upgraded to 2.0.0
  statefulset db  1/3 (2 outdated, 2 ready)  postgres  registry.example/library/postgres:16.4
                                             metrics   exporter:0.15
1 rolled-out, 1 upgrading`},
		{36, 24, `
RELEASE     PHASE
apps/cache  rolled-out
  1.0.0
apps/db     upgrading
  1.0.0 → 2.0.0
  is being upgraded to 2.0.0
  statefulset db
    1/3 (2 outdated, 2 ready)
    postgres  …library/postgres:16.4
    metrics   exporter:0.15
1 rolled-out, 1 upgrading`},
		{100, 4, `
RELEASE  PHASE         VERSION
apps/db  upgrading     1.0.0 → 2.0.0
  is being upgraded to 2.0.0
1 rolled-out, 1 upgrading`},
	} {
		if diff := cmp.Diff(c.want, text(fit(upgrading(), false, c.width, c.height))); diff != "" {
			t.Errorf("%dx%d (-want +got):\n%s", c.width, c.height, diff)
		}
	}
}

func TestTableKeepsTheTagOfAPinnedImage(t *testing.T) {
	r := upgrading()
	r.Releases[1].Workloads[0].Containers[1].Image += "@sha256:" + strings.Repeat("0123abcd", 8)
	if got := text(fit(r, false, 60, 24)); !strings.Contains(got, "exporter:0.15@sha256:0123abcd0123\n") {
		t.Error(got)
	}
}

// A line too many, or one that folds, would leave a copy of the table behind at each refresh.
func TestTableFitsEveryWindow(t *testing.T) {
	r := upgrading()
	for i := range 8 {
		s := release(strings.Repeat("long-", i) + "name")
		s.Outcome, s.Reason, s.Message = rollout.Failed, "failed", strings.Repeat("日本語のエラー\x1b[2J\n", 4*i)
		r.Releases = append(r.Releases, s)
	}
	for width := 16; width <= 130; width++ {
		for _, height := range []int{2, 10, 60} {
			lines := fit(r, false, width, height)
			if len(lines) > height || strings.Contains(text(lines), "\x1b") {
				t.Fatalf("%dx%d:%s", width, height, text(lines))
			}
			for _, l := range lines {
				if cells(l) > width {
					t.Fatalf("%q is wider than %d", l, width)
				}
			}
		}
	}
}

func TestScreenRedrawsInPlace(t *testing.T) {
	var out strings.Builder
	width := 100
	s := &screen{w: &out, size: func() (int, int) { return width, 24 }}
	s.Show(upgrading())
	s.Show(upgrading())
	if got := out.String(); strings.Count(got, "RELEASE") != 1 || strings.Contains(got, "\x1b[7A") {
		t.Fatalf("want one table, got %q", got)
	}
	out.Reset()
	changed := upgrading()
	changed.Releases[1].Workloads[0].Ready++
	s.Show(changed)
	if got := out.String(); !strings.HasPrefix(got, "\r\x1b[7A\x1b[2KRELEASE") || !strings.HasSuffix(got, "\n\x1b[J") {
		t.Fatalf("want the table written over the last, got %q", got)
	}
	out.Reset()
	width = 60 // Two of the seven lines fold.
	s.Close()
	if got := out.String(); got != "\r\x1b[9A\x1b[2K\n\x1b[J\x1b[A" {
		t.Errorf("erased with %q", got)
	}
}

func TestLogPrintsEachChangeOnce(t *testing.T) {
	var out strings.Builder
	second := 0
	l := &log{w: &out, last: map[string]string{}, now: func() time.Time { return time.Date(2000, 1, 1, 12, 0, second, 0, time.UTC) }}
	r := upgrading()
	for _, change := range []func(){
		func() {},
		func() {},
		func() { r.Offline = errors.New("connection refused") },
		func() { r.Offline = fmt.Errorf("again: %w", r.Offline) },
		func() { r.Offline, r.Releases[1].Workloads[0].Ready = nil, 3 },
	} {
		change()
		l.Show(r)
		second++
	}
	const images = " postgres=registry.example/library/postgres:16.4 metrics=exporter:0.15\n"
	want := `12:00:00 apps/cache rolled-out 1.0.0
12:00:00 apps/db upgrading 1.0.0 → 2.0.0: is being upgraded to 2.0.0
12:00:00 apps/db statefulset db 1/3 (2 outdated, 2 ready)` + images + `12:00:02 lost the API server, trying again: connection refused
12:00:04 reached the API server again
12:00:04 apps/db statefulset db 1/3 (2 outdated, 3 ready)` + images
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestColoursLeaveTheLayoutAlone(t *testing.T) {
	for _, width := range []int{36, 60, 100} {
		painted, plain := text(fit(upgrading(), true, width, 24)), text(fit(upgrading(), false, width, 24))
		if painted == plain || colours.ReplaceAllString(painted, "") != plain {
			t.Errorf("got%s\nwant, in colour:%s", painted, plain)
		}
	}
}
