package config

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
	"github.com/helmlatch/helmlatch/policy"
)

const (
	maxSize = 256 << 10
	// maxErrors keeps a file that is something else entirely from filling the screen.
	maxErrors = 20
)

// decode does not go through JSON, as manifests do: there a version of 1.30 would become 1.3.
func (f *File) decode(data []byte) error {
	if len(data) > maxSize {
		return fmt.Errorf("%s is larger than the limit of %d KiB", f.Name, maxSize>>10)
	}
	docs, problems := yamlfile.Read(f.Name, data, yamlfile.Options{})
	switch {
	case len(problems) > 0:
		return problems[0]
	case len(docs) == 0:
		return nil
	case len(docs) > 1:
		return policy.Finding{Position: docs[1].Locate(""), Message: "the file has a second YAML document: remove the --- above it"}
	}
	f.document = *docs[0]
	var root yaml.Node
	// Empty documents may stand before the one that counts.
	for decoder := yaml.NewDecoder(strings.NewReader(string(yamlfile.Text(data)))); len(root.Content) == 0 || isNull(root.Content[0]); {
		if err := decoder.Decode(&root); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	if errs := f.checkShape(root.Content[0], reflect.TypeFor[Settings](), ""); len(errs) > 0 {
		return join(errs)
	}
	if err := root.Decode(&f.Settings); err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	return nil
}

func join(errs []error) error { return errors.Join(errs[:min(len(errs), maxErrors)]...) }

func isNull(n *yaml.Node) bool { return n.Tag == "!!null" }

func (f *File) errorAt(n *yaml.Node, pointer, format string, args ...any) error {
	cause := field.Error{Field: pointer, Cause: fmt.Sprintf(format, args...)}
	return policy.Finding{Position: graph.Position{File: f.Name, Line: n.Line, Column: n.Column}, Message: cause.Error()}
}

// checkShape reports, in the user's terms, what does not fit a type.
func (f *File) checkShape(n *yaml.Node, t reflect.Type, pointer string) (errs []error) {
	n = cmp.Or(n.Alias, n)
	want := ""
	switch kind := t.Kind(); {
	case isNull(n):
	case kind == reflect.String && n.Kind != yaml.ScalarNode:
		want = "text"
	case kind == reflect.Pointer && n.Decode(new(bool)) != nil:
		want = "true or false"
	case kind == reflect.Slice && n.Kind != yaml.SequenceNode:
		want = "a list, as in [a, b]"
	case kind == reflect.Struct && n.Kind != yaml.MappingNode:
		want = "a map with the keys " + strings.Join(keysOf(t), ", ")
	case kind == reflect.Map && n.Kind != yaml.MappingNode:
		want = "a map, as in {name: value}"
	case kind == reflect.Slice:
		for i, item := range n.Content {
			if isNull(item) {
				errs = append(errs, f.errorAt(item, field.Join(pointer, i), "the entry is empty"))
			}
			errs = append(errs, f.checkShape(item, t.Elem(), field.Join(pointer, i))...)
		}
	case kind == reflect.Struct || kind == reflect.Map:
		return f.checkKeys(n, t, pointer)
	}
	if want != "" {
		return []error{f.errorAt(n, pointer, "want %s", want)}
	}
	return errs
}

func (f *File) checkKeys(n *yaml.Node, t reflect.Type, pointer string) (errs []error) {
	lines := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		first, repeated := lines[key.Value]
		lines[key.Value] = key.Line
		switch {
		case key.Tag == "!!merge":
			if value.Kind == yaml.SequenceNode {
				errs = append(errs, f.checkShape(value, reflect.SliceOf(t), pointer)...)
			} else {
				errs = append(errs, f.checkShape(value, t, pointer)...)
			}
		case repeated:
			errs = append(errs, f.errorAt(key, pointer, "the key %q appears twice: join this one with that on line %d", key.Value, first))
		case t.Kind() == reflect.Map:
			errs = append(errs, f.checkShape(value, t.Elem(), field.Join(pointer, key.Value))...)
		case slices.Contains(keysOf(t), key.Value):
			errs = append(errs, f.checkShape(value, t.Field(slices.Index(keysOf(t), key.Value)).Type, field.Join(pointer, key.Value))...)
		default:
			hint := cmp.Or(string(suggest.Word(key.Value, keysOf(t))), "the keys are "+strings.Join(keysOf(t), ", "))
			errs = append(errs, f.errorAt(key, pointer, "unknown key %.80q: %s", key.Value, hint))
		}
	}
	return errs
}

func keysOf(t reflect.Type) (keys []string) {
	for i := 0; i < t.NumField() && t.Field(i).IsExported(); i++ {
		keys = append(keys, t.Field(i).Tag.Get("yaml"))
	}
	return keys
}
