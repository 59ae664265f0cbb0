package flux

import (
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmlatch/helmlatch/graph"
)

// inventoryOf also reads a Kustomization's inventory, which has the form of a release's.
func inventoryOf(stored *helmv2.ResourceInventory) []graph.Ref {
	if stored == nil {
		return nil
	}
	inventory := []graph.Ref{}
	for _, entry := range stored.Entries {
		if ref := InventoryRef(entry.ID); ref.Namespace != "" && (apis[ref.Kind].Decoded || apis[ref.Kind].Group == SourceGroup) {
			inventory = append(inventory, ref)
		}
	}
	return inventory
}

// InventoryRef parses an inventory's "namespace_name_group_Kind". The Kind is empty unless it is a known one.
func InventoryRef(id string) graph.Ref {
	namespace, name, group, kind := splitInventoryID(id)
	return graph.Ref{Kind: KindOf(group+"/", kind), ID: graph.ID{Namespace: namespace, Name: name}}
}

// splitInventoryID reads from both ends, since the name of a Role can have "__" for a colon.
func splitInventoryID(id string) (namespace, name, group, kind string) {
	cutLast := func(text string) (string, string) {
		i := strings.LastIndex(text, "_")
		return text[:max(i, 0)], text[i+1:]
	}
	namespace, rest, _ := strings.Cut(id, "_")
	rest, kind = cutLast(rest)
	name, group = cutLast(rest)
	return namespace, name, group, kind
}

// recordsInventory reports whether a Kustomization's reconcile that ended for this reason got past its apply.
func recordsInventory(reason string) bool {
	return reason == "ReconciliationSucceeded" || reason == "HealthCheckFailed" || reason == "PruneFailed"
}

// MayHaveApplied reports whether a stored Kustomization or release may have
// applied an object to its own cluster. Flux writes the inventory only after a
// whole apply, so while one is under way or has failed, the inventory can lack it.
func (o *Object) MayHaveApplied(object *Object) bool {
	switch ready := o.Status.Condition("Ready"); {
	case o.Remote:
		return false
	case o.Status.Inventory == nil, slices.Contains(o.Status.Inventory, object.Ref):
		return true
	case ready.Status == "", ready.Status == "True", recordsInventory(ready.Reason):
		return false
	}
	return o.Status.InventoryTime <= object.Created
}

// unixTime returns 0 for what is no timestamp.
func unixTime(text string) int64 {
	if text == "" {
		return 0
	}
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return 0
	}
	return t.Unix()
}

// exemptFromPruning reports whether an object has one of the marks for which kustomize-controller never deletes it.
func exemptFromPruning(meta *metadata) bool {
	marked := func(key, value string) bool {
		return strings.EqualFold(scalar(meta.Annotations.get(key)), value) || strings.EqualFold(scalar(meta.Labels.get(key)), value)
	}
	return marked(KustomizeGroup+"/prune", "disabled") || marked(KustomizeGroup+"/reconcile", "disabled") || marked(KustomizeGroup+"/ssa", "ignore")
}

// labelledKustomization returns the Kustomization that a release's labels name. A chart or a
// ResourceSet can pass its own labels on to what it renders, which no Kustomization has applied.
func labelledKustomization(labels map[string]string) graph.ID {
	owner, labelled := AppliedBy(graph.KindKustomization, labels)
	_, byChart := AppliedBy(graph.KindRelease, labels)
	_, bySet := AppliedBy(KindResourceSet, labels)
	if !labelled || byChart || bySet {
		return graph.ID{}
	}
	return owner.ID
}
