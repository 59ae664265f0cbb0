package drift

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/flux/drift"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// WriteTable prints the releases that have something to do with post-renderers, then the details and a count.
func (r *Report) WriteTable(w io.Writer) error {
	painter := termtext.NewPainter(w)
	colours := map[drift.State]termtext.Colour{drift.InSync: termtext.Green, drift.Pending: termtext.Yellow}
	shown := slices.DeleteFunc(slices.Clone(r.Releases), func(release Release) bool { return release.State == drift.InSync && release.Digest == "" })
	counts := map[drift.State]int{}
	idWidth, stateWidth := len("RELEASE"), len("STATE")
	for _, release := range shown {
		counts[release.State]++
		idWidth, stateWidth = max(idWidth, len(release.ID)), max(stateWidth, len(release.State))
	}
	var out strings.Builder
	if len(shown) > 0 {
		fmt.Fprintf(&out, "%-*s  %-*s  REASON\n", idWidth, "RELEASE", stateWidth, "STATE")
		for _, release := range shown {
			state := painter.Paint(cmp.Or(colours[release.State], termtext.Red), fmt.Sprintf("%-*s", stateWidth, release.State))
			fmt.Fprintf(&out, "%-*s  %s  %s\n", idWidth, termtext.Clean(release.ID), state, termtext.Clean(release.Reason))
		}
		for _, release := range shown {
			writeDetails(&out, release, painter)
		}
		out.WriteByte('\n')
	}
	out.WriteString(summary(counts, len(r.Releases)-len(shown)) + "\n")
	_, err := io.WriteString(w, out.String())
	return err
}

func writeDetails(out *strings.Builder, release Release, painter termtext.Painter) {
	if release.Diff == "" && len(release.Effects) == 0 {
		return
	}
	fmt.Fprintf(out, "\n%s\n", painter.Paint(termtext.Bold, termtext.Clean(release.ID)))
	for _, effect := range release.Effects {
		out.WriteString("  " + termtext.Clean(effect.Message) + "\n")
	}
	for line := range strings.Lines(release.Diff) {
		switch line = termtext.Clean(strings.TrimSuffix(line, "\n")); {
		case strings.HasPrefix(line, "-"):
			line = painter.Paint(termtext.Red, line)
		case strings.HasPrefix(line, "+"):
			line = painter.Paint(termtext.Green, line)
		}
		out.WriteString(line + "\n")
	}
}

func summary(counts map[drift.State]int, without int) string {
	var parts []string
	for _, state := range []drift.State{drift.InSync, drift.Pending, drift.NotApplied, drift.NoEffect, drift.Overridden, drift.Unstamped, drift.DiffersFromSource} {
		if counts[state] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[state], state))
		}
	}
	if without > 0 {
		parts = append(parts, fmt.Sprintf("%d without post-renderers", without))
	}
	return cmp.Or(strings.Join(parts, ", "), "no HelmReleases")
}
