// Package picture writes a dependency graph as a tree, JSON, DOT, Mermaid or an HTML page.
package picture

import (
	"cmp"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/jsonout"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/plan"
	"github.com/helmlatch/helmlatch/internal/rollout"
	"github.com/helmlatch/helmlatch/internal/waits"
	"github.com/helmlatch/helmlatch/policy"
)

// Cluster is all that a picture shows of one cluster.
type Cluster struct {
	Path string
	// Releases are in install order. Those that are depended on but missing come first.
	Releases []Release
	// Junctions are the boxes that a drawing has for Kustomizations. Each stands after the wave that it names.
	Junctions []Release

	graph *graph.Graph
	waits *waits.Waits
	// users has, for each release, those whose CRDs it uses.
	users   map[graph.ID][]waits.After
	focused bool
	// ofChanges is set for the part that a commit moves.
	ofChanges bool
}

// Release is one box of a picture.
type Release struct {
	graph.ID
	Version string
	// Wave counts from 1. A release that is not in the cluster has none.
	Wave   int
	Needs  []Need
	Faults []policy.Finding
	// Live is its state in a running cluster, and zero for a release read from files.
	Live rollout.Status
	// Change is what a commit does to it. It is zero for a release that stays as it is.
	Change plan.Change
	// AfterCut is true if it is after more releases than Needs has.
	AfterCut bool
	Junction bool
	// others are the releases that share its box.
	others []graph.ID
}

// Need is one arrow of a picture.
type Need struct {
	graph.ID
	Range string
	// Via is set for an order that Kustomizations impose, as in a waits.After.
	Via []graph.Ref
	// Implied says that a longer path gives the same order, and the arrow has nothing else to tell.
	Implied bool
	Faulty  bool
}

// These tones tell a live state. All tones double as class names in the page and in Mermaid.
const healthy, busy, broken = "healthy", "busy", "broken"

// Options choose what the drawings leave out. The tree and JSON list every dependency.
type Options struct {
	// ImpliedEdges draws an arrow even where a longer path gives the same order.
	ImpliedEdges bool
}

// Formats lists the names that Write takes, the default first.
func Formats() []string { return []string{"tree", "json", "dot", "mermaid", "html"} }

// Write writes clusters in one of Formats.
func Write(w io.Writer, format string, clusters []Cluster, o Options) error {
	var text string
	switch format {
	case "json":
		return jsonout.Write(w, map[string][]jsonCluster{"clusters": lists.Map(clusters, Cluster.json)})
	case "html":
		return writePage(w, clusters, o)
	case "dot":
		text = dot(clusters, o)
	case "mermaid":
		text = Mermaid(clusters, o)
	default:
		text = tree(clusters, termtext.NewPainter(w))
	}
	_, err := io.WriteString(w, text)
	return err
}

// Absent reports whether the release is not in the cluster: it is only depended on, or is uninstalled.
func (r Release) Absent() bool { return r.Wave == 0 }

// Health is the tone of a release's live state, and "" if it has none.
func (r Release) Health() string {
	switch s := r.Live; {
	case s.Phase == "":
		return ""
	case s.Outcome == rollout.RolledOut:
		return healthy
	case s.Outcome == rollout.Failed || s.Outcome == rollout.RolledBack || s.Phase == rollout.Retrying:
		return broken
	}
	return busy // A blocked release too, so that the eye goes to the one at fault.
}

// Trouble says why a live release has not rolled out.
func (r Release) Trouble() string {
	if r.Health() == "" || r.Health() == healthy {
		return ""
	}
	return r.Live.Sentence()
}

// Tone is the one colour class of a release: a fault outranks a change or a live state.
func (r Release) Tone() string {
	switch {
	case r.Junction:
		return "junction"
	case r.Health() == broken || slices.ContainsFunc(r.Faults, func(f policy.Finding) bool { return f.Severity == policy.Error }):
		return broken
	case r.Change.Removes():
		return "removed"
	case r.Change.Action != "":
		return "changed"
	case r.Absent():
		return "external"
	}
	return cmp.Or(r.Health(), "plain")
}

// Caption is the line under a release's name.
func (r Release) Caption() string {
	if r.Junction {
		return "waits for " + termtext.Count(len(r.Needs), "release", "releases")
	}
	if r.Change.Action != "" {
		return strings.TrimSpace(string(r.Change.Action) + " " + r.Change.Versions())
	}
	if r.Absent() {
		if r.Tone() == broken {
			return "missing"
		}
		return "external"
	}
	version := cmp.Or(r.Live.Wanted, r.Version)
	if running := r.Live.Running; running != "" && running != version {
		version = strings.TrimSuffix(running+" → "+version, " → ")
	}
	return strings.TrimSpace(version + " " + string(r.Live.Phase))
}

const afterCutNote = "it is after more releases than are shown"

// Notes are the sentences that explain a release's colour.
func (r Release) Notes() []string {
	var notes []string
	if r.Trouble() != "" {
		notes = append(notes, r.Trouble())
	}
	if r.AfterCut {
		notes = append(notes, afterCutNote)
	}
	for _, f := range r.Faults {
		notes = append(notes, f.Message+" ["+f.Rule+"]")
	}
	return notes
}

// own returns the arrows of a release's own entries.
func (r Release) own() []Need { return slices.DeleteFunc(slices.Clone(r.Needs), Need.After) }

// arrows yields the dependencies that a drawing shows.
func (c Cluster) arrows(o Options) iter.Seq2[Release, Need] {
	return func(yield func(Release, Need) bool) {
		for _, r := range slices.Concat(c.Releases, c.Junctions) {
			for _, n := range r.Needs {
				if (o.ImpliedEdges || !n.Implied) && !yield(r, n) {
					return
				}
			}
		}
	}
}

// waves groups the releases by wave. The absent ones come first, if there are any.
func (c Cluster) waves() [][]Release {
	return lists.GroupBy(c.Releases, func(r Release) int { return r.Wave })
}

func (c Cluster) summary() string {
	var present, edges, lastWave, held, changes int
	for _, r := range c.Releases {
		edges, lastWave = edges+len(r.own()), r.Wave
		if !r.Absent() {
			present++
		}
		if r.Change.Action != "" {
			changes++
		}
		if slices.ContainsFunc(r.Needs, func(n Need) bool { return n.After() && n.holder().Kind != waits.KindAPI }) {
			held++
		}
	}
	summary := fmt.Sprintf("%s, %s, %s", termtext.Count(present, "release", "releases"),
		termtext.Count(edges, "dependency", "dependencies"), termtext.Count(lastWave, "wave", "waves"))
	if held > 0 {
		summary += "; Kustomizations hold back " + termtext.Count(held, "release", "releases")
	}
	if changes > 0 {
		summary += "; " + termtext.Count(changes, "change", "changes")
	}
	return summary
}

// onlyNamespace returns the namespace of every release, or "" if they differ.
func (c Cluster) onlyNamespace() string {
	if len(c.Releases) == 0 || len(c.Junctions) > 0 || slices.ContainsFunc(c.Releases, func(r Release) bool { return r.Namespace != c.Releases[0].Namespace }) {
		return ""
	}
	return c.Releases[0].Namespace
}

// titleOf names a wave. The waves of a commit count only the releases that it changes.
func (c Cluster) titleOf(wave []Release) string {
	switch r := wave[0]; {
	case c.ofChanges && r.Change.Action == "":
		return "unchanged"
	case c.ofChanges && r.Absent():
		return "removed"
	case r.Absent():
		return "not here"
	}
	return fmt.Sprintf("wave %d", wave[0].Wave)
}
