package flux

import (
	"errors"
	"strings"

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
		HealthChecks []reference    `json:"healthChecks"`
		KubeConfig   jsontext.Value `json:"kubeConfig"`
		Wait         flag           `json:"wait"`
		Prune        flag           `json:"prune"`
		Suspend      flag           `json:"suspend"`
	}
	err := orNil(decodeField("/spec", doc.spec, &spec))
	all, _ := members(doc.spec)
	for _, s := range slipsOfDependsOn(doc, all) {
		err = errors.Join(err, &FieldError{Field: s.pointer, Cause: s.cause + "; " + s.fix})
	}
	k := &graph.Kustomization{
		ID: o.Ref.ID, Wait: bool(spec.Wait), Prune: bool(spec.Prune), Suspended: bool(spec.Suspend), Remote: !isNull(spec.KubeConfig),
	}
	o.Node = k
	for i, d := range spec.DependsOn {
		if d.Name != "" && (d.Kind == "" || d.Kind == graph.KindKustomization) {
			k.Dependencies = append(k.Dependencies,
				graph.Dependency{ID: d.id(k.Namespace), ReadyExpr: d.ReadyExpr, Field: field.Join("/spec/dependsOn", i)})
		}
	}
	// What it checks and applies in another cluster is not in this graph.
	if k.Remote {
		return err
	}
	for _, check := range spec.HealthChecks {
		if check.Kind == graph.KindRelease || check.Kind == graph.KindKustomization {
			k.HealthChecks = append(k.HealthChecks, graph.Ref{Kind: check.Kind, ID: check.id(k.Namespace)})
		}
	}
	k.Applies = inventory(doc.status)
	return err
}

// inventory returns the Flux objects that a stored Kustomization has applied.
func inventory(raw jsontext.Value) []graph.Ref {
	var status struct {
		Inventory struct {
			Entries []struct {
				ID string `json:"id"`
			} `json:"entries"`
		} `json:"inventory"`
	}
	if decodeField("/status", raw, &status) != nil {
		return nil
	}
	var applied []graph.Ref
	for _, entry := range status.Inventory.Entries {
		parts := strings.Split(entry.ID, "_") // namespace_name_group_Kind
		if len(parts) == 4 && parts[0] != "" && Reads(parts[2]+"/", parts[3]) {
			applied = append(applied, graph.Ref{Kind: graph.Kind(parts[3]), ID: graph.ID{Namespace: parts[0], Name: parts[1]}})
		}
	}
	return applied
}
