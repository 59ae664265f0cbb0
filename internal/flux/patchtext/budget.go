package patchtext

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helmlatch/helmlatch/internal/lib/yamlguard"
)

// These are lower than for files, since a write waits for the verdict.
const (
	maxNodes, maxBytes, maxKeys = 100_000, 2 << 20, 1000
	// nodesOfDocument is the cost of starting a parser.
	nodesOfDocument = 20
)

var errTooLarge = &yamlguard.Error{Message: fmt.Sprintf("a release's patches are parsed up to %d YAML nodes and %d bytes", maxNodes, maxBytes)}

// budget is what has been spent on one release.
type budget struct {
	guard                     yamlguard.Guard
	nodes, bytes, targetBytes int
}

func newBudget() *budget {
	return &budget{guard: yamlguard.Guard{MaxKeys: maxKeys, MaxAliasBytes: maxBytes}}
}

// weigh charges for a patch before kustomize sees it. It returns what Guard.Stream does.
func (b *budget) weigh(text string) ([]yaml.Kind, error) {
	nodes, bytes := b.nodes+yamlguard.Nodes(text)+nodesOfDocument*strings.Count(text, "\n---"), b.bytes+len(text)
	if nodes > maxNodes || bytes > maxBytes {
		return nil, errTooLarge
	}
	b.nodes, b.bytes = nodes, bytes
	roots, err := b.guard.Stream(text)
	if err != nil && !yamlguard.Refused(err) {
		err = syntaxError(err)
	}
	return roots, err
}
