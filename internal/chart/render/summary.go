package render

import (
	"regexp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/chart/postrender"
)

// summarize works out what the rules need of the objects.
func (r *rendering) summarize() {
	if slices.Contains(r.Outcomes, postrender.Unmatched) {
		r.listImages()
	}
	nests := slices.ContainsFunc(r.Objects, Object.isFlux)
	// Before it runs a hook or applies a template, Helm looks up the API of each object that is no hook: mapped has those.
	// early has each API that the chart provides, and is true if it comes from crds/, and so is served by then.
	mapped, early := map[graph.API]bool{}, map[graph.API]bool{}
	for i, o := range r.Objects {
		r.Objects[i].Nested = nests && o.Hook == nil && (o.isFlux() || o.isReadByFlux())
		if o.Hook != nil && (r.Spec.Install.DisableHooks || !slices.ContainsFunc(o.Hook, isInstallEvent)) {
			continue
		}
		r.checkMetadata(o)
		mapped[o.API] = mapped[o.API] || o.Hook == nil
		if apis.Defines(o.API) {
			for _, api := range apis.Served(o.API, o.json) {
				early[api] = early[api] || o.InCRDs
				r.Provides = append(r.Provides, graph.ProvidedAPI{API: api, InstallOnly: o.InCRDs && r.Spec.Upgrade.CRDs != helmv2.CreateReplace, Templated: !o.InCRDs})
			}
		}
		if apis.MayLack(o.API) && !slices.ContainsFunc(r.Uses, func(u graph.UsedAPI) bool { return u.API == o.API }) {
			r.Uses = append(r.Uses, graph.UsedAPI{API: o.API, Object: graph.Ref{Kind: graph.Kind(o.Kind), ID: graph.ID{Namespace: r.hide(o.Namespace), Name: r.hide(o.Name)}}})
		}
	}
	for i, use := range r.Uses {
		isEarly, provided := early[use.API]
		r.Uses[i].BesideCRD = provided && !isEarly && mapped[use.API]
	}
	// Helm loads subcharts in the order of a map.
	slices.SortStableFunc(r.Provides, func(a, b graph.ProvidedAPI) int { return a.Compare(b.API) })
}

func isInstallEvent(event string) bool {
	return strings.HasSuffix(event, "-install") || strings.HasSuffix(event, "-upgrade")
}

// isFlux leaves out a FluxInstance, which is how the repository came to be applied in the first place.
func (o Object) isFlux() bool {
	return strings.HasSuffix(o.Group, ".toolkit.fluxcd.io") || o.Group == "fluxcd.controlplane.io" && strings.HasPrefix(o.Kind, "ResourceSet")
}

func (o Object) isReadByFlux() bool {
	return o.Group == "" && (o.Kind == "ConfigMap" || o.Kind == "Secret" || o.Kind == "Namespace")
}

// image matches the name of an image, without its tag or digest.
var image = regexp.MustCompile(`"image":"([^"@]+?)(?::[^"@/]*)?["@]`)

func (r *rendering) listImages() {
	for _, o := range r.Objects {
		if r.Spec.PostRenders(o) && !apis.IsCRD(o.API) && o.Kind != "Secret" {
			for _, match := range image.FindAllSubmatch(o.json, -1) {
				r.Images = append(r.Images, r.hide(string(match[1])))
			}
		}
	}
}

// PostRenders reports whether the post-renderers get an object.
func (s Spec) PostRenders(o Object) bool {
	return !o.InCRDs && (o.Hook == nil || s.PostRenderStrategy != helmv2.PostRenderStrategyNoHooks)
}
