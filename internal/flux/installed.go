package flux

import (
	"cmp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
)

// maxHolds bounds the claims and CRDs of one inventory, and so the reads that confirm a loss.
const maxHolds = 1024

// installedOf returns nil for a release that Flux has not installed. The spec stands in for what the status lacks.
func installedOf(r *graph.Release, spec scalars, status *helmv2.HelmReleaseStatus) *graph.Installed {
	latest := &helmv2.Snapshot{}
	if len(status.History) > 0 && status.History[0].Status != "uninstalled" {
		latest = status.History[0]
	} else if status.Inventory == nil {
		return nil
	}
	stored := r.Storage()
	i := &graph.Installed{
		Storage:   graph.ID{Namespace: cmp.Or(status.StorageNamespace, stored.Namespace), Name: cmp.Or(latest.Name, stored.Name)},
		Namespace: cmp.Or(latest.Namespace, scalar(spec.get("targetNamespace")), r.Namespace),
		Chart:     latest.ChartName, NoInventory: status.Inventory == nil,
	}
	cutNames(&i.Storage.Namespace, &i.Storage.Name, &i.Namespace, &i.Chart)
	if i.NoInventory {
		return i
	}
	for _, entry := range status.Inventory.Entries {
		namespace, name, group, kind := splitInventoryID(entry.ID)
		isCRD := definesAPI(group, kind)
		switch isClaim := group == "" && kind == string(graph.KindVolumeClaim); {
		case !isCRD && !isClaim:
		case len(i.Holds) == maxHolds:
			i.Cut = true
		case isCRD:
			i.Holds = append(i.Holds, graph.Ref{Kind: graph.KindCRD, ID: graph.ID{Name: ownName(name)}})
		default:
			i.Holds = append(i.Holds, graph.Ref{Kind: graph.KindVolumeClaim, ID: graph.ID{Namespace: ownName(namespace), Name: ownName(name)}})
		}
		if !isCRD { // Flux lists the CRDs of crds/ last.
			i.Templated = len(i.Holds)
		}
	}
	i.Holds = slices.Clone(i.Holds)
	return i
}

func definesAPI(group, kind string) bool {
	return group == "apiextensions.k8s.io" && kind == "CustomResourceDefinition"
}

// ownName keeps a part of an inventory's entry from holding the whole in memory.
func ownName(name string) string { return strings.Clone(limits.Cut(name, limits.Name)) }
