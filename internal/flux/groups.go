package flux

import (
	"slices"
	"strings"
	"unique"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
)

// How many API groups are kept of those that one object provides and of those that it uses, and how many kinds.
const keptGroups, keptKinds = 256, 256

// groupsOf returns the API groups that an inventory provides and uses, or nil if there are none.
func groupsOf(inventory *helmv2.ResourceInventory) (found *graph.APIs) {
	if inventory == nil {
		return nil
	}
	var provided, used, kinds []string
	cut := false
	add := func(groups *[]string, group string) {
		if len(*groups) < keptGroups && len(group) <= limits.Name && !slices.Contains(*groups, group) {
			*groups = append(*groups, unique.Make(group).Value())
		}
	}
	for _, entry := range inventory.Entries {
		switch _, name, group, kind := splitInventoryID(entry.ID); {
		case definesAPI(group, kind):
			_, group, _ = strings.Cut(name, ".")
			add(&provided, group)
		// Most releases have objects of these, and no CRD can be in them.
		case strings.Contains(group, ".") && group != "rbac.authorization.k8s.io" && group != "networking.k8s.io":
			add(&used, group)
			switch kind += "." + group; {
			case len(kind) > 2*limits.Name, slices.Contains(kinds, kind):
			case len(kinds) == keptKinds:
				cut = true
			default:
				kinds = append(kinds, unique.Make(kind).Value())
			}
		}
	}
	if provided == nil && used == nil {
		return nil
	}
	found = &graph.APIs{Live: true, Kinds: slices.Clone(kinds), Cut: cut}
	for _, group := range provided {
		found.Provides = append(found.Provides, graph.ProvidedAPI{API: graph.API{Group: group}})
	}
	for _, group := range used {
		found.Uses = append(found.Uses, graph.UsedAPI{API: graph.API{Group: group}})
	}
	return found
}
