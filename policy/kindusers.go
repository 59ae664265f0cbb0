package policy

import (
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
)

// kindUsers finds the stored objects whose inventories list a kind.
type kindUsers struct {
	// byGroup has the users of each kind of each API group.
	byGroup map[string]map[string][]graph.Object
	// cut has those whose inventories were not kept whole, and so may list any.
	cut []graph.Object
}

func kindUsersOf(g *graph.Graph) *kindUsers {
	users := &kindUsers{byGroup: map[string]map[string][]graph.Object{}}
	for o := range g.All() {
		apis := o.Common().APIs
		if apis == nil {
			continue
		}
		if apis.Cut {
			users.cut = append(users.cut, o)
		}
		for _, qualified := range apis.Kinds {
			kind, group, _ := strings.Cut(qualified, ".")
			if users.byGroup[group] == nil {
				users.byGroup[group] = map[string][]graph.Object{}
			}
			users.byGroup[group][kind] = append(users.byGroup[group][kind], o)
		}
	}
	return users
}

// of returns the users of a kind or, with "", of any kind of the group. One may come several times.
func (k *kindUsers) of(group, kind string) []graph.Object {
	found := slices.Clone(k.cut)
	for used, users := range k.byGroup[group] {
		if kind == "" || kind == used {
			found = append(found, users...)
		}
	}
	return found
}
