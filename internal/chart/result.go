package chart

import (
	"context"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/postrender"
	"github.com/helmlatch/helmlatch/internal/chart/render"
)

// Result is what a release installs, or why it does not.
type Result struct {
	render.Response
	// FaultDoubt, if set, is why Flux may not meet the Fault. EntryDoubts is that for each idle entry, by its index.
	FaultDoubt  *Doubt
	EntryDoubts map[int]*Doubt
}

// Doubt is something that is not known of the cluster, and on which a verdict depends.
type Doubt struct{ Cause, Fix string }

// Render fetches and renders a release's chart for a cluster that serves some APIs, those of BareAPIs among them.
func (r *Renderer) Render(ctx context.Context, source Source, release render.Release, served apis.Set) Result {
	chart, err := r.open(ctx, source)
	if err != nil {
		return Result{Response: render.Response{Fault: fault.From(err, fault.Unfetched)}}
	}
	request := render.Request{Release: release, Chart: chart, APIs: r.bare}
	bare := r.call(ctx, request)
	if len(bare.Needs) > 0 {
		if request.Chart.Supplied, err = r.supply(ctx, source, bare.Needs); err != nil {
			return Result{Response: render.Response{Version: bare.Version, Fault: fault.From(err, fault.Unfetched)}}
		}
		bare = r.call(ctx, request)
	}
	request.APIs = served
	result := Result{Response: *r.call(ctx, request)}
	if bare.Fault == nil && result.Fault == nil {
		result.APIs = compare(bare.APIs, result.APIs)
	}
	if result.Fault != nil {
		result.FaultDoubt = r.doubtFault(ctx, request, &result.Response)
		return result
	}
	for i, e := range result.Entries {
		if e.Outcome == postrender.Changed {
			continue
		}
		if doubt := r.doubtAPIs(ctx, request, result.Asked, func(other *render.Response) bool { return other.Entries[i].Outcome == postrender.Changed }); doubt != nil {
			if result.EntryDoubts == nil {
				result.EntryDoubts = map[int]*Doubt{}
			}
			result.EntryDoubts[i] = doubt
		}
	}
	return result
}

// compare marks the uses that a bare cluster does not get, and keeps the CRDs that only a bare one does.
// Else two charts that each bring a CRD unless it is there would take turns for ever.
func compare(bare, full graph.APIs) graph.APIs {
	merged := graph.APIs{Provides: slices.Clone(full.Provides), Uses: slices.Clone(full.Uses)}
	for _, p := range bare.Provides {
		if !slices.Contains(full.Provides, p) {
			merged.Provides = append(merged.Provides, p)
		}
	}
	for i, use := range merged.Uses {
		merged.Uses[i].Guarded = !slices.ContainsFunc(bare.Uses, func(u graph.UsedAPI) bool { return u.Group == use.Group && u.Kind == use.Kind })
	}
	return merged
}

func (r *Renderer) doubtFault(ctx context.Context, request render.Request, failed *render.Response) *Doubt {
	switch failed.Fault.Reason {
	case fault.KubeVersionRefused:
		if r.options.KubeVersion == "" && allowsSomeCluster(failed.KubeVersions) {
			return &Doubt{"the cluster's version is not known", "add it to .helmlatch.yaml as `charts: {kubeVersion: VERSION}`"}
		}
	case fault.ValuesRefused, fault.PostRenderFailed:
		if doubt := r.doubtAPIs(ctx, request, failed.Asked, func(*render.Response) bool { return true }); doubt != nil {
			return doubt
		}
		if failed.Asked.Lookup && failed.Fault.Reason == fault.ValuesRefused {
			return &Doubt{"it looks up objects of the cluster, and finds none here", "correct the values, unless the cluster has what it looks for"}
		}
		if request.Spec.PostRenderStrategy == "" {
			if request.Spec.PostRenderStrategy = helmv2.PostRenderStrategyNoHooks; r.call(ctx, request).Fault == nil {
				return &Doubt{"only Flux 2.8 and newer post-render hooks, and not with the feature gate UseHelm3Defaults", "set spec.postRenderStrategy to nohooks"}
			}
		}
	}
	return nil
}

// doubtAPIs tries a cluster that also has the APIs that the chart asked for in vain.
func (r *Renderer) doubtAPIs(ctx context.Context, request render.Request, asked render.Questions, helps func(*render.Response) bool) *Doubt {
	var groups []string
	for _, name := range asked.Has {
		if group, _, _ := strings.Cut(name, "/"); !request.APIs.Has(name) && request.APIs.Lacks(group) && !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	// One group at a time names the one that matters, and all at once covers a chart that needs several.
	served := request.APIs
	for i := range min(len(groups), maxProbes) + 1 {
		tried := groups
		if request.APIs.Any = i == min(len(groups), maxProbes); !request.APIs.Any {
			tried = groups[i : i+1]
		}
		request.APIs.Groups = slices.Concat(served.Groups, tried)
		if other := r.call(ctx, request); len(tried) > 0 && other.Fault == nil && helps(other) {
			list := strings.Join(tried, ", ")
			return &Doubt{
				fmt.Sprintf("the chart asks for %s, which nothing here provides", list),
				fmt.Sprintf("install what provides it or, if the cluster has it, add to .helmlatch.yaml `charts: {providedAPIs: [%s]}`", list),
			}
		}
	}
	return nil
}

const maxProbes = 4

// allowsSomeCluster reports whether a range has a version of Kubernetes that Flux may be running on.
func allowsSomeCluster(kubeVersions string) bool {
	for minor := 25; minor <= 45; minor++ {
		if chartutil.IsCompatibleRange(kubeVersions, fmt.Sprintf("1.%d.0", minor)) || chartutil.IsCompatibleRange(kubeVersions, fmt.Sprintf("1.%d.99", minor)) {
			return true
		}
	}
	return false
}
