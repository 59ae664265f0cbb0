package yamlfile

import "go.yaml.in/yaml/v3"

// Resolve follows an alias.
func Resolve(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// entry is a key of a mapping with its value.
type entry struct {
	key, value *yaml.Node
	merged     bool
}

// entries lists a mapping with its merge keys expanded, so that of two entries
// with one key the later one wins. As in kustomize, a mapping's own keys
// override merged ones wherever the merge key stands.
func entries(n *yaml.Node) []entry {
	list := make([]entry, 0, len(n.Content)/2)
	for i := 0; i < len(n.Content); i += 2 {
		mappings := mergedBy(n.Content[i], n.Content[i+1])
		for j := len(mappings) - 1; j >= 0; j-- {
			for _, e := range entries(Resolve(mappings[j])) {
				list = append(list, entry{e.key, e.value, true})
			}
		}
	}
	for i := 0; i < len(n.Content); i += 2 {
		if mergedBy(n.Content[i], n.Content[i+1]) == nil {
			list = append(list, entry{key: n.Content[i], value: n.Content[i+1]})
		}
	}
	return list
}

// mergedBy returns the mappings that a well-formed merge key brings in.
func mergedBy(key, value *yaml.Node) []*yaml.Node {
	if key.Tag != "!!merge" {
		return nil
	}
	mappings := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		mappings = append([]*yaml.Node{}, value.Content...)
	}
	for _, m := range mappings {
		if Resolve(m).Kind != yaml.MappingNode {
			return nil
		}
	}
	return mappings
}

// lookup returns the entry that wins for name, or nils if n is no mapping or lacks it.
func lookup(n *yaml.Node, name string) (key, value *yaml.Node) {
	if n == nil || Resolve(n).Kind != yaml.MappingNode {
		return nil, nil
	}
	content := Resolve(n).Content
	for i := len(content) - 2; i >= 0; i -= 2 {
		if Resolve(content[i]).Value == name {
			return content[i], content[i+1]
		}
	}
	for i := len(content) - 2; i >= 0; i -= 2 {
		for _, m := range mergedBy(content[i], content[i+1]) {
			if key, value = lookup(m, name); key != nil {
				return key, value
			}
		}
	}
	return nil, nil
}

func scalarAt(n *yaml.Node, name string) string {
	_, value := lookup(n, name)
	if value == nil {
		return ""
	}
	if value = Resolve(value); value.Kind != yaml.ScalarNode || value.Tag == "!!null" {
		return ""
	}
	return value.Value
}

// Walk visits a node and all within it. It follows no alias.
func Walk(n *yaml.Node, visit func(*yaml.Node)) {
	visit(n)
	for _, child := range n.Content {
		Walk(child, visit)
	}
}
