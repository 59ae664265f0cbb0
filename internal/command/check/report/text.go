package report

import (
	"bufio"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
)

// shared is a finding with the clusters that have it: a fault in a base that
// ten clusters use is one thing to fix.
type shared struct {
	Finding
	clusters []string
}

func (r *Report) merged() []shared {
	var list []shared
	index := map[[5]string]int{}
	for _, f := range r.Findings {
		key := [5]string{f.place(), f.Rule, f.Severity, f.Message, f.Fix}
		if i, seen := index[key]; !seen {
			index[key] = len(list)
			list = append(list, shared{f, []string{f.Cluster}})
		} else if !slices.Contains(list[i].clusters, f.Cluster) {
			list[i].clusters = append(list[i].clusters, f.Cluster)
		}
	}
	return list
}

func (f Finding) place() string {
	return manifest.Position{File: f.path(), Line: f.Line, Column: f.Column}.String()
}

func (r *Report) writeText(w *bufio.Writer, p termtext.Painter) {
	for _, f := range r.merged() {
		colour := termtext.Yellow
		if f.Severity == Error {
			colour = termtext.Red
		}
		headline, details, _ := strings.Cut(strings.TrimSpace(f.Message), "\n")
		line(w, "%s %s %s %s", p.Paint(termtext.Bold, termtext.Clean(f.place())+":"), p.Paint(colour, f.Severity+":"),
			termtext.Clean(headline), p.Paint(termtext.Dim, "["+termtext.Clean(f.Rule)+"]"))
		if f.Text != "" {
			text, caret := excerpt(f.Text, f.Column)
			gutter := fmt.Sprintf("%5d |", f.Line)
			line(w, "%s %s", p.Paint(termtext.Dim, gutter), text)
			if f.Column > 0 {
				line(w, "%s %*s%s", p.Paint(termtext.Dim, fmt.Sprintf("%*s", len(gutter), "|")), caret, "", p.Paint(colour, "^"))
			}
		}
		for detail := range strings.Lines(details) {
			line(w, "  > %s", termtext.Clean(strings.TrimSpace(detail)))
		}
		if f.Fix != "" {
			line(w, "  %s %s", p.Paint(termtext.Cyan, "fix:"), termtext.Clean(f.Fix))
		}
		if len(r.Clusters) > 1 {
			line(w, "  %s %s", p.Paint(termtext.Dim, "cluster:"), termtext.Clean(strings.Join(f.clusters, ", ")))
		}
		line(w, "")
	}
	r.writeSummary(w)
}

// line writes one line that a CI runner cannot take for a command, whatever a
// file or an object is called. Flush reports a failed write.
func line(w *bufio.Writer, format string, args ...any) {
	text := strings.ReplaceAll(fmt.Sprintf(format, args...), "##[", "## [")
	if strings.HasPrefix(strings.TrimSpace(text), "::") {
		text = "./" + text
	}
	_, _ = w.WriteString(text + "\n")
}

// excerpt returns the part of a line around a column, and the column's offset in it.
func excerpt(text string, column int) (shown string, caret int) {
	const before, after = 100, 60
	runes := []rune(text)
	at := max(0, min(column-1, len(runes)))
	head, tail := string(runes[:at]), string(runes[at:])
	if at > before {
		head = "..." + string(runes[at-before:at])
	}
	if end := max(at, before) + after; end < len(runes) {
		tail = string(runes[at:end]) + "..."
	}
	head = termtext.Clean(head)
	return head + termtext.Clean(tail), utf8.RuneCountInString(head)
}

func (r *Report) writeSummary(w *bufio.Writer) {
	for _, c := range r.Clusters {
		counts := map[string]int{}
		for _, f := range r.Findings {
			if f.Cluster == c.Path {
				counts[f.Severity]++
			}
		}
		parts := []string{count(c.Releases, "release")}
		qualifier := ""
		if r.Base != "" {
			qualifier = "new "
		}
		for _, severity := range []string{Error, Warning} {
			if counts[severity] > 0 {
				parts = append(parts, count(counts[severity], qualifier+severity))
			}
		}
		if len(counts) == 0 {
			parts = append(parts, "no "+qualifier+"findings")
		}
		summary := strings.Join(parts, ", ")
		if r.Base != "" {
			summary += " since " + r.Base
		}
		if !c.Complete {
			summary += "; the input is incomplete"
		}
		if c.Skipped > 0 {
			summary += "; skipped " + count(c.Skipped, "file") + " with no Kubernetes object"
		}
		line(w, "%s", termtext.Clean(c.Path+": "+summary))
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
