package picture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/policy"
)

// tree lists each release once, under its wave. A tree of dependencies would repeat a shared
// one under each of its dependents, which grows exponentially.
func tree(clusters []Cluster, painter termtext.Painter) string {
	var b strings.Builder
	paint := func(c termtext.Colour, text string) string { return painter.Paint(c, termtext.Clean(text)) }
	for i, c := range clusters {
		if i > 0 {
			b.WriteByte('\n')
		}
		fmt.Fprintf(&b, "%s: %s\n", paint(termtext.Bold, c.Path), c.summary())
		for _, releases := range c.waves() {
			b.WriteString(paint(termtext.Dim, c.titleOf(releases)) + "\n")
			for j, r := range releases {
				branch, below := termtext.Twigs(j, len(releases))
				fmt.Fprintln(&b, strings.TrimSpace(branch+paint(r.colour(), r.String())+" "+termtext.Clean(r.Caption())))
				leaves := r.leaves(paint)
				for k, leaf := range leaves {
					branch, _ := termtext.Twigs(k, len(leaves))
					b.WriteString(below + branch + leaf + "\n")
				}
			}
		}
	}
	return b.String()
}

func (r Release) leaves(paint func(termtext.Colour, string) string) []string {
	const maxNamed = 3
	var leaves []string
	for _, n := range r.own() {
		var colour termtext.Colour
		if n.Faulty {
			colour = termtext.Red
		}
		leaves = append(leaves, paint(colour, strings.TrimSpace("needs "+n.String()+" "+n.Range)))
	}
	for _, needs := range byHolder(r.Needs) {
		colour := termtext.Dim
		if slices.ContainsFunc(needs, func(n Need) bool { return n.Faulty }) {
			colour = termtext.Red
		}
		leaves = append(leaves, paint(colour, fmt.Sprintf("after %s (%s)", termtext.Some(needs, maxNamed), needs[0].holder())))
	}
	if r.AfterCut {
		leaves = append(leaves, paint(termtext.Dim, afterCutNote))
	}
	if r.Trouble() != "" {
		leaves = append(leaves, paint(r.colour(), r.Trouble()))
	}
	for _, f := range r.Faults {
		severity := paint(termtext.Yellow, "warning:")
		if f.Severity == policy.Error {
			severity = paint(termtext.Red, "error:")
		}
		leaves = append(leaves, severity+" "+termtext.Clean(f.Message+" ["+f.Rule+"]"))
	}
	return leaves
}

func (r Release) colour() termtext.Colour {
	colours := map[string]termtext.Colour{
		broken: termtext.Red, busy: termtext.Yellow, healthy: termtext.Green, "changed": termtext.Cyan, "removed": termtext.Yellow,
	}
	return cmp.Or(colours[r.Tone()], termtext.Bold)
}
