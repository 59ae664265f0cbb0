package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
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
	key := func(f check.Finding) [5]string {
		return [5]string{placeOf(f), f.Rule, string(f.Severity), f.Message, f.Fix}
	}
	list := lists.Map(lists.GroupBy(r.Findings, key), func(same []check.Finding) shared {
		// The findings of a cluster stand together.
		return shared{same[0], slices.Compact(lists.Map(same, func(f check.Finding) string { return f.Cluster }))}
	})
	slices.SortStableFunc(list, func(a, b shared) int { return cmp.Compare(b.Severity, a.Severity) })
	return list
}

func placeOf(f check.Finding) string {
	return graph.Position{File: pathOf(f), Line: f.Position.Line, Column: f.Position.Column}.String()
}

func (r *Report) text(p termtext.Painter) string {
	w := &strings.Builder{}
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
	return w.String()
}

// line writes one line that a CI runner cannot take for a command, whatever a
// file or an object is called.
func line(w *strings.Builder, format string, args ...any) {
	w.WriteString(termtext.Defuse(fmt.Sprintf(format, args...)) + "\n")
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

var webhookStates = map[string]string{
	"enforce":   "the webhooks enforce",
	"audit":     "the webhooks only audit: they refuse nothing and add no gates",
	"absent":    "the webhooks are absent: no write is checked or gets its gates",
	"partial":   "one of the two webhook configurations is absent: apply helmlatch's manifests again",
	"down":      "the webhooks are registered, but no replica is running",
	"forbidden": "you may not read the webhook configurations, so whether they enforce is not known",
	"unknown":   "the webhooks are registered, but their paths do not say whether they enforce",
}

func (r *Report) writeSummary(w *strings.Builder) {
	for _, c := range r.Clusters {
		summary := count(c.Releases, "release") + ", " + r.countFindings(r.findingsIn(c.Path))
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
		for _, p := range c.Policies {
			line(w, "  policy %s matches %s", termtext.Escape(p.Name), count(p.Releases, "release"))
		}
		if c.Webhooks != "" {
			line(w, "  %s", webhookStates[string(c.Webhooks)])
		}
	}
	r.writeCoverage(w)
}

func (r *Report) findingsIn(cluster string) (findings []check.Finding) {
	for _, f := range r.Findings {
		if f.Cluster == cluster {
			findings = append(findings, f)
		}
	}
	return findings
}

func (r *Report) countFindings(findings []check.Finding) string {
	counts := map[policy.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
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
