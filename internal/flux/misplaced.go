package flux

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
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

// slip is a field that is not read as what it was meant to be.
type slip struct{ pointer, cause, fix string }

// specField is a field that belongs directly under spec, with what to say when it is elsewhere.
type specField struct{ name, cause, fix string }

var dependsOnField = specField{"dependsOn", misplacedCause, misplacedFix}

func slipsOfDependsOn(doc *document, spec []member) []slip {
	return dependsOnField.slips(doc, doc.metadata.DependsOn, spec)
}

func (f specField) under(parent string) slip { return slip{parent + "/" + f.name, f.cause, f.fix} }

// slips looks everywhere in a release or a Kustomization but in values.
func (f specField) slips(doc *document, inMetadata jsontext.Value, spec []member) (slips []slip) {
	if scalars(doc.others).get(f.name) != nil {
		slips = append(slips, f.under(""))
	}
	if inMetadata != nil {
		slips = append(slips, f.under("/metadata"))
	}
	for _, m := range spec {
		switch {
		case m.name == f.name, m.name == "values", m.name == "dependsOnVersioned" && f == dependsOnField:
		case suggest.Nearest(m.name, []string{f.name}) != "":
			slips = append(slips, slip{field.Join("/spec", m.name), unknownField, string(suggest.Ask(f.name))})
		case f.mentionedIn(m.value):
			slips = append(slips, f.slipsUnder(field.Join("/spec", m.name), m.value, maxMisplacedDepth)...)
		}
	}
	return slips
}

func (f specField) mentionedIn(raw jsontext.Value) bool {
	return bytes.Contains(raw, []byte(`"`+f.name+`"`))
}

func (f specField) slipsUnder(pointer string, raw jsontext.Value, depth int) (slips []slip) {
	if depth == 0 || !f.mentionedIn(raw) {
		return nil
	}
	pointer = limits.Cut(pointer, limits.Name)
	items, _ := firstItems(raw, maxDependencies)
	for i, item := range items {
		slips = append(slips, f.slipsUnder(field.Join(pointer, i), item, depth-1)...)
	}
	all, _ := members(raw) // What is not a map has none.
	for _, m := range all {
		if len(slips) > maxDependencies {
			break
		}
		if m.name == f.name && m.value.Kind() != '"' { // A string is somebody's label.
			slips = append(slips, f.under(pointer))
		} else {
			slips = append(slips, f.slipsUnder(field.Join(pointer, m.name), m.value, depth-1)...)
		}
	}
	return slips
}

func (d releaseDecoder) misplacedInValues(raw jsontext.Value) {
	var values struct {
		DependsOn jsontext.Value `json:"dependsOn"`
	}
	if !dependsOnField.mentionedIn(raw) || DecodeField("", raw, &values) != nil {
		return
	}
	var refs []reference
	if _, tooMany := firstItems(values.DependsOn, maxDependencies); tooMany || DecodeField("", values.DependsOn, &refs) != nil {
		return
	}
	var names []graph.ID
	for _, ref := range refs {
		names = append(names, ref.id(d.Namespace))
	}
	if names != nil {
		d.defect(graph.DependsOnInValues, "/spec/values/dependsOn", misplacedCause, misplacedFix+", unless it is a value of the chart", names...)
	}
}

// miscased refuses the members that are one of the names but for their case, as an API server does.
// They would otherwise pass for fields of a newer version, and what they say would not be checked.
func miscased(pointer string, all []member, names ...string) (err error) {
	for _, name := range names {
		if i := slices.IndexFunc(all, func(m member) bool { return m.name != name && strings.EqualFold(m.name, name) }); i >= 0 {
			err = errors.Join(err, &FieldError{Field: field.Join(pointer, all[i].name), Cause: unknownField + "; " + string(suggest.Ask(name))})
		}
	}
	return err
}

// miscasedInSet is miscased for the spec of a ResourceSet and for its steps.
func miscasedInSet(raw jsontext.Value) error {
	spec, _ := members(raw) // What is not a map has none.
	err := miscased("/spec", spec, "dependsOn", "wait", "commonMetadata", "inputs", "inputsFrom", "inputStrategy", "steps", "resources", "resourcesTemplate")
	steps, _ := firstItems(scalars(spec).get("steps"), maxDependencies)
	for i, step := range steps {
		all, _ := members(step)
		err = errors.Join(err, miscased(field.Join("/spec/steps", i), all, "resources", "resourcesTemplate"))
	}
	return err
}
