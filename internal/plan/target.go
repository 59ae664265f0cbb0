package plan

import (
	"cmp"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// Target is what helm-controller cannot change by an upgrade. A part that is not known is empty.
type Target struct {
	graph.Storage
	// TargetNamespace is that of the objects, and Chart the name in Chart.yaml.
	TargetNamespace, Chart string
}

// Reason says why Flux uninstalls a release before it installs it again.
type Reason struct {
	// Place is the field that brings it about.
	graph.Place
	// Clause is as in "its release name changes from a to b".
	Clause string
	// OfChart is set if it is only the chart's name, and Undecided if a variable may yet make the two the same.
	OfChart, Undecided bool
	// Along is set if the HelmRelease itself is deleted and created again. It is the first deletion on the way to that.
	Along *Deletion
}

// TargetOf returns what a release asks for, given the name of its chart: see ChartName.
func TargetOf(r *graph.Release, chart string) Target {
	return Target{r.Storage(), targetNamespace(r), chart}
}

func targetNamespace(r *graph.Release) string {
	namespace := field.At(r.Manifest, "/spec/targetNamespace").Str
	if namespace == "" && r.ManifestCut && !field.At(r.Manifest, "/spec").IsObject() || namespace == graph.Omitted {
		return ""
	}
	return cmp.Or(namespace, r.Namespace)
}

// ChartName returns the name under which a repository has a release's chart, or "", and where that is written.
func ChartName(g *graph.Graph, r *graph.Release) (name string, at graph.Place) {
	kind, at := graph.Kind(field.At(r.Manifest, "/spec/chart/kind").Str), graph.Place{Object: r.Ref(), Field: "/spec/chart/spec"}
	if r.ChartRef == nil {
		name = flux.ChartName([]byte(field.At(r.Manifest, at.Field).Raw))
	} else if source, ok := g.Get(*r.ChartRef).(*graph.Source); ok {
		name, kind, at = source.Chart, source.Kind, graph.Place{Object: source.Ref(), Field: "/spec"}
	}
	if kind == graph.KindOCIRepository {
		return name, graph.Place{Object: at.Object, Field: at.Field + "/url"}
	}
	return name, graph.Place{Object: at.Object, Field: at.Field + "/chart"}
}

// Reinstalls returns why helm-controller uninstalls what runs at from, now that r asks for to, or nil.
// It follows ReleaseTargetChanged, which that controller does not export.
func Reinstalls(from, to Target, r *graph.Release) (reason *Reason) {
	if from.Cluster != to.Cluster { // What runs in the other cluster is left there.
		return nil
	}
	if field.At(r.Manifest, "/spec/upgrade/chartNameChangeStrategy").Str == string(helmv2.ChartNameChangeStrategyInPlaceUpdate) {
		to.Chart = ""
	}
	for _, part := range []struct{ name, field, from, to string }{
		{"storage namespace", "/spec/storageNamespace", from.Namespace, to.Namespace},
		{"target namespace", "/spec/targetNamespace", from.TargetNamespace, to.TargetNamespace},
		{"release name", "/spec/releaseName", from.Name, to.Name},
		{"chart's name", "/spec/chart/spec/chart", from.Chart, to.Chart},
	} {
		if part.from == part.to || part.from == "" || part.to == "" {
			continue
		}
		reason = &Reason{
			Place: graph.Place{Object: r.Ref(), Field: part.field}, Clause: fmt.Sprintf("its %s changes from %s to %s", part.name, part.from, part.to),
			OfChart: part.field == "/spec/chart/spec/chart", Undecided: graph.Unresolved(part.from) || graph.Unresolved(part.to),
		}
		if !reason.Undecided {
			break
		}
	}
	return reason
}

// KeepAnnotation keeps Helm from deleting an object.
const KeepAnnotation = "helm.sh/resource-policy"
