package flux

import (
	"errors"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

func decodeKustomization(o *Object, doc *document) error {
	var spec struct {
		DependsOn []struct {
			reference
			ReadyExpr string `json:"readyExpr"`
		} `json:"dependsOn"`
		SourceRef reference `json:"sourceRef"`
		PostBuild struct {
			SubstituteFrom []settingReference `json:"substituteFrom"`
		} `json:"postBuild"`
		HealthChecks []typedReference `json:"healthChecks"`
		KubeConfig   jsontext.Value   `json:"kubeConfig"`
		Wait         flag             `json:"wait"`
		Prune        flag             `json:"prune"`
		Suspend      flag             `json:"suspend"`
		Deletion     string           `json:"deletionPolicy"`
	}
	err := orNil(DecodeField("/spec", doc.spec, &spec))
	// Under commonMetadata it is sound, since Flux puts that on the releases that it applies.
	for _, m := range doc.metadata.Annotations {
		if meantAnnotation(m.name) == DependsOnAnnotation {
			err = errors.Join(err, &FieldError{Field: field.Join(annotationsPointer, m.name), Cause: "is read only on a HelmRelease, so it orders nothing; put it on the release"})
		}
	}
	k := &graph.Kustomization{
		Node: graph.Node{ID: o.Ref.ID, Suspended: bool(spec.Suspend)}, Wait: bool(spec.Wait), Prune: bool(spec.Prune), Remote: !isNull(spec.KubeConfig),
	}
	k.PrunesWhenDeleted = spec.Deletion == "Delete" || spec.Deletion == "WaitForTermination" || k.Prune && spec.Deletion != "Orphan"
	k.NeverPruned = exemptFromPruning(&doc.metadata)
	o.Node, o.Remote = k, k.Remote
	for i, d := range spec.DependsOn {
		if d.Name != "" && (d.Kind == "" || d.Kind == graph.KindKustomization) {
			dependency := graph.Dependency(graph.KindKustomization, d.id(k.Namespace), field.Join("/spec/dependsOn", i))
			dependency.ReadyExpr = d.ReadyExpr
			k.Dependencies = append(k.Dependencies, dependency)
		}
	}
	addReference(&k.References, spec.SourceRef, k.Namespace, graph.TakesFiles, "/spec/sourceRef")
	addSettings(&k.References, spec.PostBuild.SubstituteFrom, k.Namespace, graph.TakesVariables, "/spec/postBuild/substituteFrom")
	// What it checks and applies in another cluster is not in this graph.
	if k.Remote {
		return err
	}
	for i, check := range spec.HealthChecks {
		k.ChecksOthers = k.ChecksOthers || !strings.Contains(apis[check.Kind].Group, "fluxcd.")
		if check.namespaced() && !k.Wait {
			addReference(&k.References, check.reference, "", graph.HealthCheck, field.Join("/spec/healthChecks", i))
		}
	}
	if o.Status, k.APIs = kustomizationStatus(doc.status, o.Terminating); o.Status.Inventory != nil {
		k.Applies, k.InventoryTime = o.Status.Inventory, o.Status.InventoryTime
		k.Settled = o.Status.Condition("Ready").Status == "True" && !k.Suspended && !o.Terminating
	}
	return err
}

func kustomizationStatus(raw jsontext.Value, terminating bool) (Status, *graph.APIs) {
	var stored struct {
		Conditions []Condition               `json:"conditions"`
		Inventory  *helmv2.ResourceInventory `json:"inventory"`
		History    []struct {
			Time   string `json:"lastReconciled"`
			Reason string `json:"lastReconciledStatus"`
		} `json:"history"`
	}
	if DecodeField("/status", raw, &stored) != nil {
		return Status{}, nil
	}
	status := Status{Conditions: stored.Conditions, Inventory: inventoryOf(stored.Inventory)}
	for _, reconcile := range stored.History {
		if recordsInventory(reconcile.Reason) {
			status.InventoryTime = max(status.InventoryTime, unixTime(reconcile.Time))
		}
	}
	if terminating { // Flux deletes what the inventory lists, and does not write it again.
		return status, nil
	}
	return status, groupsOf(stored.Inventory)
}
