package yamlguard

import (
	"cmp"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	maxDepth = 200
	// kustomize writes out the items of a List and parses them again, at each level.
	maxListDepth = 3
	// A decoder writes an error for each pair of equal keys in a mapping.
	maxSameKeys, maxRepeats = 20, 1000
	// Aliases may add maxAliasFactor times a document's own size, and maxAliasBytes to all documents of a Guard.
	maxAliasFactor, maxAliasBytes = 100, 16 << 20
	// nodeBytes is what a node counts for beside its text.
	nodeBytes = 32
)

// Guard checks the documents of one input. The zero Guard takes mappings of any width.
type Guard struct {
	// MaxKeys bounds the keys of a mapping, with those that it merges.
	MaxKeys int
	// MaxAliasBytes replaces the usual limit on what aliases add.
	MaxAliasBytes int

	aliasBytes int
}

// Document measures a parsed document of size bytes without expanding it, so that whatever walks it later is known to end.
func (g *Guard) Document(root *yaml.Node, size int) *Error {
	m := measurer{Guard: g, aliasLimit: min(g.aliasBytes+maxAliasFactor*size, g.maxAliasBytes())}
	e, err := m.measure(root, 0)
	if err == nil && e.lists > maxListDepth {
		return errorAt(root, "put all objects in one List", "Lists are nested deeper than the limit of %d levels", maxListDepth)
	}
	return err
}

// AliasBytes returns what aliases have added to the documents so far.
func (g *Guard) AliasBytes() int { return g.aliasBytes }

func (g *Guard) maxAliasBytes() int { return cmp.Or(g.MaxAliasBytes, maxAliasBytes) }

func errorAt(n *yaml.Node, fix, format string, args ...any) *Error {
	return &Error{n.Line, n.Column, fmt.Sprintf(format, args...), fix}
}

// extent is what a node comes to with its aliases expanded.
type extent struct {
	bytes, depth, repeats int
	// keys is what a merge of the node brings in, and lists is how deep its items are nested.
	keys, lists int
}

type measurer struct {
	*Guard
	aliasLimit int
	anchors    map[*yaml.Node]extent
	// sorted is reused for the keys of each mapping.
	sorted []*yaml.Node
}

func (m *measurer) measure(n *yaml.Node, depth int) (extent, *Error) {
	total := extent{bytes: len(n.Value) + nodeBytes}
	if n.Kind == yaml.AliasNode {
		var closed bool
		if total, closed = m.anchors[n.Alias]; !closed {
			return total, errorAt(n, "write the value out in place of the alias", "the alias *%s is inside its own anchor", n.Value)
		}
		if m.aliasBytes += total.bytes; m.aliasBytes > m.aliasLimit {
			return total, errorAt(n, "use fewer aliases, above all within other anchors",
				"aliases expand the document beyond the limit of %d times its size or %d MiB", maxAliasFactor, m.maxAliasBytes()>>20)
		}
	}
	if depth+total.depth > maxDepth {
		return total, errorAt(n, "flatten it", "the document is nested deeper than the limit of %d levels", maxDepth)
	}
	for i, child := range n.Content {
		e, err := m.measure(child, depth+1)
		if err != nil {
			return total, err
		}
		total.bytes, total.depth, total.repeats = total.bytes+e.bytes, max(total.depth, e.depth+1), total.repeats+e.repeats
		switch {
		case n.Kind != yaml.MappingNode, i%2 == 1 && textOf(n.Content[i-1]) == "<<":
			total.keys, total.lists = total.keys+e.keys, max(total.lists, e.lists)
		case i%2 == 0:
			total.keys++
		case textOf(n.Content[i-1]) == "items":
			total.lists = max(total.lists, e.lists+1)
		}
	}
	if n.Kind == yaml.MappingNode {
		if err := m.checkKeys(n, &total); err != nil {
			return total, err
		}
	}
	if total.repeats > maxRepeats {
		return total, errorAt(n, repeatFix, "the document has more than the limit of %d repeated keys", maxRepeats)
	}
	if n.Anchor != "" {
		if m.anchors == nil {
			m.anchors = map[*yaml.Node]extent{}
		}
		m.anchors[n] = total
	}
	return total, nil
}

const repeatFix = "write each key once, and start each object with a line of ---"

// checkKeys adds the repeated keys of a mapping to its extent.
func (m *measurer) checkKeys(n *yaml.Node, total *extent) *Error {
	if m.MaxKeys > 0 && total.keys > m.MaxKeys {
		return errorAt(n, SplitFix, "the mapping has more than the limit of %d keys", m.MaxKeys)
	}
	m.sorted = m.sorted[:0]
	for pair := range slices.Chunk(n.Content, 2) {
		m.sorted = append(m.sorted, pair[0])
	}
	slices.SortFunc(m.sorted, func(a, b *yaml.Node) int { return cmp.Or(cmp.Compare(textOf(a), textOf(b)), a.Line-b.Line) })
	first := 0
	for i := 1; i < len(m.sorted); i++ {
		if textOf(m.sorted[i]) != textOf(m.sorted[first]) {
			first = i
		} else if total.repeats++; i-first == maxSameKeys {
			return errorAt(m.sorted[first+1], repeatFix, "the key appears more than the limit of %d times in its mapping", maxSameKeys)
		}
	}
	return nil
}

func textOf(key *yaml.Node) string { return cmp.Or(key.Alias, key).Value }
