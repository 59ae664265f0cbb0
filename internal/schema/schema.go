// Package schema judges Flux objects as an API server would in a server-side dry run,
// with that server's own library. Nothing is loaded until an object is judged.
package schema

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
)

// maxFaults is how many faults are reported of one object.
const maxFaults = 32

// Fault is a field that an API server would refuse or drop.
type Fault struct {
	// Field is a JSON pointer, to a field that may be absent.
	Field string
	// Cause follows the field's name in a sentence. It never quotes a value, which may be a secret.
	Cause, Fix string
	// Unknown is set if the schema has no such field.
	Unknown bool
	// Advisory is set if the object may well work.
	Advisory bool

	// missing is set for a required field, and meant points to where an unknown one belongs.
	missing bool
	meant   string
	// reads is set if a CEL rule has failed. It points to the fields whose values the rule reads.
	reads []string
}

// Faults returns the faults of each of a cluster's objects, in the order of All.
func Faults(c *inventory.Cluster) [][]Fault {
	objects, definitions := c.All(), definitionsOf(c)
	faults, checks := make([][]Fault, len(objects)), make([]*check, len(objects))
	for i, o := range objects {
		if !o.Unmanaged && !graph.Unresolved(o.APIVersion) && !graph.Unresolved(o.Kind) {
			checks[i], faults[i] = definitions.checkFor(o)
		}
	}
	parallel.Each(len(objects), func(i int) {
		if checks[i] != nil {
			faults[i] = checks[i].judge(objects[i])
		}
	})
	return faults
}

// check has the schemas that validate the objects of one kind and version.
type check struct {
	served *validator
	// stored is set if they are stored in another version, storedAs.
	stored   *validator
	storedAs string
	// outdated is set if the cluster's Flux is newer than the schema.
	outdated bool
	// secrets is set if the values of Secrets may be in the schema, which a fault quotes.
	secrets *secret.Set
	// templated is set if a ${...} in the schema is a variable whose value is not known.
	templated bool
}

func (c *check) judge(o *inventory.Object) []Fault {
	// An object that nothing applies may be a patch, in which null deletes a field. And Helm may use a client-side apply, which drops nulls.
	loose, encrypted := o.Owner == graph.Ref{}, field.At(o.JSON, "/sops").Exists()
	faults := slices.Clone(c.served.validate(o.JSON, loose || o.Owner.Kind == graph.KindRelease))
	fragment := loose && slices.ContainsFunc(faults, func(f Fault) bool { return f.missing })
	faults = append(faults, metadataFaults(o.JSON, c.served, fragment)...)
	if c.stored != nil {
		faults = append(faults, c.dropped(o.JSON, faults)...)
	}
	unknown := func(pointer string) bool {
		value := field.At(o.JSON, pointer)
		// An encrypted number or boolean is read as null.
		return !o.Final && graph.Unresolved(pointer+value.Raw) || encrypted && value.Raw == "null"
	}
	faults = slices.DeleteFunc(faults, func(f Fault) bool {
		switch {
		case f.reads != nil:
			return slices.ContainsFunc(f.reads, unknown)
		case f.missing:
			return loose || !o.Final && hasVariableKey(o.JSON, f.Field)
		case f.Unknown:
			directive := loose && strings.HasPrefix(jsontext.Pointer(f.Field).LastToken(), "$")
			return directive || f.Field == "/sops" || !o.Final && graph.Unresolved(f.Field)
		}
		return field.At(o.JSON, f.Field).Type != gjson.JSON && unknown(f.Field)
	})
	for i, f := range faults {
		if c.templated && c.served.restsOnVariable(f) || f.missing && o.UnreadEdits {
			faults[i].Advisory = true
		}
		if c.secrets != nil {
			faults[i].Field, faults[i].Cause, faults[i].Fix = c.secrets.Hide(f.Field), c.secrets.Hide(f.Cause), c.secrets.Hide(f.Fix)
		}
		if f.Unknown && c.outdated {
			faults[i].Advisory, faults[i].Fix = true, f.Fix+"; if your Flux has it, list its CRDs under crds in .helmlatch.yaml"
		}
	}
	return firstCauses(faults)
}

// restsOnVariable reports whether the part of the schema that gives a fault holds a ${...}.
func (v *validator) restsOnVariable(f Fault) bool {
	var texts []string
	switch s, parent := v.at(f.Field), v.at(string(jsontext.Pointer(f.Field).Parent())); {
	case f.missing:
		texts = []string{f.Field}
	case f.Unknown:
		texts = slices.Collect(maps.Keys(parent.Properties))
	case f.reads != nil:
		for _, rule := range s.XValidations {
			texts = append(texts, rule.Rule)
		}
	default:
		texts = append(choicesOf(s), s.ValueValidation.Pattern)
	}
	return slices.ContainsFunc(texts, graph.Unresolved)
}

// hasVariableKey reports whether a missing field may be one of the keys beside it, once those are substituted.
func hasVariableKey(object []byte, pointer string) bool {
	return graph.Unresolved(field.At(object, string(jsontext.Pointer(pointer).Parent())).Get("@keys").Raw)
}

// dropped returns the fields that the object's version takes, and the stored one lacks.
func (c *check) dropped(object []byte, refused []Fault) (faults []Fault) {
	for _, f := range c.stored.validate(object, true) {
		if s := c.served.at(f.Field); f.Unknown && (s.Type != "" || s.XIntOrString || s.XPreserveUnknownFields) && !slices.ContainsFunc(refused, func(r Fault) bool { return r.Field == f.Field }) {
			faults = append(faults, Fault{
				Field: f.Field, Cause: "is dropped when the object is stored as " + c.storedAs, Fix: f.Fix,
				// A choice among ways that Flux no longer has, such as validation: client, loses nothing.
				Advisory: len(choicesOf(s)) > 0,
			})
		}
	}
	return faults
}

// firstCauses leaves out the faults that follow from another.
func firstCauses(all []Fault) (kept []Fault) {
	slices.SortStableFunc(all, func(a, b Fault) int { return cmp.Compare(a.Field, b.Field) })
	for _, f := range all {
		misplaced := f.missing && slices.ContainsFunc(all, func(other Fault) bool { return other.meant == anyIndex(f.Field) })
		within := slices.ContainsFunc(kept, func(k Fault) bool {
			// What is missing below a broken rule may be in a field that has to go.
			return (k.reads == nil && f.reads == nil || f.missing) && jsontext.Pointer(k.Field).Contains(jsontext.Pointer(f.Field))
		})
		if !misplaced && !within && len(kept) < maxFaults {
			kept = append(kept, f)
		}
	}
	return kept
}
