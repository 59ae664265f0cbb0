package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// writeCoverage says what was left unchecked with no finding.
func (r *Report) writeCoverage(w *strings.Builder) {
	var unread []string
	for _, c := range r.Clusters {
		unread = append(unread, c.Unread...)
	}
	if slices.Sort(unread); len(unread) > 0 {
		line(w, "not read: %s", some(slices.Compact(unread)))
	}
	reached := fmt.Sprintf("reached %d of %s", r.ReleaseFiles-len(r.Unreached), count(r.ReleaseFiles, "HelmRelease file"))
	if len(r.Unreached) > 0 {
		line(w, "%s; not reached: %s", reached, some(r.Places))
	} else if r.Whole && r.ReleaseFiles > 0 {
		line(w, "%s", reached)
	}
	if len(r.Unapplied) > 0 {
		line(w, "no cluster applies %s: %s", count(len(r.Unapplied), "Flux Kustomization file"), some(r.UnappliedPlaces))
	}
}

func some(names []string) string {
	const shown = 3
	text := termtext.Some(names, shown)
	if len(names) > shown {
		text += ", which -o json lists"
	}
	return termtext.Escape(text)
}
