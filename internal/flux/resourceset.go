package flux

import (
	"errors"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

func decodeResourceSet(o *Object, doc *document) error {
	var spec struct {
		DependsOn []struct {
			typedReference
			Ready     flag   `json:"ready"`
			ReadyExpr string `json:"readyExpr"`
		} `json:"dependsOn"`
		Wait flag `json:"wait"`
	}
	err := errors.Join(orNil(DecodeField("/spec", doc.spec, &spec)), miscasedInSet(doc.spec))
	s := &graph.ResourceSet{
		Node: graph.Node{ID: o.Ref.ID, Suspended: strings.EqualFold(scalar(doc.metadata.Annotations.get(OperatorGroup+"/reconcile")), "disabled")}, Wait: bool(spec.Wait),
	}
	o.Node = s
	for i, d := range spec.DependsOn {
		reason := graph.NeedsStored
		// This readyExpr has the dependency's fields as its variables.
		if bool(d.Ready) && (d.ReadyExpr == "" || strings.Contains(d.ReadyExpr, "status")) {
			reason = graph.DependsOn
		}
		d.Kind = QualifiedKind(d.APIVersion, string(d.Kind))
		addReference(&s.Dependencies, d.reference, "", reason, field.Join("/spec/dependsOn", i))
	}
	// An inventory does not tell the steps apart.
	if o.Status, s.APIs = kustomizationStatus(doc.status); o.Status.Inventory != nil {
		s.Applies = o.Status.Inventory.Refs
	}
	return err
}
