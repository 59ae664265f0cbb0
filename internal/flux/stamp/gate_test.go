package stamp

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	fluxcel "github.com/fluxcd/pkg/runtime/cel"
	"github.com/google/cel-go/common/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/testing/graphtest"
)

var update = flag.Bool("update", false, "rewrite the golden file")

func gateFor(t *testing.T, text string) string {
	t.Helper()
	r, err := graph.ParseRange(text)
	if err != nil {
		t.Fatal(err)
	}
	return flux.Gate(graph.ID{Namespace: "data", Name: "db"}, r)
}

// compile and variables do as helm-controller does.
func compile(t *testing.T, gate string) *fluxcel.Expression {
	t.Helper()
	expression, err := fluxcel.NewExpression(gate,
		fluxcel.WithCompile(), fluxcel.WithOutputType(types.BoolType), fluxcel.WithStructVariables("self", "dep"))
	if err != nil {
		t.Fatal(err)
	}
	return expression
}

func variables(t *testing.T, dependency *helmv2.HelmRelease) map[string]any {
	t.Helper()
	dep, err := runtime.DefaultUnstructuredConverter.ToUnstructured(dependency)
	if err != nil {
		t.Fatal(err)
	}
	return map[string]any{"dep": dep, "self": map[string]any{}}
}

func readyAt(version string) *helmv2.HelmRelease {
	return &helmv2.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{Generation: 2},
		Status: helmv2.HelmReleaseStatus{
			ObservedGeneration: 2,
			Conditions:         []metav1.Condition{{Type: "Released", Status: "True"}, {Type: "Ready", Status: "True"}},
			History:            helmv2.Snapshots{{ChartVersion: version, Status: "deployed"}},
		},
	}
}

func TestGatesAgreeWithTheLibrary(t *testing.T) {
	random := graphtest.NewVersions(7)
	open, shut := 0, 0
	for tried := 0; tried < 2000; {
		text := random.Range()
		r, err := graph.ParseRange(text)
		if err != nil {
			continue
		}
		tried++
		library, err := semver.NewConstraint(text)
		if err != nil {
			t.Fatal(err)
		}
		var versions []string
		for range 10 {
			versions = append(versions, random.Version())
		}
		for _, i := range append(r.Set().Releases(), r.Set().Prereleases()...) {
			if versions = append(versions, i.From.String()); i.Below != nil {
				versions = append(versions, i.Below.String())
			}
		}
		gate := compile(t, gateFor(t, text))
		for _, version := range versions {
			got, err := gate.EvaluateBoolean(t.Context(), variables(t, readyAt(version)))
			want := library.Check(semver.MustParse(version))
			if got != want || !want && (err == nil || !strings.HasSuffix(err.Error(), "found version "+version)) {
				t.Fatalf("%s in %q: got %t, %v; want %t", version, text, got, err, want)
			}
			if want {
				open++
			} else {
				shut++
			}
		}
	}
	if open < 5000 || shut < 5000 {
		t.Errorf("%d gates opened and %d stayed shut: too few of one", open, shut)
	}
}

func TestGateVersions(t *testing.T) {
	for _, c := range []struct {
		constraint, version string
		want                bool
	}{
		{">=1.2.3-bb.10", "1.2.3-bb.2", false},
		{">=1.2.3-bb.2", "1.2.3-bb.10", true},
		{">=1.0.0", "1.2.3-bb.2", false},
		{">=1.0.0", "1.0.0+7fd-233", true},
		{">=1.0.0", "1.0.0_7fd-233", true},
		{"1.10", "v1.10", true},
		{"2024.1.5", "2024.01.05", true},
		{">=1.2.3-a.9999", "1.2.3-a.18446744073709551615", true},
		{"<1.2.3-a.-", "1.2.3-a.18446744073709551616", false},
		{"*", "latest", false},
		{"*", "", false},
	} {
		got, err := compile(t, gateFor(t, c.constraint)).EvaluateBoolean(t.Context(), variables(t, readyAt(c.version)))
		if got != c.want || !got && !strings.HasSuffix(err.Error(), "found version "+c.version) {
			t.Errorf("%s in %q: got %t, %v", c.version, c.constraint, got, err)
		}
	}
}

func TestGateIsQuietlyShutUnlessDeployedAndReady(t *testing.T) {
	gate := compile(t, gateFor(t, ">=2.0.0"))
	for name, spoil := range map[string]func(*helmv2.HelmReleaseStatus){
		"never reconciled": func(s *helmv2.HelmReleaseStatus) { *s = helmv2.HelmReleaseStatus{} },
		"no history":       func(s *helmv2.HelmReleaseStatus) { s.History = nil },
		"no conditions":    func(s *helmv2.HelmReleaseStatus) { s.Conditions = nil },
		"stale":            func(s *helmv2.HelmReleaseStatus) { s.ObservedGeneration = 1 },
		"upgrading":        func(s *helmv2.HelmReleaseStatus) { s.Conditions[1].Status = "Unknown" },
		"rolled back":      func(s *helmv2.HelmReleaseStatus) { s.Conditions[1].Status = "False" },
		"failed":           func(s *helmv2.HelmReleaseStatus) { s.History[0].Status = "failed" },
	} {
		for _, version := range []string{"1.0.0", "2.0.0"} {
			dependency := readyAt(version)
			spoil(&dependency.Status)
			if got, err := gate.EvaluateBoolean(t.Context(), variables(t, dependency)); got || err != nil {
				t.Errorf("%s at %s: got %t, %v", name, version, got, err)
			}
		}
	}
}

func TestTheLongestRangeCompiles(t *testing.T) {
	var holes strings.Builder
	for i := 1; holes.Len() < 500; i++ {
		holes.WriteString("!=" + strings.Repeat("1", 1+i%3) + "." + string(rune('0'+i%10)) + ".1-a ")
	}
	for _, text := range []string{holes.String(), ">=1.0.0-" + strings.Repeat("a.", 120) + "a"} {
		if got, err := compile(t, gateFor(t, text)).EvaluateBoolean(t.Context(), variables(t, readyAt("3.0.0"))); !got {
			t.Errorf("%.30q: got %v", text, err)
		}
	}
}

func TestGateTextIsStable(t *testing.T) {
	var got strings.Builder
	for _, text := range []string{">=15.0.0   <16.0.0", "~1.2.3 || 3.x", ">=1.0.0-0", ">1.2.3-bb.2", "1.2.3-rc.1", "*"} {
		got.WriteString(gateFor(t, text) + "\n\n")
	}
	const golden = "testdata/gates.golden"
	if *update {
		if err := os.WriteFile(golden, []byte(got.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(golden); err != nil || string(want) != got.String() {
		t.Errorf("the text changed, which bumps the generation of every gated release (%v):\n%s", err, &got)
	}
}
