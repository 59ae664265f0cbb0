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
	"github.com/helmlatch/helmlatch/internal/plan"
)

// result is what a release installs, or why it does not.
type result struct {
	render.Response
	// request is zero if the chart could not be fetched.
	request render.Request
	// ofCluster has the unknowns of the cluster that could explain the Fault.
	ofCluster unknowns
	// ofHooks is set if the Fault comes of post-rendering the hooks.
	ofHooks bool
}

// lackingGroups returns the API groups that the chart asked for, and that nothing provides.
func (r result) lackingGroups() []string { return r.Asked.Lacking(r.request.APIs) }

// render fetches and renders a release's chart for a cluster that serves some APIs.
func (r *Renderer) render(ctx context.Context, source source, release render.Release, served apis.Set) result {
	chart, err := r.open(ctx, source)
	if err != nil {
		return result{Response: render.Response{Fault: fault.From(err, fault.Unfetched)}}
	}
	request := render.Request{Release: release, Chart: chart, KubeVersion: r.kubeVersion, APIs: r.bare}
	bare := r.call(ctx, request)
	if len(bare.Needs) > 0 {
		if request.Chart.Supplied, err = r.supply(ctx, source, bare.Needs); err != nil {
			return result{Response: render.Response{Version: bare.Version, Fault: fault.From(err, fault.Unfetched)}}
		}
		bare = r.call(ctx, request)
	}
	request.APIs = served
	made := r.attempt(ctx, request)
	if made.Fault != nil {
		made.ofHooks = made.ofCluster == nil && r.failsOnHooks(ctx, request, made.Fault.Reason)
		return made
	}
	if bare.Fault == nil {
		made.APIs = compare(bare.APIs, made.APIs)
	}
	if slices.ContainsFunc(made.Outcomes, func(o postrender.Outcome) bool { return o != postrender.Changed }) {
		// An entry may be for an object that only an upgrade has.
		request.Revision, made.Outcomes = plan.NextRevision, slices.Clone(made.Outcomes)
		if upgrade := r.call(ctx, request); upgrade.Fault == nil {
			for i, outcome := range upgrade.Outcomes {
				made.Outcomes[i] = max(made.Outcomes[i], outcome)
			}
		}
	}
	return made
}

// compare marks as guarded the uses that a chart leaves out on a bare cluster, and keeps the CRDs that it renders only there.
// Without those, two charts that each render a CRD unless it is served would be rendered in turn for ever.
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

// attempt renders a request and, if that fails, looks for an unknown of the cluster that could explain it.
func (r *Renderer) attempt(ctx context.Context, request render.Request) result {
	made := result{Response: *r.call(ctx, request), request: request}
	doubt := func(cause, fix string) { made.ofCluster = unknowns{{id: cause, cause: cause, fix: fix}} }
	// Most charts ask for some API in passing. That excuses a failure only if the chart renders once it has them all.
	request.APIs.Any = true
	switch lacking := made.lackingGroups(); {
	case made.Fault == nil:
	case made.Fault.Reason == fault.KubeVersionRefused && r.options.KubeVersion == "" && allowsSomeCluster(made.KubeVersions):
		doubt("the cluster's version is not known", "add it to .helmlatch.yaml as `charts: {kubeVersion: VERSION}`")
	case len(lacking) > 0 && r.call(ctx, request).Fault == nil:
		doubt(fmt.Sprintf("the chart asks for %s, which nothing here provides", strings.Join(lacking, ", ")), providedFix(lacking))
	}
	return made
}

// failsOnHooks reports whether a fault would go if the post-renderers did not get the hooks, as they do by default.
func (r *Renderer) failsOnHooks(ctx context.Context, request render.Request, reason fault.Reason) bool {
	if reason != fault.ValuesRefused && reason != fault.PostRenderFailed || request.Spec.PostRenderStrategy != "" {
		return false
	}
	request.Spec.PostRenderStrategy = helmv2.PostRenderStrategyNoHooks
	return r.call(ctx, request).Fault == nil
}

func providedFix(groups []string) string {
	return fmt.Sprintf("install what it needs, or add those that the cluster has to .helmlatch.yaml `charts: {providedAPIs: [%s]}`", strings.Join(groups, ", "))
}

// allowsSomeCluster reports whether a range has a version of Kubernetes that Flux may be running on.
func allowsSomeCluster(kubeVersions string) bool {
	for minor := 25; minor <= 45; minor++ {
		if chartutil.IsCompatibleRange(kubeVersions, fmt.Sprintf("1.%d.0", minor)) || chartutil.IsCompatibleRange(kubeVersions, fmt.Sprintf("1.%d.99", minor)) {
			return true
		}
	}
	return false
}
