package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/picture"
	"github.com/helmlatch/helmlatch/internal/plan"
	"github.com/helmlatch/helmlatch/policy"
)

// Each section must end by this byte of the document, so it can use the room that earlier ones leave. A comment on GitHub
// holds 65,536 characters: the rest is for headings, and for what a job adds.
const (
	summaryEnd  = 4_000
	findingsEnd = 20_000
	changesEnd  = 48_000
	deletedEnd  = 52_000
	addedEnd    = 54_000
	picturesEnd = 63_000
)

const (
	// A code host draws each picture in a frame of its own, and Mermaid refuses one of 50,000 characters.
	maxPictures, maxPictureSize = 3, 20_000
	// namesInCell is how many dependents or clusters are named.
	namesInCell = 3
)

// markdown is the report as a comment on a pull request. It quotes no line of a file, since that may be a value.
type markdown struct {
	*Report
	text strings.Builder
}

func (r *Report) markdown() string {
	m := &markdown{Report: r}
	findings, changes := r.merged(), r.mergedChanges()
	deleted, added := r.mergedObjects()
	m.heading(findings, totals(changes, deleted, added))
	m.summary()
	m.findings(findings)
	m.changes(changes)
	m.objects("<details open>", "deleted", deleted, deletedEnd)
	m.objects("<details>", "added", added, addedEnd)
	m.pictures()
	return termtext.CleanLines(m.text.String())
}

func (m *markdown) printf(format string, args ...any) { fmt.Fprintf(&m.text, format, args...) }

// fitting returns the texts of as many items as there is room for, from the first.
func fitting[T any](items []T, room int, text func(T) string) (texts []string) {
	for _, item := range items {
		next := text(item)
		if room -= len(next); room < 0 {
			break
		}
		texts = append(texts, next)
	}
	return texts
}

// list writes the texts that fit of so many items, and says where the others are.
func (m *markdown) list(texts []string, items int, where string) {
	m.printf("%s", strings.Join(texts, ""))
	if len(texts) < items {
		m.printf("\nAnd %d more%s.\n", items-len(texts), where)
	}
}

const inJSON = ", which `-o json` lists"

func (m *markdown) heading(findings []shared, totals []string) {
	if m.NoVerdict != nil {
		m.printf("## helmlatch: no verdict\n\n**Not checked:** %s\n\n", sentence(m.Secrets.Hide(m.NoVerdict.Error())))
		return
	}
	m.printf("## helmlatch: %s\n\n", m.countFindings(lists.Map(findings, func(f shared) check.Finding { return f.Finding })))
	if m.Base == "" {
		return
	}
	doubt := ""
	if slices.ContainsFunc(m.Clusters, func(c check.Summary) bool { return !c.Complete }) {
		doubt = ", in what could be read"
	}
	m.printf("**Plan:** %s%s.\n\n", cmp.Or(strings.Join(totals, ", "), "no release changes"), doubt)
}

// summary has the lines of the text format, which say what could not be checked.
func (m *markdown) summary() {
	var text strings.Builder
	m.writeSummary(&text)
	lines := slices.Collect(strings.Lines(text.String()))
	m.list(fitting(lines, summaryEnd-m.text.Len(), func(l string) string { return "- " + sentence(l) + "\n" }), len(lines), " lines, which `-o text` has")
}

func (m *markdown) findings(findings []shared) {
	if len(findings) == 0 {
		return
	}
	m.printf("\n### Findings\n\n")
	slices.SortStableFunc(findings, func(a, b shared) int { return strings.Compare(string(a.Severity), string(b.Severity)) })
	m.list(fitting(findings, findingsEnd-m.text.Len(), m.finding), len(findings), inJSON)
}

func (m *markdown) finding(f shared) string {
	severity := "warning"
	if f.Severity == policy.Error {
		severity = "**error**"
	}
	if f.Rule == policy.RenderFailed {
		f.Message = termtext.Some(append([]graph.Ref{f.Object}, f.Likewise...), namesInCell) + ": the chart does not install. The text format has the cause, which may quote a value"
	}
	text := fmt.Sprintf("- %s %s: %s\n  - at %s", severity, code(f.Rule), sentence(f.Message), code(placeOf(f.Finding)))
	if len(m.Clusters) > 1 {
		text += " in " + someCode(f.clusters, namesInCell)
	}
	if len(f.Also) > 0 {
		places := lists.Map(f.Also, func(end check.End) graph.Position { return end.Position })
		text += "; see " + someCode(places, namesInCell)
	}
	if f.Fix != "" {
		text += "\n  - fix: " + sentence(f.Fix)
	}
	return text + "\n"
}

