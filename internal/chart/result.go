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
	// request is what gave it, if the chart could be had.
	request render.Request
	// ofCluster is what is not known of the cluster, and would make the Fault go.
	ofCluster unknowns
	// ofHooks is set if the Fault comes of post-rendering the hooks.
	ofHooks bool
	// lackingGroups are the API groups that the chart asked for, and that nothing provides.
	lackingGroups []string
}

// render fetches and renders a release's chart for a cluster that serves some APIs.
func (r *Renderer) render(ctx context.Context, source source, release render.Release, served apis.Set) result {
	chart, err := r.open(ctx, source)
	if err != nil {
		return result{Response: render.Response{Fault: fault.From(err, fault.Unfetched)}}
	}
	request := render.Request{Release: release, Chart: chart, APIs: r.bare}
	bare := r.call(ctx, request)
	if len(bare.Needs) > 0 {
		if request.Chart.Supplied, err = r.supply(ctx, source, bare.Needs); err != nil {
			return result{Response: render.Response{Version: bare.Version, Fault: fault.From(err, fault.Unfetched)}}
		}
		bare = r.call(ctx, request)
	}
	request.APIs = served
	full := r.call(ctx, request)
	made := result{Response: *full, request: request, lackingGroups: full.Asked.Lacking(served)}
	if made.Fault != nil {
		made.ofCluster = r.doubtFault(ctx, request, made)
		made.ofHooks = made.ofCluster == nil && r.failsOnHooks(ctx, request, made.Fault.Reason)
	} else if bare.Fault == nil {
		made.APIs = compare(bare.APIs, made.APIs)
	}
	if made.Fault == nil && slices.ContainsFunc(made.Entries, func(e render.Entry) bool { return e.Outcome != postrender.Changed }) {
		// An entry may be for an object that only an upgrade has.
		request.Revision, made.Entries = plan.NextRevision, slices.Clone(made.Entries)
		if upgrade := r.call(ctx, request); upgrade.Fault == nil {
			for i, e := range upgrade.Entries {
				made.Entries[i].Outcome = max(made.Entries[i].Outcome, e.Outcome)
			}
		}
	}
	return made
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

// doubtFault returns what a cluster could have that would make a fault go.
func (r *Renderer) doubtFault(ctx context.Context, request render.Request, failed result) unknowns {
	one := func(cause, fix string) unknowns { return unknowns{{id: cause, cause: cause, fix: fix}} }
	reason := failed.Fault.Reason
	if reason == fault.KubeVersionRefused && r.options.KubeVersion == "" && allowsSomeCluster(failed.KubeVersions) {
		return one("the cluster's version is not known", "add it to .helmlatch.yaml as `charts: {kubeVersion: VERSION}`")
	}
	// Most charts ask for some API in passing, so the question alone must not excuse a failure.
	withAPIs := request
	if withAPIs.APIs.Any = true; len(failed.lackingGroups) > 0 && r.call(ctx, withAPIs).Fault == nil {
		return one(fmt.Sprintf("the chart asks for %s, which nothing here provides", strings.Join(failed.lackingGroups, ", ")), providedFix(failed.lackingGroups))
	}
	return nil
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
