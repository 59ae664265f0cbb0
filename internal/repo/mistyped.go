package repo

import (
	"fmt"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/internal/schema"
	"github.com/helmlatch/helmlatch/policy"
)

// reportMistypedKind keeps a policy with a slip in its type from passing unread. Package schema finds those of Flux's objects.
func (c *Cluster) reportMistypedKind(m *inventory.Object) {
	if field, fix := mistypedPolicy(m.APIVersion, m.Kind); field != "" && !schema.Mistyped(m) {
		c.Problems = append(c.Problems, policy.Finding{
			Rule: policy.BuildFailed, Position: m.Locate(field), Object: named(m.Kind, m.Namespace, m.Name), Message: fmt.Sprintf("%s has no kind %q", m.APIVersion, m.Kind), Fix: fix,
		})
	}
}

// mistypedPolicy returns the field to correct in a type that is not read, if it was meant to be a policy's.
func mistypedPolicy(apiVersion, kind string) (field, fix string) {
	switch {
	case kind == string(flux.KindPolicy):
		return "/apiVersion", "write apiVersion: " + flux.APIVersion(flux.KindPolicy)
	case flux.Reads(apiVersion, string(flux.KindPolicy)):
		return "/kind", string(suggest.Ask(string(flux.KindPolicy)))
	}
	return "", ""
}
