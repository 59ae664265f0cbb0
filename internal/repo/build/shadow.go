package build

import (
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// shadow has the shape of a JSON value, and knows where each part was written.
type shadow struct {
	at      inventory.Locator
	pointer string

	fields map[string]*shadow
	items  []*shadow
	text   string
	null   bool
}

func newShadow(text []byte, at inventory.Locator, pointer string) *shadow {
	var value any
	field.Fill(text, &value) // An object with no JSON still has a position.
	return shadowOf(value, at, pointer)
}

func shadowOf(value any, at inventory.Locator, pointer string) *shadow {
	s := &shadow{at: at, pointer: pointer, null: value == nil}
	switch value := value.(type) {
	case string:
		s.text = value
	case []any:
		for i, item := range value {
			s.items = append(s.items, shadowOf(item, at, field.Join(pointer, i)))
		}
	case map[string]any:
		s.fields = make(map[string]*shadow, len(value))
		for key, item := range value {
			s.fields[key] = shadowOf(item, at, field.Join(pointer, key))
		}
	}
	return s
}

func (s *shadow) locate(pointer string) graph.Position {
	nearest, rest := s.descend(pointer)
	return nearest.at(nearest.pointer + rest)
}

// descend follows a pointer as far as it leads, and returns what is left of it.
func (s *shadow) descend(pointer string) (nearest *shadow, rest string) {
	steps := field.Steps(pointer)
	for len(steps) > 0 {
		next := s.fields[steps[0]]
		if i, ok := index(steps[0], len(s.items)); ok {
			next = s.items[i]
		}
		if next == nil {
			break
		}
		s, steps = next, steps[1:]
	}
	for _, step := range steps {
		rest = field.Join(rest, step)
	}
	return s, rest
}

func index(token string, length int) (int, bool) {
	i, err := strconv.Atoi(token)
	if i < 0 {
		i += length
	}
	return i, err == nil && i >= 0 && i < length
}

func (s *shadow) directive() string {
	if directive := s.fields["$patch"]; directive != nil {
		return directive.text
	}
	return ""
}

// merge applies a strategic merge patch. Custom resources have no merge keys,
// so a list is replaced whole.
func (s *shadow) merge(patch *shadow) {
	if s.fields == nil {
		return
	}
	for key, value := range patch.fields {
		switch old := s.fields[key]; {
		case value.null || value.directive() == "delete":
			delete(s.fields, key)
		case old != nil && old.fields != nil && value.fields != nil && value.directive() != "replace":
			old.merge(value)
		default:
			s.fields[key] = value
		}
	}
}

func (s *shadow) apply(op operation, value *shadow) {
	if op.Op == "move" || op.Op == "copy" {
		from, _ := s.descend(op.From)
		value = from.clone()
	}
	switch op.Op {
	case "move":
		s.remove(op.From)
	case "remove", "replace":
		s.remove(op.Path)
	}
	if op.Op != "remove" && op.Op != "test" {
		s.insert(op.Path, value)
	}
}

func (s *shadow) clone() *shadow {
	c := &shadow{at: s.at, pointer: s.pointer, text: s.text, null: s.null}
	for _, item := range s.items {
		c.items = append(c.items, item.clone())
	}
	if s.fields != nil {
		c.fields = map[string]*shadow{}
	}
	for key, value := range s.fields {
		c.fields[key] = value.clone()
	}
	return c
}

// container returns what holds the field at pointer, or nil, and the field's key.
func (s *shadow) container(pointer string) (*shadow, string) {
	if !strings.Contains(pointer, "/") {
		return nil, ""
	}
	above := string(jsontext.Pointer(pointer).Parent())
	// kustomize gives every resource annotations while it builds.
	if metadata := s.fields["metadata"]; above == "/metadata/annotations" && metadata != nil {
		metadata.merge(&shadow{fields: map[string]*shadow{"annotations": shadowOf(map[string]any{}, metadata.at, metadata.pointer)}})
	}
	if parent, rest := s.descend(above); rest == "" {
		return parent, jsontext.Pointer(pointer).LastToken()
	}
	return nil, ""
}

func (s *shadow) remove(pointer string) {
	if parent, key := s.container(pointer); parent != nil {
		delete(parent.fields, key)
		if i, ok := index(key, len(parent.items)); ok {
			parent.items = slices.Delete(parent.items, i, i+1)
		}
	}
}

func (s *shadow) insert(pointer string, value *shadow) {
	switch parent, key := s.container(pointer); {
	case parent == nil:
	case parent.fields != nil:
		parent.fields[key] = value
	default:
		i, ok := index(key, len(parent.items)+1)
		if !ok {
			i = len(parent.items)
		}
		parent.items = slices.Insert(parent.items, i, value)
	}
}
