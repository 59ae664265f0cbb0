package stamp

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// generated is all that helmlatch adds to a release. What is empty is absent.
type generated struct {
	gates         []entry
	digest, after string
}

// current is the places where it goes.
type current struct {
	Metadata struct {
		Annotations map[string]jsontext.Value `json:"annotations"`
	} `json:"metadata"`
	Spec *struct {
		DependsOn []jsontext.Value `json:"dependsOn"`
	} `json:"spec"`
}

// patch returns the least operations that leave the object with exactly this.
func (g generated) patch(object []byte) ([]Operation, error) {
	var have current
	if err := json.Unmarshal(object, &have, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, fmt.Errorf("metadata.annotations must be a map and spec.dependsOn a list: %w", err)
	}
	operations := g.patchAnnotations(have.Metadata.Annotations)
	if have.Spec != nil {
		operations = append(operations, g.patchDependsOn(have.Spec.DependsOn)...)
	}
	return operations, nil
}

func (g generated) patchAnnotations(have map[string]jsontext.Value) []Operation {
	const pointer = "/metadata/annotations"
	var operations []Operation
	added, left := map[string]string{}, len(have)
	for _, annotation := range [][2]string{{flux.DigestAnnotation, g.digest}, {flux.AfterAnnotation, g.after}} {
		key, want := annotation[0], annotation[1]
		raw, present := have[key]
		var value string
		switch {
		case want == "" && present:
			operations = append(operations, Operation{Op: "remove", Path: field.Join(pointer, key)})
			left--
		case want != "" && (json.Unmarshal(raw, &value) != nil || value != want):
			operations = append(operations, Operation{"add", field.Join(pointer, key), want})
			added[key] = want
		}
	}
	switch {
	case len(added) > 0 && have == nil:
		return []Operation{{"add", pointer, added}}
	case len(added) == 0 && left == 0 && len(operations) > 0:
		return []Operation{{Op: "remove", Path: pointer}}
	}
	return operations
}

func (g generated) patchDependsOn(have []jsontext.Value) []Operation {
	const pointer = "/spec/dependsOn"
	var ours []int
	var found []entry
	for i, raw := range have {
		var mark struct {
			ReadyExpr string `json:"readyExpr"`
		}
		if json.Unmarshal(raw, &mark) != nil || !strings.HasPrefix(mark.ReadyExpr, flux.GatePrefix) {
			continue
		}
		var e entry
		if json.Unmarshal(raw, &e, json.RejectUnknownMembers(true)) != nil {
			e = entry{} // Something was added to it, or has the wrong type.
		}
		ours, found = append(ours, i), append(found, e)
	}
	switch {
	case slices.Equal(found, g.gates):
		return nil
	case len(ours) == len(have) && len(g.gates) == 0:
		return []Operation{{Op: "remove", Path: pointer}}
	case len(ours) == len(have):
		return []Operation{{"add", pointer, g.gates}}
	}
	var operations []Operation
	for _, i := range slices.Backward(ours) {
		operations = append(operations, Operation{Op: "remove", Path: field.Join(pointer, i)})
	}
	for _, gate := range g.gates {
		operations = append(operations, Operation{"add", pointer + "/-", gate})
	}
	return operations
}
