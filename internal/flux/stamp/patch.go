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

// current is the places where it goes, and the record of who wrote them.
type current struct {
	APIVersion string `json:"apiVersion"`
	Metadata   struct {
		Annotations   map[string]jsontext.Value `json:"annotations"`
		ManagedFields jsontext.Value            `json:"managedFields"`
	} `json:"metadata"`
	Spec *struct {
		DependsOn []jsontext.Value `json:"dependsOn"`
	} `json:"spec"`
}

func read(object []byte) (*current, error) {
	var have current
	if err := json.Unmarshal(object, &have, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); err != nil {
		return nil, fmt.Errorf("metadata.annotations must be a map and spec.dependsOn a list: %w", err)
	}
	return &have, nil
}

func (c *current) dependsOn() []jsontext.Value {
	if c.Spec == nil {
		return nil
	}
	return c.Spec.DependsOn
}

// patch returns the least operations that leave the object with exactly this.
// leftovers are the indexes of generated entries that have lost their readyExpr.
func (g generated) patch(have *current, leftovers map[int]bool) []Operation {
	operations := g.patchAnnotations(have.Metadata.Annotations)
	if have.Spec != nil {
		operations = append(operations, g.patchDependsOn(have.Spec.DependsOn, leftovers)...)
	}
	return operations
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

func (g generated) patchDependsOn(have []jsontext.Value, leftovers map[int]bool) []Operation {
	const pointer = "/spec/dependsOn"
	var ours []int
	var found []entry
	for i, raw := range have {
		var mark struct {
			ReadyExpr string `json:"readyExpr"`
		}
		if !leftovers[i] && (json.Unmarshal(raw, &mark) != nil || !strings.HasPrefix(mark.ReadyExpr, flux.GatePrefix)) {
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
