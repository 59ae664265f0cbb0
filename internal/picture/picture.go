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
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/plan"
	"github.com/helmlatch/helmlatch/internal/waits"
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
	Faults []Fault
	Live   Live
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

// Fault is a finding on a release.
type Fault struct {
	Rule, Message string
	Error         bool
}

// Live is a release's state in a running cluster. It is zero for a release read from files.
type Live struct {
	Phase, Running, Wanted, Reason string
	Health                         Health
}

// Health picks the colour of a live state.
type Health string

// The values double as class names in the page and in Mermaid.
const (
	Healthy Health = "healthy"
	Busy    Health = "busy"
	Broken  Health = "broken"
)

// Options choose what the drawings leave out. The tree and JSON list every dependency.
type Options struct {
	// ImpliedEdges draws an arrow even where a longer path gives the same order.
	ImpliedEdges bool
	Paint        termtext.Painter
}

// Formats lists the names that Write takes, the default first.
func Formats() []string { return []string{"tree", "json", "dot", "mermaid", "html"} }

// Write writes clusters in one of Formats.
func Write(w io.Writer, format string, clusters []Cluster, o Options) error {
	write, ok := map[string]func(io.Writer, []Cluster, Options) error{
		"tree": writeTree, "json": writeJSON, "dot": writeDOT, "mermaid": writeMermaid, "html": writePage,
	}[format]
	if !ok {
		return fmt.Errorf("unknown format %q", format)
	}
	return write(w, clusters, o)
}

// Absent tells a release that is only depended on from one that is there.
func (r Release) Absent() bool { return r.Wave == 0 }

// Tone is the one colour class of a release: a fault outranks a change or a live state.
func (r Release) Tone() string {
	switch {
	case r.Junction:
		return "junction"
	case r.Live.Health == Broken || slices.ContainsFunc(r.Faults, func(f Fault) bool { return f.Error }):
		return string(Broken)
	case r.Change.Removes():
		return "removed"
	case r.Change.Action != "":
		return "changed"
	case r.Absent():
		return "external"
	case r.Live.Health != "":
		return string(r.Live.Health)
	}
	return "plain"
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
		if r.Tone() == string(Broken) {
			return "missing"
		}
		return "external"
	}
	version := cmp.Or(r.Live.Wanted, r.Version)
	if running := r.Live.Running; running != "" && running != version {
		version = strings.TrimSuffix(running+" → "+version, " → ")
	}
	return strings.TrimSpace(version + " " + r.Live.Phase)
}

const afterCutNote = "it is after more releases than are shown"

// Notes are the sentences that explain a release's colour.
func (r Release) Notes() []string {
	var notes []string
	if r.Live.Reason != "" {
		notes = append(notes, r.Live.Reason)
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

// waves groups the releases by wave. Index 0 holds the absent ones, and may be empty.
func (c Cluster) waves() [][]Release {
	waves := [][]Release{nil}
	for _, r := range c.Releases {
		for len(waves) <= r.Wave {
			waves = append(waves, nil)
		}
		waves[r.Wave] = append(waves[r.Wave], r)
	}
	return waves
}

func (c Cluster) summary() string {
	waves := c.waves()
	edges, held, changes := 0, 0, 0
	for _, r := range c.Releases {
		if r.Change.Action != "" {
			changes++
		}
		own := r.own()
		if edges += len(own); slices.ContainsFunc(r.Needs, func(n Need) bool { return n.After() && n.holder().Kind != waits.KindAPI }) {
			held++
		}
	}
	summary := fmt.Sprintf("%s, %s, %s", termtext.Count(len(c.Releases)-len(waves[0]), "release", "releases"),
		termtext.Count(edges, "dependency", "dependencies"), termtext.Count(len(waves)-1, "wave", "waves"))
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

func waveTitle(wave int) string {
	if wave == 0 {
		return "not here"
	}
	return fmt.Sprintf("wave %d", wave)
}
