package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/waits"
)

// The rules whose findings come from rendering charts: see Input.ChartFaults.
const (
	MissingChart            = "missing-chart"
	RenderFailed            = "render-failed"
	InvalidPostRenderer     = "invalid-post-renderer"
	IneffectivePostRenderer = "ineffective-post-renderer"
)

// chartFindings returns a rule's findings from rendering the release's chart.
func chartFindings(in input, rule string) (findings []Finding) {
	for _, f := range in.ChartFaults[in.release.ID] {
		if f.Rule == rule {
			findings = append(findings, f.Because(chartPlaces(in.release)...).Because(Place{Object: in.release.Ref(), Field: "/spec/releaseName"}))
		}
	}
	return findings
}

// chartPlaces returns where a release's chart and its version are named. The release may be nil.
func chartPlaces(r *graph.Release) []Place {
	switch {
	case r == nil:
		return nil
	case r.ChartRef == nil:
		return []Place{{Object: r.Ref(), Field: "/spec/chart/spec/version"}, {Object: r.Ref(), Field: "/spec/chart/spec/ref"}, {Object: r.Ref(), Field: "/spec/chart/spec/chart"}}
	}
	return []Place{{Object: *r.ChartRef, Field: "/spec/version"}, {Object: *r.ChartRef, Field: "/spec/ref"}, {Object: *r.ChartRef, Field: "/spec/url"}, {Object: *r.ChartRef, Field: "/spec/chart"}}
}

// fetched reports whether the version of a release's chart is known from the chart itself.
func fetched(r *graph.Release) bool { return r != nil && r.FetchedVersion != "" }

// partial reports whether an object is a release whose chart was rendered without some of its values.
func partial(st *state, ref graph.Ref) bool {
	r, ok := st.Graph.Get(ref).(*graph.Release)
	return ok && r.APIs != nil && r.APIs.Partial
}

// installer names what provides or uses an API, where the zero Ref is the manifests that nothing applies.
func installer(ref graph.Ref) string {
	if ref.Kind == "" {
		return "the CRD among the manifests"
	}
	return shortName(ref)
}

func preinstalledFix(group string) string {
	return fmt.Sprintf("if the CRDs are installed before Flux, add to .helmlatch.yaml `charts: {providedAPIs: [%s]}`", group)
}

func usesAPI(w waits.Wait) bool { return w.Reason == graph.UsesAPI }

// apiLoopFix is for a loop in which something waits for a CRD.
func apiLoopFix(loop waits.Loop) string {
	i := slices.IndexFunc(loop.Waits, usesAPI)
	kind, group, _ := strings.Cut(loop.Waits[i].To.Name, ".")
	group, _, _ = strings.Cut(group, " ")
	if from := loop.Waits[i].From; from.Kind == graph.KindRelease {
		return fmt.Sprintf("turn off the %s in the values of %s, or install its CRD apart and earlier; %s", kind, from.ID, preinstalledFix(group))
	}
	return fmt.Sprintf("move each %s out of %s, into a Kustomization that is applied after %s; %s",
		kind, loop.Waits[i].From.Ref, loop.Waits[(i+1)%len(loop.Waits)].To.Ref, preinstalledFix(group))
}
