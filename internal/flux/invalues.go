package flux

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
)

// slipsInValues finds the fields of a spec that are indented under values, where no schema sees them.
func (d releaseDecoder) slipsInValues(spec scalars, raw jsontext.Value) {
	if !bytes.Contains(raw, []byte(`"dependsOn"`)) && !bytes.Contains(raw, []byte(`"postRenderers"`)) && !bytes.Contains(raw, []byte(`"valuesFrom"`)) {
		return
	}
	values := members(raw)
	report := func(kind graph.DefectKind, name, verb string, names ...graph.ID) {
		d.defect(kind, "/spec/values/"+name, "is under the wrong key, so it "+verb+" nothing",
			"indent "+name+" directly under spec, unless it is a value of the chart", names...)
	}
	// firstEntry is nil if the spec has the field too.
	firstEntry := func(name string) scalars {
		if first := firstItems(values.get(name), 1); len(first) > 0 && spec.get(name) == nil {
			return members(first[0])
		}
		return nil
	}

	var refs []reference
	dependsOn := values.get("dependsOn")
	if len(firstItems(dependsOn, maxDependencies+1)) <= maxDependencies && unmarshal(dependsOn, &refs) == nil && len(refs) > 0 {
		names := lists.Map(refs, func(ref reference) graph.ID { return ref.id(d.Namespace) })
		report(graph.DependsOnInValues, "dependsOn", "orders", names...)
	}
	if firstEntry("postRenderers").get("kustomize") != nil {
		report(graph.FieldInValues, "postRenderers", "patches")
	}
	if kind := graph.Kind(scalar(firstEntry("valuesFrom").get("kind"))); kind == KindConfigMap || kind == KindSecret {
		report(graph.FieldInValues, "valuesFrom", "loads")
	}
}
