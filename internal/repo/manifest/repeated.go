package manifest

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// reportRepeatedKey reports the first key of an object that kustomize refuses,
// unless the object has added to the known problems already.
func (r *reader) reportRepeatedKey(object *yaml.Node, known int) {
	_, metadata := lookup(object, "metadata")
	// kustomize writes the annotations anew, and does not write out local configuration.
	_, annotations := lookup(metadata, "annotations")
	if local := scalarAt(annotations, "config.kubernetes.io/local-config"); len(r.problems) > known || local != "" && local != "false" {
		return
	}
	if key := repeatedKey(object, annotations); key != nil {
		r.report(nodeError{key, fmt.Sprintf("the key %q appears twice, which kustomize refuses", key.Value)})
	}
}

func repeatedKey(n, except *yaml.Node) *yaml.Node {
	if n == except {
		return nil
	}
	seen := map[string]bool{}
	for i, child := range n.Content {
		if n.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.ScalarNode {
			if seen[child.Value] {
				return child
			}
			seen[child.Value] = true
		} else if key := repeatedKey(child, except); key != nil {
			return key
		}
	}
	return nil
}

// openKeys holds the keys of the mappings that a skimmer is in. If nil, it accepts any key.
type openKeys struct{ list []openKey }

type openKey struct {
	depth int
	name  []byte
}

// leave forgets the keys that lie deeper than depth.
func (k *openKeys) leave(depth int) {
	for k != nil && len(k.list) > 0 && k.list[len(k.list)-1].depth > depth {
		k.list = k.list[:len(k.list)-1]
	}
}

// add reports whether a key, as it is written, is sure to be new in its mapping.
func (k *openKeys) add(depth int, written []byte) bool {
	// The search is linear, so a long mapping is the parser's.
	const most = 256
	if k == nil {
		return true
	}
	k.leave(depth)
	name := bytes.Trim(written, ` "'`)
	for i := len(k.list) - 1; i >= 0 && k.list[i].depth == depth; i-- {
		if bytes.Equal(k.list[i].name, name) {
			return false
		}
	}
	k.list = append(k.list, openKey{depth, name})
	return len(k.list) < most
}
