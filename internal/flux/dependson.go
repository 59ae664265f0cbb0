package flux

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

const maxDependencies = limits.Dependencies

// dependsOn reads spec.dependsOn, and returns it without the generated entries.
func (d releaseDecoder) dependsOn(raw jsontext.Value) jsontext.Value {
	var own [][]byte
	for i, item := range d.list(graph.BadField, "/spec/dependsOn", raw) {
		pointer := field.Join("/spec/dependsOn", i)
		if d.dependsOnEntry(pointer, item) {
			own = append(own, item)
		}
		if len(own) > maxDependencies { // Those that are no edge count too.
			d.beyondLimit(pointer)
			break
		}
	}
	if len(own) == 0 {
		return nil
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(own, []byte(",")))
}

// dependsOnEntry reads one entry, and reports whether it is the user's own.
func (d releaseDecoder) dependsOnEntry(pointer string, raw jsontext.Value) bool {
	keys, ok := d.entry(graph.BadField, pointer, raw)
	if !ok {
		return true
	}
	readyExpr := scalar(keys.get("readyExpr"))
	ref := reference{Name: scalar(keys.get("name")), Namespace: scalar(keys.get("namespace"))}
	if strings.HasPrefix(readyExpr, GatePrefix) {
		heading, _, _ := strings.Cut(readyExpr, "\n")
		d.object.Gates = append(d.object.Gates, strings.Clone(heading))
		*d.gates = append(*d.gates, writtenGate{pointer, heading, readyExpr, ref.id(d.Namespace)})
		return false
	}
	if kind := graph.Kind(scalar(keys.get("kind"))); kind != "" && kind != graph.KindRelease {
		return true
	}
	if ref.Name == "" {
		// The schema has more to say about a misspelt key.
		if !slices.ContainsFunc(keys, func(m member) bool { return m.name != "name" && suggest.Nearest(m.name, []string{"name"}) != "" }) {
			d.defect(graph.BadField, pointer, "has no name", "give it the name of a HelmRelease")
		}
		return true
	}
	dependency := graph.Dependency(graph.KindRelease, ref.id(d.Namespace), pointer)
	dependency.ReadyExpr = readyExpr
	if version := keys.get("version"); !isNull(version) && d.isString(pointer+"/version", version) && d.validNames(pointer, ref) {
		dependency.Range = d.versionRange(pointer, scalar(version), dependency.ID)
	}
	d.Dependencies = append(d.Dependencies, dependency)
	return true
}

func (d releaseDecoder) dependsOnVersioned(raw jsontext.Value) {
	for i, item := range d.list(graph.BadConstraint, "/spec/dependsOnVersioned", raw) {
		pointer := field.Join("/spec/dependsOnVersioned", i)
		keys, ok := d.entry(graph.BadConstraint, pointer, item)
		var entry []keyValue
		for _, m := range keys {
			ok = ok && (isNull(m.value) || d.isString(field.Join(pointer, m.name), m.value))
			entry = append(entry, keyValue{m.name, scalar(m.value)})
		}
		if ok {
			d.versioned(pointer, entry)
		}
	}
}

// isString is for fields where YAML has already made 1.1 of an unquoted 1.10.
func (d releaseDecoder) isString(pointer string, raw jsontext.Value) bool {
	if raw.Kind() != '"' {
		d.defect(graph.BadConstraint, pointer, "is "+describe(raw.Kind())+", not a string", "put it in quotes")
	}
	return raw.Kind() == '"'
}

const entryFix = "write each entry as - name: NAME"

func (d releaseDecoder) list(kind graph.DefectKind, pointer string, raw jsontext.Value) []jsontext.Value {
	var items []jsontext.Value
	if fault := DecodeField(pointer, raw, &items); fault != nil && !graph.Unresolved(scalar(raw)) {
		d.defect(kind, pointer, fault.Cause, entryFix)
	}
	return items
}

func (d releaseDecoder) entry(kind graph.DefectKind, pointer string, raw jsontext.Value) (scalars, bool) {
	switch raw.Kind() {
	case '{':
		return members(raw), true
	case '"':
		d.stringEntry(kind, pointer, scalar(raw))
	default:
		d.defect(kind, pointer, "is not a map with a name", entryFix)
	}
	return nil, false
}

func (d releaseDecoder) stringEntry(kind graph.DefectKind, pointer, text string) {
	id, version := strings.TrimSpace(text), ""
	if i := strings.IndexAny(id, "@: <>=^~"); i > 0 && !graph.Unresolved(id) {
		id, version = id[:i], strings.TrimLeft(id[i:], "@: ")
	}
	var under []string
	if namespace, name, ok := strings.Cut(id, "/"); ok {
		id, under = name, []string{fmt.Sprintf("namespace: %.63s", namespace)}
	}
	if version != "" && kind == graph.BadConstraint {
		under = append(under, fmt.Sprintf("version: %.100q", version))
	}
	fix := fmt.Sprintf("write - name: %.253s", id)
	if under != nil {
		fix += ", with " + strings.Join(under, " and ") + " under it"
	}
	if version != "" && kind != graph.BadConstraint {
		fix += ", and give the range in the annotation " + DependsOnAnnotation
	}
	d.defect(kind, pointer, "is a string, but each entry must be a map with a name", fix)
}

func (d releaseDecoder) limitDependencies() {
	if len(d.Dependencies) <= maxDependencies {
		return
	}
	if pointer := d.Dependencies[maxDependencies].Field; !slices.ContainsFunc(d.Defects, func(f graph.Defect) bool { return f.Field == pointer }) {
		d.beyondLimit(pointer)
	}
	d.Dependencies = d.Dependencies[:maxDependencies]
}

func (d releaseDecoder) beyondLimit(pointer string) {
	d.defect(graph.BadConstraint, pointer,
		fmt.Sprintf("is beyond the limit of %d dependency entries, so it and those after it were not checked", maxDependencies),
		"depend on fewer releases: what they depend on is waited for too")
}
