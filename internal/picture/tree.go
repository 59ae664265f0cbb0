package picture

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// writeTree lists each release once, under its wave. A tree of dependencies would repeat a shared
// one under each of its dependents, which grows exponentially.
func writeTree(w io.Writer, clusters []Cluster, o Options) error {
	var b strings.Builder
	paint := func(c termtext.Colour, text string) string { return o.Paint.Paint(c, termtext.Clean(text)) }
	for i, c := range clusters {
		if i > 0 {
			b.WriteByte('\n')
		}
		fmt.Fprintf(&b, "%s: %s\n", paint(termtext.Bold, c.Path), c.summary())
		for wave, releases := range c.waves() {
			if len(releases) > 0 {
				b.WriteString(paint(termtext.Dim, waveTitle(wave)) + "\n")
			}
			for j, r := range releases {
				branch, below := twigs(j, len(releases))
				fmt.Fprintln(&b, strings.TrimSpace(branch+paint(r.colour(), r.String())+" "+termtext.Clean(r.Caption())))
				leaves := r.leaves(paint)
				for k, leaf := range leaves {
					branch, _ := twigs(k, len(leaves))
					b.WriteString(below + branch + leaf + "\n")
				}
			}
		}
	}
	_, err := io.WriteString(w, b.String())
	return err
}

func (r Release) leaves(paint func(termtext.Colour, string) string) []string {
	var leaves []string
	for _, n := range r.own() {
		need := strings.TrimSpace("needs " + n.String() + " " + n.Range)
		if n.Faulty {
			leaves = append(leaves, paint(termtext.Red, need))
		} else {
			leaves = append(leaves, termtext.Clean(need))
		}
	}
	for _, needs := range byHolder(r.Needs) {
		colour := termtext.Dim
		if slices.ContainsFunc(needs, func(n Need) bool { return n.Faulty }) {
			colour = termtext.Red
		}
		leaves = append(leaves, paint(colour, afterLine(needs)))
	}
	if r.AfterCut {
		leaves = append(leaves, paint(termtext.Dim, afterCutNote))
	}
	if r.Live.Reason != "" {
		leaves = append(leaves, paint(r.colour(), r.Live.Reason))
	}
	for _, f := range r.Faults {
		severity := paint(termtext.Yellow, "warning:")
		if f.Error {
			severity = paint(termtext.Red, "error:")
		}
		leaves = append(leaves, severity+" "+termtext.Clean(f.Message+" ["+f.Rule+"]"))
	}
	return leaves
}

// afterLine names the first releases that one Kustomization waits for.
func afterLine(needs []Need) string {
	const named = 3
	return fmt.Sprintf("after %s (%s)", termtext.Some(needs, named), needs[0].holder())
}

func (r Release) colour() termtext.Colour {
	switch Health(r.Tone()) {
	case Broken:
		return termtext.Red
	case "changed":
		return termtext.Cyan
	case Busy, "removed":
		return termtext.Yellow
	case Healthy:
		return termtext.Green
	}
	return termtext.Bold
}

// twigs returns what goes before the i'th of n siblings, and before its children.
func twigs(i, n int) (branch, below string) {
	if i == n-1 {
		return "└── ", "    "
	}
	return "├── ", "│   "
}
