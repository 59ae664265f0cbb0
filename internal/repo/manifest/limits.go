package manifest

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helmlatch/helmlatch/internal/flux/limits"
)

// The limits on input. docs/check.md states them.
const (
	// MaxFileSize is the size in bytes of the largest file or stream that is read.
	MaxFileSize = 128 << 20
	// The parser's tree takes up to 400 bytes for each node that limits.Nodes counts.
	maxDocumentNodes = 3_000_000
	maxFileNodes     = 6_000_000
	// kustomize keeps several copies of the trees of a whole file.
	maxKustomizeNodes = 2_000_000
	// kustomize compares each key of a mapping with every other.
	maxKustomizeKeys = 20_000
	// Writing YAML takes about five times the memory of parsing it.
	maxRewriteNodes = 500_000
	maxDepth        = 200
	maxDocuments    = 200_000
	// maxProblems is how many faults of one file are listed.
	maxProblems = 100
	// Aliases may add maxAliasFactor times a document's own size, up to maxAliasBytes.
	maxAliasFactor = 100
	maxAliasBytes  = 16 << 20
)

// ErrTooLarge is the error for input beyond MaxFileSize.
var ErrTooLarge = errors.New("the file is larger than the limit of 128 MiB")

const splitFix = "split it into smaller ones"

func tooLarge(at Position, err error) Problem {
	return Problem{Position: at, Message: err.Error(), Fix: splitFix}
}

// WithinLimits returns the limits that a file breaks. It is for what kustomize,
// which has no limits, is about to parse. Invalid YAML is left for kustomize to report.
func WithinLimits(name string, data []byte) []Problem {
	_, problems := Measure(name, data)
	return problems
}

// Measure is WithinLimits that also counts the documents, and the items of a List in its place.
func Measure(name string, data []byte) (objects int, problems []Problem) {
	sources, err := sourcesOf(name, data, maxKustomizeNodes)
	if err != nil {
		return 0, []Problem{{Position: Position{File: name}, Message: err.Error()}}
	}
	var r reader
	for _, r.source = range sources {
		root, _ := parse(r.source.text)
		if root == nil {
			continue
		}
		if err := cmp.Or(checkExtent(root, len(r.source.text)), checkKeys(root)); err != nil {
			r.report(*err)
			break
		}
		objects += countObjects(root)
	}
	return objects, r.problems
}

func countObjects(n *yaml.Node) (objects int) {
	if n = resolve(n); n.Tag == "!!null" {
		return 0
	}
	_, items := lookup(n, "items")
	if items == nil || !strings.HasSuffix(scalarAt(n, "kind"), "List") {
		return 1
	}
	for _, item := range resolve(items).Content {
		objects += countObjects(item)
	}
	return objects
}

func checkKeys(root *yaml.Node) (err *nodeError) {
	walk(root, func(n *yaml.Node) {
		if n.Kind == yaml.MappingNode && len(n.Content) > 2*maxKustomizeKeys {
			err = &nodeError{n, fmt.Sprintf("the mapping has more than the limit of %d keys", maxKustomizeKeys), splitFix}
		}
	})
	return err
}

// sourcesOf cuts a file into documents, unless the file as a whole is beyond a limit.
func sourcesOf(name string, data []byte, maxNodes int) ([]*source, error) {
	if len(data) > MaxFileSize {
		return nil, ErrTooLarge
	}
	text := Text(data)
	if err := checkNodes("file", text, maxNodes); err != nil {
		return nil, err
	}
	sources := split(name, text)
	if len(sources) > maxDocuments {
		return nil, fmt.Errorf("the file has more than the limit of %d documents", maxDocuments)
	}
	return sources, nil
}

// checkNodes refuses a file or a document before the parser builds its tree.
func checkNodes(what string, text []byte, limit int) error {
	if len(text) > limit && max(limits.Nodes(text), bytes.Count(text, []byte("\n"))) > limit {
		return fmt.Errorf("the %s has more than the limit of %d YAML nodes or lines", what, limit)
	}
	return nil
}

// nodeError is a fault at a node of a document that parsed.
type nodeError struct {
	node         *yaml.Node
	message, fix string
}

// extent is what a node comes to with its aliases expanded.
type extent struct{ bytes, depth int }

// measurer measures a document without expanding it, so that whatever walks it
// later, kustomize included, is known to end.
type measurer struct {
	aliasBudget int
	anchors     map[*yaml.Node]extent
}

func checkExtent(root *yaml.Node, size int) *nodeError {
	m := measurer{aliasBudget: min(maxAliasFactor*size, maxAliasBytes)}
	_, err := m.measure(root, 0)
	return err
}

func (m *measurer) measure(n *yaml.Node, depth int) (extent, *nodeError) {
	total := extent{bytes: len(n.Value) + 1}
	if n.Kind == yaml.AliasNode {
		var closed bool
		if total, closed = m.anchors[n.Alias]; !closed {
			return total, &nodeError{n, fmt.Sprintf("the alias *%s is inside its own anchor", n.Value), "write the value out in place of the alias"}
		}
		if m.aliasBudget -= total.bytes; m.aliasBudget < 0 {
			return total, &nodeError{n, fmt.Sprintf(
				"aliases expand the document beyond the limit of %d times its size or %d MiB", maxAliasFactor, maxAliasBytes>>20),
				"use fewer aliases, above all within other anchors"}
		}
	}
	if depth+total.depth > maxDepth {
		return total, &nodeError{n, fmt.Sprintf("the document is nested deeper than the limit of %d levels", maxDepth), "flatten it"}
	}
	for _, child := range n.Content {
		e, err := m.measure(child, depth+1)
		if err != nil {
			return total, err
		}
		total = extent{total.bytes + e.bytes, max(total.depth, e.depth+1)}
	}
	if n.Anchor != "" {
		if m.anchors == nil {
			m.anchors = map[*yaml.Node]extent{}
		}
		m.anchors[n] = total
	}
	return total, nil
}
