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
)

// Cluster is all that a picture shows of one cluster.
type Cluster struct {
	Path string
	// Releases are in install order. Those that are depended on but missing come first.
	Releases []Release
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
}

// Need is one arrow of a picture.
type Need struct {
	graph.ID
	Range string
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

// Writer writes clusters in one format.
type Writer func(w io.Writer, clusters []Cluster, o Options) error

// Formats names what WriterFor accepts.
func Formats() []string { return []string{"tree", "json", "dot", "mermaid", "html"} }

// WriterFor returns the writer of a format.
func WriterFor(format string) (Writer, error) {
	switch format {
	case "tree":
		return writeTree, nil
	case "json":
		return writeJSON, nil
	case "dot":
		return writeDOT, nil
	case "mermaid":
		return writeMermaid, nil
	case "html":
		return writePage, nil
	}
	return nil, fmt.Errorf("unknown output format %q: use one of %s", format, strings.Join(Formats(), ", "))
}

// Absent tells a release that is only depended on from one that is there.
func (r Release) Absent() bool { return r.Wave == 0 }

// Tone is the one colour class of a release: a fault outranks its live state.
func (r Release) Tone() string {
	switch {
	case r.Live.Health == Broken || slices.ContainsFunc(r.Faults, func(f Fault) bool { return f.Error }):
		return string(Broken)
	case r.Absent():
		return "external"
	case r.Live.Health != "":
		return string(r.Live.Health)
	}
	return "plain"
}

// Caption is the line under a release's name.
func (r Release) Caption() string {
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

// Notes are the sentences that explain a release's colour.
func (r Release) Notes() []string {
	var notes []string
	if r.Live.Reason != "" {
		notes = append(notes, r.Live.Reason)
	}
	for _, f := range r.Faults {
		notes = append(notes, f.Message+" ["+f.Rule+"]")
	}
	return notes
}

// arrows yields the dependencies that a drawing shows.
func (c Cluster) arrows(o Options) iter.Seq2[Release, Need] {
	return func(yield func(Release, Need) bool) {
		for _, r := range c.Releases {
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
	edges := 0
	for _, r := range c.Releases {
		edges += len(r.Needs)
	}
	return fmt.Sprintf("%s, %s, %s", count(len(c.Releases)-len(waves[0]), "release", "releases"),
		count(edges, "dependency", "dependencies"), count(len(waves)-1, "wave", "waves"))
}

// onlyNamespace returns the namespace of every release, or "" if they differ.
func (c Cluster) onlyNamespace() string {
	if len(c.Releases) == 0 || slices.ContainsFunc(c.Releases, func(r Release) bool { return r.Namespace != c.Releases[0].Namespace }) {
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

func count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
