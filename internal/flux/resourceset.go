package flux

import (
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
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
	o.Status, s.APIs = kustomizationStatus(doc.status, o.Terminating)
	s.Applies = o.Status.Inventory
	return err
}

// miscasedInSet refuses the fields of a spec and of its steps that are known but for their case. No schema of a
// ResourceSet is built in, so they would pass for fields of a newer version, and what they say would not be checked.
func miscasedInSet(raw jsontext.Value) (err error) {
	check := func(pointer string, all []member, names ...string) {
		for _, name := range names {
			if i := slices.IndexFunc(all, func(m member) bool { return m.name != name && strings.EqualFold(m.name, name) }); i >= 0 {
				err = errors.Join(err, &FieldError{Field: field.Join(pointer, all[i].name), Cause: unknownField + "; " + string(suggest.Ask(name))})
			}
		}
	}
	spec := members(raw)
	check("/spec", spec, "dependsOn", "wait", "commonMetadata", "inputs", "inputsFrom", "inputStrategy", "steps", "resources", "resourcesTemplate")
	for i, step := range firstItems(spec.get("steps"), maxDependencies) {
		check(field.Join("/spec/steps", i), members(step), "resources", "resourcesTemplate")
	}
	return err
}
