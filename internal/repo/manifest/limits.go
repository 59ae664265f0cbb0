package manifest

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// The limits on input. docs/check.md states them.
const (
	// MaxFileSize is the size in bytes of the largest file or stream that is read.
	MaxFileSize = 128 << 20
	// maxEntries bounds the parser's tree, which takes about 400 bytes an entry.
	maxEntries   = 2_000_000
	maxDepth     = 200
	maxDocuments = 200_000
	// maxProblems is how many faults of one file are listed.
	maxProblems = 100
	// Aliases may add maxAliasFactor times a document's own size, up to maxAliasBytes.
	maxAliasFactor = 100
	maxAliasBytes  = 16 << 20
)

type limitError string

func (e limitError) Error() string { return string(e) }

// ErrTooLarge is the error for input beyond MaxFileSize.
const ErrTooLarge = limitError("the file is larger than the limit of 128 MiB")

// checkEntries refuses a document before the parser builds its tree.
func checkEntries(text []byte) error {
	if len(text) <= maxEntries {
		return nil
	}
	entries := 0
	for _, separator := range []string{"\n", ",", "[", "{", "- -"} {
		entries += bytes.Count(text, []byte(separator))
	}
	if entries > maxEntries {
		return fmt.Errorf("the document has more than the limit of %d lines and list items: split it with ---", maxEntries)
	}
	return nil
}

// nodeError is a fault at a node of a document that parsed.
type nodeError struct {
	node    *yaml.Node
	message string
}

// extent is what a node comes to with its aliases expanded.
type extent struct{ bytes, depth int }

// gauge measures a document without expanding it, so that whatever walks it
// later, kustomize included, is known to end.
type gauge struct {
	aliasBudget int
	anchors     map[*yaml.Node]extent
}

func checkExtent(root *yaml.Node, size int) *nodeError {
	g := gauge{aliasBudget: min(maxAliasFactor*size, maxAliasBytes)}
	_, err := g.measure(root, 0)
	return err
}

func (g *gauge) measure(n *yaml.Node, depth int) (extent, *nodeError) {
	total := extent{bytes: len(n.Value) + 1}
	if n.Kind == yaml.AliasNode {
		var closed bool
		if total, closed = g.anchors[n.Alias]; !closed {
			return total, &nodeError{n, fmt.Sprintf("the alias *%s is inside its own anchor", n.Value)}
		}
		if g.aliasBudget -= total.bytes; g.aliasBudget < 0 {
			return total, &nodeError{n, fmt.Sprintf(
				"aliases expand the document beyond the limit of %d times its size or %d MiB", maxAliasFactor, maxAliasBytes>>20)}
		}
	}
	if depth+total.depth > maxDepth {
		return total, &nodeError{n, fmt.Sprintf("the document is nested deeper than the limit of %d levels", maxDepth)}
	}
	for _, child := range n.Content {
		e, err := g.measure(child, depth+1)
		if err != nil {
			return total, err
		}
		total = extent{total.bytes + e.bytes, max(total.depth, e.depth+1)}
	}
	if n.Anchor != "" {
		if g.anchors == nil {
			g.anchors = map[*yaml.Node]extent{}
		}
		g.anchors[n] = total
	}
	return total, nil
}
