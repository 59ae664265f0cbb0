package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

func invalidPostRendererRule() rule {
	return rule{
		Rule: Rule{
			ID:      "invalid-post-renderer",
			Summary: "a post-renderer patch that does not parse",
			Explanation: "The upgrade fails while rendering, and Flux can then report Ready although nothing was applied. A patch is " +
				"either a list of JSON patch operations, with a target, or a partial object with kind and metadata.name.",
			Direct: Deny, Batch: Deny, Severity: Error,
		},
		check: func(in input) []Finding {
			var findings []Finding
			for _, p := range in.release.Patches {
				if in.undecided(p.Text) {
					continue
				}
				if err := checkPatch(p); err != nil {
					findings = append(findings, in.finding(p.Field,
						fmt.Sprintf("%s: %s is not a patch: %v", in.release.ID, field.Path(p.Field), err),
						"write a list of JSON patch operations with a target, or a partial object with kind and metadata.name"))
				}
			}
			return findings
		},
	}
}

// checkPatch finds what kustomize would refuse whatever the chart renders. It
// works on nodes rather than through kustomize, which expands aliases without
// limit, and it passes what it cannot see through.
func checkPatch(p graph.Patch) error {
	text := []byte(strings.TrimSpace(p.Text))
	if len(text) == 0 {
		return errors.New("it is empty")
	}
	var compact bytes.Buffer
	if json.Compact(&compact, text) == nil { // JSON may be indented with tabs, and YAML may not.
		text = bytes.ReplaceAll(compact.Bytes(), []byte(`\/`), []byte("/"))
	}
	err := checkPatchDocuments(text, p.HasTarget)
	// Versions of kustomize differ in whether they trim a patch, which shifts its first line.
	if err != nil && checkPatchDocuments([]byte(p.Text), p.HasTarget) == nil {
		return nil
	}
	return err
}

func checkPatchDocuments(text []byte, hasTarget bool) error {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
		}
		switch root := document.Content[0]; {
		case root.Kind == yaml.SequenceNode:
			return checkOperations(root, hasTarget)
		case root.Kind == yaml.MappingNode:
			if err := checkPartialObject(root); err != nil {
				return err
			}
		case root.Tag != "!!null":
			return errors.New("it is neither a list nor an object")
		}
	}
}

func checkOperations(operations *yaml.Node, hasTarget bool) error {
	for i, operation := range operations.Content {
		op, opaque := member(operation, "op")
		path, _ := member(operation, "path")
		switch {
		case opaque:
		case op == nil:
			return fmt.Errorf("operation %d has no op", i+1)
		case op.Kind == yaml.ScalarNode && !slices.Contains([]string{"add", "remove", "replace", "move", "copy", "test"}, op.Value):
			return fmt.Errorf("operation %d has the unknown op %q", i+1, op.Value)
		case path == nil:
			return fmt.Errorf("operation %d has no path", i+1)
		}
	}
	if !hasTarget && len(operations.Content) > 0 {
		return errors.New("a list of operations needs a target")
	}
	return nil
}

func checkPartialObject(object *yaml.Node) error {
	kind, opaque := member(object, "kind")
	if opaque || len(object.Content) == 0 || kind != nil && strings.HasSuffix(kind.Value, "List") {
		return nil
	}
	if kind == nil {
		return errors.New("it has no kind")
	}
	metadata, _ := member(object, "metadata")
	if name, opaque := member(metadata, "name"); name == nil && !opaque {
		return errors.New("it has no metadata.name, which kustomize wants even with a target")
	}
	return nil
}

// member returns the value of a key, and whether an alias could be hiding one.
func member(object *yaml.Node, key string) (value *yaml.Node, opaque bool) {
	if object == nil || object.Kind != yaml.MappingNode {
		return nil, object != nil && object.Kind == yaml.AliasNode
	}
	for i := 0; i+1 < len(object.Content); i += 2 {
		switch object.Content[i].Value {
		case key:
			value = object.Content[i+1]
		case "<<":
			opaque = true
		}
	}
	return value, opaque
}