// withClusters adds the column that only a report on several clusters has.
func (m *markdown) withClusters(cell string, cells ...string) []string {
	if len(m.Clusters) > 1 {
		return append(cells, cell)
	}
	return cells
}

func (m *markdown) changes(changes []sharedChange) {
	if len(changes) == 0 {
		return
	}
	m.printf("\n### Changes\n\n%s", tableHead(m.withClusters("Clusters", "Wave", "Release", "Action", "Chart version", "Needed by")...))
	// To list every change matters more than to name what needs it.
	named := namesInCell
	row := func(c sharedChange) string { return m.change(c, named) }
	fit := len(fitting(changes, changesEnd-m.text.Len(), row))
	if fit < len(changes) {
		named = 1
		fit = len(fitting(changes, changesEnd-m.text.Len(), row))
	}
	m.list(fitting(byWave(changes[:fit]), changesEnd, row), len(changes), inJSON)
}

func (m *markdown) change(c sharedChange, named int) string {
	wave, action := "", string(c.Action)
	if c.Wave > 0 {
		wave = strconv.Itoa(c.Wave)
	}
	if c.Removes() || c.Action == plan.Downgrade {
		action = "**" + action + "**"
	}
	if c.Reason != nil {
		action += ": " + sentence(termtext.Line(c.Reason.Clause, maxName))
	} else if c.Before != c.ID && c.InPlace() {
		action += ", renamed from " + code(c.Before.String())
	}
	return tableRow(m.withClusters(someCode(c.clusters, named), wave, code(c.ID.String()), action, code(c.Versions()), someCode(c.Dependents, named))...)
}

func (m *markdown) objects(details, verb string, objects []sharedObject, end int) {
	if len(objects) == 0 {
		return
	}
	m.printf("\n%s<summary>%s %s</summary>\n\n%s", details, count(len(objects), "object"), verb, tableHead(m.withClusters("Clusters", "Kind", "Name", "Applied by")...))
	m.list(fitting(objects, end-m.text.Len(), func(o sharedObject) string {
		return tableRow(m.withClusters(someCode(o.clusters, namesInCell), code(string(o.Object.Kind)), code(o.Object.ID.String()), code(o.Owner.String()))...)
	}), len(objects), "")
	m.printf("\n</details>\n")
}

// drawing is the picture of what changes in a cluster.
type drawing struct {
	cluster, mermaid string
	whole            bool
}

// pictures has one for all the clusters that change alike.
func (m *markdown) pictures() {
	if len(m.Changes) == 0 {
		return
	}
	drawings := lists.Map(lists.GroupBy(m.Changes, func(c check.Change) string { return c.Cluster }), m.draw)
	m.printf("\n### Rollout\n\nAn arrow points to what a release waits for.\n")
	whole, shown := true, 0
	for _, alike := range lists.GroupBy(drawings, func(d drawing) string { return d.mermaid }) {
		d := alike[0]
		text := "\n```mermaid\n" + d.mermaid + "```\n"
		if len(m.Clusters) > 1 {
			text = "\nIn " + someCode(lists.Map(alike, func(d drawing) string { return d.cluster }), namesInCell) + ":\n" + text
		}
		fits := shown < maxPictures && len(text) <= min(maxPictureSize, picturesEnd-m.text.Len())
		if whole = whole && d.whole && fits; fits {
			m.printf("%s", text)
			shown++
		}
	}
	if !whole {
		m.printf("\nNot all of it fits here. `helmlatch graph --base REF -o html` draws the rest.\n")
	}
}

// draw takes the changes of one cluster.
func (r *Report) draw(changes []check.Change) drawing {
	cluster, failing := changes[0].Cluster, map[graph.ID]bool{}
	for _, f := range r.findingsIn(cluster) {
		if f.Severity == policy.Error && f.Object.Kind == graph.KindRelease {
			failing[f.Object.ID] = true
		}
	}
	part, whole := picture.OfChanges(lists.Map(changes, func(c check.Change) plan.Change { return c.Change }), failing)
	return drawing{cluster, picture.Mermaid([]picture.Cluster{part}, picture.Options{}), whole}
}
