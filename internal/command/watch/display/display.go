// Package display shows a rollout: as a table that refreshes in place on a terminal, as a line for
// each change in a log, and at the end as a result.
package display

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/rollout"
)

// Progress shows the reports of a running watch.
type Progress interface {
	Show(rollout.Report)
	// Close makes way for the result.
	Close()
}

// New returns the display that suits w.
func New(w io.Writer) Progress {
	if width, _ := size(w); width > 0 {
		return &screen{w: w, paint: termtext.NewPainter(w), size: func() (int, int) { return size(w) }}
	}
	return &log{w: w, now: time.Now, last: map[string]string{}}
}

// size is zero unless w is a terminal that can move its cursor.
func size(w io.Writer) (width, height int) {
	if file, ok := w.(interface{ Fd() uintptr }); ok && os.Getenv("TERM") != "dumb" {
		width, height, _ = term.GetSize(int(file.Fd()))
	}
	return width, height
}

// state is the outcome, or the phase until there is one.
func state(s *rollout.Status) string { return cmp.Or(string(s.Outcome), string(s.Phase)) }

// versions returns "1.0.0 → 2.0.0", or one version if it does not change.
func versions(s *rollout.Status) string {
	to := cmp.Or(s.Wanted, s.Running)
	if to == s.Previous || to == "" {
		return to
	}
	return cmp.Or(s.Previous, "none") + " → " + to
}

// obstacle says what a release waits for, or why it failed.
func obstacle(s *rollout.Status) string {
	if s.Outcome == rollout.RolledOut {
		return ""
	}
	return s.Predicate()
}

// remarks are what a report says beside its releases.
func remarks(r rollout.Report) []string {
	lines := lists.Map(r.Commit, func(w rollout.Wait) string { return "more releases may come: " + w.On.Sentence() })
	if r.Offline != nil {
		lines = append(lines, "lost the API server: "+r.Offline.Error())
	}
	return lines
}

// summary counts the releases in each state: "2 rolled-out, 1 failed".
func summary(r rollout.Report) string {
	counts := lists.Map(lists.GroupBy(r.Releases, state), func(same []*rollout.Status) string { return fmt.Sprint(len(same), " ", state(same[0])) })
	return cmp.Or(strings.Join(counts, ", "), "no releases")
}
