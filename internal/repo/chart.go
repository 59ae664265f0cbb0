package repo

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/internal/repo/postbuild"
	"github.com/helmlatch/helmlatch/policy"
)

const (
	// maxNested ends charts whose releases multiply at each level.
	maxNested = 2000
	// chartsAtOnce is above the number of cores, since most of them wait for a download.
	chartsAtOnce = 16
)

// staleCharts returns the releases whose chart, values or cluster have changed since they were rendered.
func (w *walk) staleCharts(ctx context.Context) (steps []*step, jobs []job) {
	if len(w.state.releases) == 0 {
		return nil, nil
	}
	served, nested := w.servedAPIs(), 0
	whole := w.start.isWholeCluster() && !slices.ContainsFunc(w.state.steps, func(s *step) bool { return !s.rendering.whole })
	for _, s := range w.state.releases {
		isNested := s.parent != nil && s.parent.rendering.installation != nil
		if isNested {
			nested++
		}
		j := chart.Skip(s.object, "/metadata/name", fmt.Sprintf("charts nest over %d releases, or over %d levels", maxNested, maxDepth), "")
		if s.depth <= maxDepth && (nested <= maxNested || !isNested) {
			j = w.Charts.Prepare(s.object, chartCluster{s.home, w.sources, served.to(s), whole})
		}
		if w.results[s.key].inputs != j.Inputs {
			steps, jobs = append(steps, s), append(jobs, job{j.Inputs, func() *rendering { return w.chartRendering(s.object, j.Run(ctx)) }})
		}
	}
	return steps, jobs
}

// chartRendering returns the objects of a chart that the walk follows.
func (w *walk) chartRendering(release *inventory.Object, made *chart.Installation) *rendering {
	b := &rendering{}
	if len(made.Nested) > 0 {
		var built build.Result
		for _, o := range made.Nested {
			for _, read := range build.File("", o.Whole()).Resources {
				read.Locator, read.UnknownValues = o.Locator, o.UnknownValues
				built.Resources = append(built.Resources, read)
			}
		}
		namespace, first := cmp.Or(valueAt(release.JSON, "/spec/targetNamespace").Str, release.Namespace), made.Nested[0]
		b = postBuild{applier: release, namespace: namespace, final: first.Final, secrets: first.Secrets, private: first.Private, hidden: w.Secrets}.apply(built)
	}
	if len(made.Objects) > 0 {
		f := postBuild{secrets: made.Objects[0].Secrets, hidden: w.Secrets}
		_, secrets := f.secretsOf(nil)
		for _, o := range made.Objects {
			// The name of a kind that Kubernetes has is no secret, even if a Secret has that word too.
			if api := apis.Of(o.APIVersion, o.Kind); apis.Defines(api) || !apis.IsKnown(api) {
				f.noteSecrets(o, secrets)
			}
		}
	}
	b.installation, b.problems = made, append(b.problems, made.Notices...)
	return b
}

// addCharts gives a cluster what came of the charts of its releases, and the rest of the objects that charts put there.
// Those come last, since a chart's ConfigMaps and Secrets may hold what it looked up or drew at random.
func (st *state) addCharts(c *Cluster, sc *scope, nodes []graph.Object) {
	releases := map[graph.ID]*graph.Release{}
	for _, node := range nodes {
		if r, ok := node.(*graph.Release); ok {
			releases[r.ID] = r
		}
	}
	c.Installations = map[graph.ID]*chart.Installation{}
	for _, s := range st.releases {
		made := s.rendering.installation
		if made == nil {
			continue
		}
		if made.APIs != nil && s.home.behind(made.APIs.Cluster) == sc.key {
			for _, o := range made.Objects {
				sc.Add(o)
			}
		}
		if r := releases[s.object.ID()]; r != nil && s.home == sc {
			c.Installations[r.ID], r.FetchedVersion, r.APIs, r.Applies = made, made.Version, made.APIs, nil
			for _, o := range s.rendering.objects {
				if o.Namespace != "" {
					r.Applies = append(r.Applies, o.Ref())
				}
			}
		}
	}
}

// ChartFaults returns the findings about each release's chart. base, which may be nil, can settle a doubt about one.
func (c *Cluster) ChartFaults(base *Cluster) map[graph.ID][]policy.Finding {
	faults := map[graph.ID][]policy.Finding{}
	for id, made := range c.Installations {
		var before *chart.Installation
		if base != nil {
			before = base.Installations[id]
		}
		faults[id] = made.Faults(before)
	}
	return faults
}

// chartCluster is the objects known so far, as a chart.Cluster.
type chartCluster struct {
	*scope
	sources *sources
	served  apis.Set
	// whole is set if all of the cluster's manifests were read.
	whole bool
}

func (c chartCluster) APIs() apis.Set { return c.served }

func (c chartCluster) Value(object graph.Ref, key string) (v chart.Value) {
	complete := c.entries(object, 0, func(e entry) {
		if e.name == key {
			v.Text, v.From = e.text, e.from
		}
	})
	v.Unknown = postbuild.IsEncrypted(v.Text) || v.From == nil && !complete
	return v
}

func (c chartCluster) Repositories(namespace string) (_ []*inventory.Object, all bool) {
	return slices.DeleteFunc(slices.Clone(c.repositories), func(o *inventory.Object) bool { return o.Namespace != namespace }), c.whole
}

func (c chartCluster) Installed() inventory.Flux { return c.installed() }

func (c chartCluster) IsGiven(ref flux.SourceRef) bool {
	_, given := c.sources.given[ref]
	return given
}

func (c chartCluster) Files(ref flux.SourceRef, path string) chart.Files {
	src, seed := c.sources.find(c.scope, ref, 0), c.sources.seed
	files := chart.Files{Fix: lacking(ref, policy.Finding{}).Fix}
	if src.root != nil {
		_, inGap := src.gapAt(layout.CleanPath(path))
		files.FS, files.ID, files.Whole = src.root.FS(), fmt.Sprintf("%p", src.root), len(src.gaps) == 0 && src.failure == nil
		files.MayLack = inGap || seed.detached && src.root.Disk() == seed.root
	}
	return files
}
