package report

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/policy"
)

// shared is a finding with the clusters that have it: a fault in a base that
// ten clusters use is one thing to fix.
type shared struct {
	check.Finding
	clusters []string
}

// merged puts the errors last, next to the summary, which is where a reader of a long log looks.
func (r *Report) merged() []shared {
	var list []shared
	index := map[[5]string]int{}
	for _, f := range r.Findings {
		key := [5]string{placeOf(f), f.Rule, string(f.Severity), f.Message, f.Fix}
		if i, seen := index[key]; !seen {
			index[key] = len(list)
			list = append(list, shared{f, []string{f.Cluster}})
		} else if !slices.Contains(list[i].clusters, f.Cluster) {
			list[i].clusters = append(list[i].clusters, f.Cluster)
		}
	}
	slices.SortStableFunc(list, func(a, b shared) int { return cmp.Compare(b.Severity, a.Severity) })
	return list
}

func placeOf(f check.Finding) string {
	return graph.Position{File: pathOf(f), Line: f.Position.Line, Column: f.Position.Column}.String()
}

func (r *Report) writeText(w *bufio.Writer, p termtext.Painter) {
	for _, f := range r.merged() {
		colour := termtext.Yellow
		if f.Severity == policy.Error {
			colour = termtext.Red
		}
		headline, details, _ := strings.Cut(strings.TrimSpace(f.Message), "\n")
		line(w, "%s %s %s %s", p.Paint(termtext.Bold, termtext.Escape(placeOf(f.Finding))+":"), p.Paint(colour, string(f.Severity)+":"),
			termtext.Escape(headline), p.Paint(termtext.Dim, "["+termtext.Escape(f.Rule)+"]"))
		if f.Position.Text != "" {
			text, caret := excerpt(f.Position.Text, f.Position.Column)
			gutter := fmt.Sprintf("%5d |", f.Position.Line)
			line(w, "%s %s", p.Paint(termtext.Dim, gutter), text)
			if f.Position.Column > 0 {
				line(w, "%s %*s%s", p.Paint(termtext.Dim, fmt.Sprintf("%*s", len(gutter), "|")), caret, "", p.Paint(colour, "^"))
			}
		}
		for detail := range strings.Lines(details) {
			line(w, "  > %s", termtext.Escape(strings.TrimSpace(detail)))
		}
		for _, l := range f.Also {
			line(w, "  %s %s", p.Paint(termtext.Dim, "see:"), termtext.Escape(l.Position.String()+": "+l.Subject))
		}
		if f.Fix != "" {
			line(w, "  %s %s", p.Paint(termtext.Cyan, "fix:"), termtext.Escape(f.Fix))
		}
		if len(r.Clusters) > 1 {
			line(w, "  %s %s", p.Paint(termtext.Dim, "cluster:"), termtext.Escape(strings.Join(f.clusters, ", ")))
		}
		line(w, "")
	}
	r.writeSummary(w)
	r.writeChanges(w, p)
}

// line writes one line that a CI runner cannot take for a command, whatever a
// file or an object is called. Flush reports a failed write.
func line(w *bufio.Writer, format string, args ...any) {
	_, _ = w.WriteString(termtext.Defuse(fmt.Sprintf(format, args...)) + "\n")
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
	head = termtext.Escape(head)
	return head + termtext.Escape(tail), utf8.RuneCountInString(head)
}

func (r *Report) writeSummary(w *bufio.Writer) {
	for _, c := range r.Clusters {
		counts := map[policy.Severity]int{}
		for _, f := range r.Findings {
			if f.Cluster == c.Path {
				counts[f.Severity]++
			}
		}
		summary := count(c.Releases, "release") + ", " + r.countFindings(counts)
		if r.Base != "" {
			summary += " since " + r.Base
		}
		if !c.Complete && !c.AllAccepted {
			summary += "; the input is incomplete"
		}
		if c.Accepted > 0 {
			summary += "; accepted " + count(c.Accepted, "unchecked part")
		}
		if c.Skipped > 0 {
			summary += "; skipped " + count(c.Skipped, "file") + " with no Kubernetes object"
		}
		line(w, "%s", termtext.Escape(c.Path+": "+summary))
		for _, text := range guardrailsOf(c) {
			line(w, "  %s", termtext.Escape(text))
		}
	}
	r.writeCoverage(w)
}

func (r *Report) countFindings(counts map[policy.Severity]int) string {
	var parts []string
	qualifier := ""
	if r.Base != "" {
		qualifier = "new "
	}
	for _, severity := range []policy.Severity{policy.Error, policy.Warning} {
		if counts[severity] > 0 {
			parts = append(parts, count(counts[severity], qualifier+string(severity)))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no "+qualifier+"findings")
}

func count(n int, noun string) string { return termtext.Count(n, noun, noun+"s") }
