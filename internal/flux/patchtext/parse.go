package patchtext

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/resource"
	k8syaml "sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/lib/yamlguard"
)

// Parsed is a patch as kustomize reads it: JSON patch operations, partial objects to merge, or neither.
type Parsed struct {
	Operations jsonpatch.Patch
	Objects    []*resource.Resource
	// truncated is true if documents follow the operations.
	truncated bool
}

// Parse reads one patch, within the limits on all of a release's.
func Parse(text string) (Parsed, error) { return newBudget().parse(strings.TrimSpace(text)) }

// parse calls the two parsers of kustomize's PatchTransformer, which itself keeps both their results and their errors private.
func (b *budget) parse(text string) (parsed Parsed, err error) {
	if text == "" {
		return parsed, errors.New("it is empty")
	}
	roots, err := b.weigh(text)
	strict := text[0] == '['
	list := strict || len(roots) > 0 && roots[0] == yaml.SequenceNode
	// Of a list, kustomize reads only the first document, and JSON need not be YAML.
	if yamlguard.Refused(err) || err != nil && !list {
		return parsed, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize crashes on it: %v", cause)
		}
	}()
	var listErr error
	if list {
		parsed.truncated = !strict && (len(roots) > 1 || err != nil)
		if parsed.Operations, listErr = operationsOf(text); listErr == nil && len(parsed.Operations) > 0 {
			return parsed, nil
		}
	}
	objects, err := resource.NewFactory(nil).SliceFromBytes([]byte(text))
	switch {
	case err == nil:
		return Parsed{Objects: objects}, nil
	case list:
		return parsed, listErr
	case len(roots) > 0 && roots[0] == yaml.ScalarNode:
		return parsed, errors.New("it is neither a list nor an object")
	}
	// The rest quotes the object, which may be a Secret.
	cause, _, _ := strings.Cut(err.Error(), " in object ")
	cause, _, _ = strings.Cut(cause, "node contents:")
	return parsed, errors.New(strings.Join(strings.Fields(cause), " "))
}

func operationsOf(text string) (jsonpatch.Patch, error) {
	if text[0] == '[' {
		operations, err := jsonpatch.DecodePatch([]byte(text))
		if err != nil {
			return nil, fmt.Errorf("it starts with [, so kustomize reads it as a list of operations in strict JSON: %w", err)
		}
		return operations, nil
	}
	converted, err := k8syaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, syntaxError(err)
	}
	operations, err := jsonpatch.DecodePatch(converted)
	if err != nil {
		return nil, errors.New("an item of its list is not a map with op and path")
	}
	return operations, nil
}

func syntaxError(err error) error { return errors.New(strings.TrimPrefix(err.Error(), "yaml: ")) }
