package repo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/render"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/config"
	"github.com/helmlatch/helmlatch/policy"
)

const (
	// maxNested ends charts whose releases multiply at each level.
	maxNested = 2000
	// chartsAtOnce is above the number of cores, since most of them wait for a download.
	chartsAtOnce = 16
)

// Installation is what came of a release's chart.
type Installation struct {
	graph.Chart
	// APIs is nil if the chart was not rendered.
	APIs *graph.APIs
	// Applies lists the Flux objects that the chart renders, and the ConfigMaps and Secrets beside them.
	Applies []graph.Ref
	// Objects has all that it renders. Callers must not change them.
	Objects []render.Object
}

// renderCharts renders the releases whose chart, values or cluster have changed, and returns one of them, or nil.
func (w *walk) renderCharts(ctx context.Context) (*step, error) {
	if len(w.state.releases) == 0 {
		return nil, nil
	}
	var steps []*step
	var jobs []job
	served, nested := w.servedAPIs(), 0
	for _, s := range w.state.releases {
		isNested := s.parent != nil && s.parent.batch.installation != nil
		if isNested {
			nested++
		}
		j := uncheckedChart(s.object, "/metadata/name", fmt.Sprintf("charts nest over %d releases, or over %d levels", maxNested, maxDepth), "")
		if s.depth <= maxDepth && (nested <= maxNested || !isNested) {
			j = w.chartJob(ctx, s, served.to(s))
		}
		if w.results[s.key].inputs != j.inputs {
			steps, jobs = append(steps, s), append(jobs, j)
		}
	}
	batches := make([]*batch, len(jobs))
	parallel.Up(chartsAtOnce, len(jobs), func(i int) {
		if ctx.Err() == nil {
			batches[i] = jobs[i].run()
			w.chartProgress(len(jobs))
		}
	})
	if w.chartsDone = 0; ctx.Err() != nil || len(steps) == 0 {
		return nil, ctx.Err()
	}
	for i, s := range steps {
		w.results[s.key] = result{jobs[i].inputs, batches[i]}
	}
	return steps[0], nil
}

func (l *loader) chartProgress(total int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.chartsDone++; l.ChartProgress != nil {
		l.ChartProgress(l.chartsDone, total)
	}
}

// chartProblem says why a release's chart, or a part of it, was not checked.
func chartProblem(o *inventory.Object, field, message, fix string) policy.Finding {
	p := findingAt(o, field, policy.IncompleteInput, message, fix)
	p.Lacks = []string{config.ChartInput + o.ID().String()}
	return p
}

// uncheckedChart is the job of a release whose chart is not at hand.
func uncheckedChart(o *inventory.Object, field, cause, fix string) job {
	message := fmt.Sprintf("the chart of %s was not checked: %s", o.ID(), cause)
	return failing(message, func() policy.Finding { return chartProblem(o, field, message, fix) })
}

// chartJob gathers a release's chart and values from the objects known so far.
func (w *walk) chartJob(ctx context.Context, s *step, served apis.Set) job {
	o := s.object
	from, refused := w.chartOf(s)
	if refused.run != nil {
		return refused
	}
	values, err := valuesOf(s)
	if err != nil {
		return uncheckedChart(o, "/spec", err.Error(), "correct the field or, if it holds a variable, give its value with --var")
	}
	values.unknown = cmp.Or(values.unknown, from.unknown)
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode([]any{values.Release, values.unknown, served, from.Remote, from.Path, from.ValuesFiles}) // They were decoded from JSON.
	return job{inputs: fmt.Sprintf("%x %p %s %s", sum.Sum(nil), from.root, from.holder.JSON, o.JSON), run: func() *batch {
		r := rendered{release: o, from: from, values: values}
		if from.refusal != "" {
			r.Fault = fault.New(fault.BadSource, "%s", from.refusal)
		} else {
			r.Result = w.Charts.Render(ctx, from.Source, values.Release, served)
		}
		b := r.nested(w.Secrets)
		b.installation.Chart = graph.Chart{Version: r.Version, Partial: values.unknown != ""}
		if r.Fault == nil {
			b.installation.APIs = &graph.APIs{Provides: r.Provides, Uses: w.marked(r.Uses), Cluster: flux.KubeConfigOf(o.JSON, o.Namespace).String()}
		}
		r.reportFaults(b)
		return b
	}}
}

// rendered is a release with what its chart gave.
type rendered struct {
	release *inventory.Object
	from    chartSource
	values  chartValues
	chart.Result
}

// nested returns the Flux objects of the chart, with the ConfigMaps and Secrets that they may read.
func (r rendered) nested(hidden *secret.Set) *batch {
	o := r.release
	var built build.Result
	for _, object := range r.Objects {
		if r.Fault == nil && object.Nested {
			built.Resources = append(built.Resources, build.File("", object.JSON).Resources...)
		}
	}
	b := &batch{}
	switch {
	case len(built.Resources) == 0:
	case flux.KubeConfigOf(o.JSON, o.Namespace).String() != "":
		b.report(chartProblem(o, "/spec/kubeConfig", fmt.Sprintf("the chart of %s puts Flux objects into another cluster, and they were not checked", o.ID()),
			"pipe the output of helm template to helmlatch check -"))
	default:
		for i := range built.Resources {
			built.Resources[i].Locator = func(string) graph.Position { return o.Locate("/metadata/name") }
		}
		finish := postBuild{applier: o, namespace: cmp.Or(r.values.Spec.TargetNamespace, o.Namespace), final: r.values.unknown == "", secrets: r.values.Secrets(), hidden: hidden}
		if b = finish.batch(built); r.values.unknown != "" {
			b.report(chartProblem(o, "/metadata/name",
				fmt.Sprintf("the chart of %s renders Flux objects, which may differ from those that were checked: %s", o.ID(), r.values.unknown), unknownValuesFix))
		}
	}
	b.installation = &Installation{Objects: r.Objects}
	for _, nested := range b.objects {
		if nested.UnknownValues = r.values.unknown; nested.Namespace != "" {
			b.installation.Applies = append(b.installation.Applies, nested.Ref())
		}
	}
	return b
}

// installations returns what came of the charts of a cluster's releases.
func (w *walk) installations(sc *scope) map[graph.ID]*Installation {
	found := map[graph.ID]*Installation{}
	for _, s := range w.state.releases {
		if s.home == sc && s.batch.installation != nil {
			found[s.object.ID()] = s.batch.installation
		}
	}
	return found
}
