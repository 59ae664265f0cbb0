package flux

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

// A dependsOn in the wrong place orders nothing, and would otherwise pass for an
// object with no dependencies.

const (
	misplacedCause = "is under the wrong key, so it orders nothing"
	misplacedFix   = "indent dependsOn directly under spec"
	// maxMisplacedDepth is how far below a field of the spec it is looked for.
	maxMisplacedDepth = 6
)

// slip is a field that was meant to name dependencies, and is not read as such.
type slip struct{ pointer, cause, fix string }

// slipsOfDependsOn looks everywhere in a release or a Kustomization but in values.
func slipsOfDependsOn(doc *document, spec []member) (slips []slip) {
	if scalars(doc.others).get("dependsOn") != nil {
		slips = append(slips, slip{"/dependsOn", misplacedCause, misplacedFix})
	}
	if doc.metadata.DependsOn != nil {
		slips = append(slips, slip{"/metadata/dependsOn", misplacedCause, misplacedFix})
	}
	for _, m := range spec {
		switch {
		case m.name == "dependsOn", m.name == "dependsOnVersioned", m.name == "values":
		case suggest.Nearest(m.name, []string{"dependsOn"}) != "":
			slips = append(slips, slip{field.Join("/spec", m.name), unknownField, "did you mean dependsOn?"})
		case mentionsDependsOn(m.value):
			slips = append(slips, slipsUnder(field.Join("/spec", m.name), m.value, maxMisplacedDepth)...)
		}
	}
	return slips
}

func mentionsDependsOn(raw jsontext.Value) bool { return bytes.Contains(raw, []byte(`"dependsOn"`)) }

func slipsUnder(pointer string, raw jsontext.Value, depth int) (slips []slip) {
	if depth == 0 || !mentionsDependsOn(raw) {
		return nil
	}
	var items []jsontext.Value
	if raw.Kind() == '[' && decodeField(pointer, raw, &items) == nil {
		for i, item := range items {
			slips = append(slips, slipsUnder(field.Join(pointer, i), item, depth-1)...)
		}
	}
	all, _ := members(raw) // What is not a map has none.
	for _, m := range all {
		if m.name == "dependsOn" && m.value.Kind() != '"' { // A string is somebody's label.
			slips = append(slips, slip{pointer + "/dependsOn", misplacedCause, misplacedFix})
		} else {
			slips = append(slips, slipsUnder(field.Join(pointer, m.name), m.value, depth-1)...)
		}
	}
	return slips
}

// slipsOfAnnotation leaves alone commonMetadata and the like, where it may be meant for a chart's own releases.
func slipsOfAnnotation(doc *document, spec []member) (slips []slip) {
	for _, m := range doc.metadata.Annotations {
		name, ours := strings.CutPrefix(m.name, "helmlatch.io/")
		if ours && m.name != DependsOnAnnotation && suggest.Nearest(name, []string{"depends-on"}) != "" {
			slips = append(slips, slip{field.Join(annotationsPointer, m.name), "is not an annotation that helmlatch reads",
				"did you mean " + DependsOnAnnotation + "?"})
		}
	}
	found := func(parent string, value jsontext.Value) {
		if value != nil {
			slips = append(slips, slip{field.Join(parent, DependsOnAnnotation), misplacedCause, "put it under metadata.annotations"})
		}
	}
	found("/metadata", doc.metadata.Annotation)
	found("/metadata/labels", doc.metadata.Labels.get(DependsOnAnnotation))
	for _, parent := range []struct {
		pointer string
		members scalars
	}{{"", doc.others}, {"/spec", spec}} {
		found(parent.pointer, parent.members.get(DependsOnAnnotation))
		if annotations, _ := members(parent.members.get("annotations")); annotations != nil {
			found(parent.pointer+"/annotations", scalars(annotations).get(DependsOnAnnotation))
		}
	}
	return slips
}

func (d releaseDecoder) misplacedInValues(raw jsontext.Value) {
	var values struct {
		DependsOn []reference `json:"dependsOn"`
	}
	if !mentionsDependsOn(raw) || decodeField("", raw, &values) != nil || len(values.DependsOn) > maxDependencies {
		return
	}
	var names []graph.ID
	for _, ref := range values.DependsOn {
		names = append(names, ref.id(d.Namespace))
	}
	if names != nil {
		d.defect(graph.DependsOnInValues, "/spec/values/dependsOn", misplacedCause, misplacedFix+", unless it is a value of the chart", names...)
	}
}
