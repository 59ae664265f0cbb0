package yamlfile

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/yamlguard"
)

// The limits on input. docs/limits.md states them.
const (
	// MaxFileSize is the size in bytes of the largest file or stream that is read.
	MaxFileSize      = 128 << 20
	maxDocumentNodes = 3_000_000
	maxFileNodes     = 6_000_000
	maxDocuments     = 200_000
	// maxProblems is how many faults of one file are listed.
	maxProblems = 100
)

// ErrTooLarge is the error for input beyond MaxFileSize.
var ErrTooLarge = errors.New("the file is larger than the limit of 128 MiB")

var errAliases = errors.New("aliases expand the file beyond the limit of 128 MiB")

func tooLarge(at graph.Position, err error) graph.Finding {
	return graph.Finding{Rule: graph.BuildFailed, Position: at, Message: err.Error(), Fix: yamlguard.SplitFix}
}

// Size is how much a file holds.
type Size struct {
	// Objects counts the documents, and the items of a List in its place. Bytes includes what aliases add.
	Objects, Bytes int
}

// Measure returns a file's size, and the limits that it breaks. It is for what kustomize,
// which has no limits, is about to parse. Invalid YAML is left for kustomize to report.
func Measure(name string, data []byte) (size Size, problems []graph.Finding) {
	sources, err := sourcesOf(name, data, yamlguard.MaxNodes)
	if err != nil {
		return size, []graph.Finding{{Rule: graph.BuildFailed, Position: graph.Position{File: name}, Message: err.Error()}}
	}
	var r reader
	guard := yamlguard.Guard{MaxKeys: yamlguard.MaxKeys}
	for _, r.source = range sources {
		root, _ := parse(r.source.Text)
		if root == nil {
			continue
		}
		if !r.passes(&guard, root) {
			break
		}
		size.Objects += countObjects(root)
	}
	size.Bytes = len(data) + guard.AliasBytes()
	return size, r.problems
}

func countObjects(n *yaml.Node) (objects int) {
	if n = Resolve(n); n.Tag == "!!null" {
		return 0
	}
	_, items := lookup(n, "items")
	if items == nil || !strings.HasSuffix(scalarAt(n, "kind"), "List") {
		return 1
	}
	for _, item := range Resolve(items).Content {
		objects += countObjects(item)
	}
	return objects
}

// passes reports the limit that a document breaks, if any.
func (r *reader) passes(guard *yamlguard.Guard, root *yaml.Node) bool {
	err := guard.Document(root, len(r.source.Text))
	if err != nil {
		r.report(nodeError{&yaml.Node{Line: err.Line, Column: err.Column}, err.Message, err.Fix})
	}
	return err == nil
}

// sourcesOf cuts a file into documents, unless the file as a whole is beyond a limit.
func sourcesOf(name string, data []byte, maxNodes int) ([]*Source, error) {
	if len(data) > MaxFileSize {
		return nil, ErrTooLarge
	}
	text := Text(data)
	if err := yamlguard.CheckSize("file", text, maxNodes); err != nil {
		return nil, err
	}
	sources := split(name, text)
	if len(sources) > maxDocuments {
		return nil, fmt.Errorf("the file has more than the limit of %d documents", maxDocuments)
	}
	return sources, nil
}

// nodeError is a fault at a node of a document that parsed.
type nodeError struct {
	node         *yaml.Node
	message, fix string
}
