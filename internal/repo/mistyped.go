package repo

import (
	"fmt"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/policy"
)

// reportMistypedKind keeps an object with a slip in its type from passing unread.
func (c *Cluster) reportMistypedKind(m *inventory.Object) {
	if field, fix := mistyped(m.APIVersion, m.Kind); field != "" {
		c.Problems = append(c.Problems, policy.Finding{
			Rule: policy.BuildFailed, Position: m.Locate(field), Object: named(m.Kind, m.Namespace, m.Name), Message: fmt.Sprintf("%s has no kind %q", m.APIVersion, m.Kind), Fix: fix,
		})
	}
}

// mistyped returns the field to correct in a type that is not read, if it was meant to be.
func mistyped(apiVersion, kind string) (field, fix string) {
	if flux.APIOf(graph.Kind(kind)).Decoded && graph.Kind(kind) != flux.KindNamespace {
		return "/apiVersion", "write apiVersion: " + flux.APIVersion(graph.Kind(kind))
	}
	// A kind that is not read can be near one that is: GitRepository is two edits from OCIRepository.
	group, _, _ := strings.Cut(apiVersion, "/")
	kinds := flux.KindsIn(group)
	meant := suggest.Nearest(kind, kinds)
	if len(kinds) == 1 {
		meant = kinds[0]
	}
	if flux.Reads(apiVersion, meant) && group != "" {
		return "/kind", string(suggest.Ask(meant))
	}
	return "", ""
}
