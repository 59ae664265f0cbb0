package patchtext

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helmlatch/helmlatch/internal/flux/limits"
)

// Parsing takes some hundred bytes for each node, and little for text.
const (
	mostNodes, mostBytes, mostDepth = 100_000, 2 << 20, 100
	// nodesOfDocument is the cost of starting a parser.
	nodesOfDocument = 20
)

var errTooCostly = fmt.Errorf("a release's patches are parsed up to %d YAML nodes, %d bytes and %d levels", mostNodes, mostBytes, mostDepth)

// budget is what has been spent on one release.
type budget struct {
	// text is what was written, and tree what kustomize makes of it.
	text, tree  cost
	targetBytes int
}

type cost struct{ nodes, bytes int }

func (c cost) plus(nodes, bytes int) cost { return cost{c.nodes + nodes, c.bytes + bytes} }

func (c cost) exceeds(times int) bool { return c.nodes > times*mostNodes || c.bytes > times*mostBytes }

// weigh charges for a patch before kustomize sees it, since kustomize expands aliases without limit.
// It returns the kinds of the documents that are not empty, up to the first that is not YAML.
func (b *budget) weigh(text string) (roots []yaml.Kind, err error) {
	spent := b.text.plus(limits.Nodes(text)+nodesOfDocument*strings.Count(text, "\n---"), len(text))
	if spent.exceeds(1) {
		return nil, errTooCostly
	}
	b.text = spent
	// kustomize splits at these lines whatever they are within, and reads one document from each part.
	for text != "" {
		end := len(text)
		if i := strings.Index(text, "\n---"); i >= 0 {
			end = i + 1
		}
		var document yaml.Node
		err := yaml.NewDecoder(strings.NewReader(text[:end])).Decode(&document)
		if text = text[end:]; errors.Is(err, io.EOF) {
			continue
		} else if err != nil {
			return roots, syntaxError(err)
		}
		root := document.Content[0]
		if !b.charge(root, 0, 1) {
			return roots, errTooCostly
		}
		if root.Tag != "!!null" {
			roots = append(roots, root.Kind)
		}
	}
	return roots, nil
}

// charge pays for a node that kustomize reads that many times, and reports whether there was enough.
func (b *budget) charge(node *yaml.Node, depth, times int) bool {
	// A colon in the text is two nodes, a key and a value.
	if b.tree = b.tree.plus(times, times*len(node.Value)); b.tree.exceeds(2) || depth > mostDepth {
		return false
	}
	if node.Kind == yaml.AliasNode {
		return b.charge(node.Alias, depth+1, times)
	}
	if node.Kind != yaml.MappingNode {
		for _, item := range node.Content {
			if !b.charge(item, depth+1, times) {
				return false
			}
		}
		return true
	}
	seen, keyBytes := map[string]int{}, 0
	for i := 0; i+1 < len(node.Content); i += 2 {
		key, value, valueTimes := node.Content[i], node.Content[i+1], times
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Value == "items" { // Those of a List are written out and parsed again.
			valueTimes++
		}
		before := b.tree.nodes
		if !b.charge(key, depth+1, times) || !b.charge(value, depth+1, valueTimes) {
			return false
		}
		// The decoder compares each key with all before it, and writes an error for each pair that is equal.
		extra := keyBytes/1024 + seen[key.Value]*(1+len(key.Value)/16)
		if merged := b.tree.nodes - before; key.Value == "<<" {
			extra += merged * merged / 256
			keyBytes += 16 * merged
		}
		seen[key.Value]++
		keyBytes += 32 + len(key.Value)
		b.tree.nodes += times * extra
	}
	return !b.tree.exceeds(2)
}
