package repo

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/policy"
)

// addUnknowns tells a cluster's inventory which owners may apply more than was read.
func (st *state) addUnknowns(sc *scope, g *graph.Graph) {
	for _, a := range st.applied {
		u := inventory.Unknown{Cause: inventory.Unread, Owner: a.owner()}
		switch {
		// The operator's own objects are not built, and a chart is an unknown of its own.
		case a.target != sc || a.rendering.whole || a.rendering == &st.start.operator.rendering || u.Owner.Kind == graph.KindRelease:
			continue
		case slices.ContainsFunc(a.rendering.problems, policy.Finding.Failed):
			u.Cause = inventory.Failed
		case u.Owner.Kind == graph.KindKustomization && a.by.home.lacks(a.by.spec.SourceRef.Ref()):
			u.Cause = inventory.Sourceless
		}
		sc.AddUnknown(u)
	}
	// Of loose files with no charts, no rule asks what a chart may bring.
	if sc.Listed == nil && !st.charted {
		return
	}
	for _, r := range g.Releases() {
		for _, namespace := range slices.Compact([]string{r.Namespace, cmp.Or(valueAt(sc.json(r.Ref()), "/spec/targetNamespace").Str, r.Namespace)}) {
			sc.AddUnknown(inventory.Unknown{Cause: inventory.Chart, Owner: r.Ref(), Reach: graph.Ref{ID: graph.ID{Namespace: namespace}}})
		}
	}
}

// lacks reports whether an object was looked for, and not found.
func (s *scope) lacks(ref graph.Ref) bool {
	return s.Listed[ref.Kind] && !s.Has(ref) && !graph.Unresolved(ref.String())
}

// explainAbsent adds what the files say about the absent objects that something refers to, once all clusters are read.
func (c *Cluster) explainAbsent(all []*Cluster) {
	absent := map[string][]graph.Ref{}
	for o := range c.Graph.All() {
		for e := range o.Common().Edges() {
			if c.Inventory.Listed[e.Kind] && !c.Inventory.Has(e.Ref) && !slices.Contains(absent[e.Name], e.Ref) {
				absent[e.Name] = append(absent[e.Name], e.Ref)
			}
		}
	}
	for _, n := range c.Graph.Namespaces {
		if len(n.Creators) == 0 {
			absent[n.Name] = append(absent[n.Name], named("Namespace", "", n.Name))
		}
	}
	if len(absent) == 0 {
		return
	}
	c.Inventory.Unapplied = map[graph.Ref]string{}
	for _, stray := range c.strays.find(c.strays.mayDefine(absent)) {
		if slices.ContainsFunc(all, func(other *Cluster) bool { return other.Visited.Files[stray.disk] }) {
			continue
		}
		for _, ref := range absent[stray.Name] {
			if ref.Kind != stray.Kind || cmp.Or(stray.Namespace, ref.Namespace) != ref.Namespace || c.Inventory.Unapplied[ref] != "" {
				continue
			}
			if c.Inventory.Unapplied[ref] = stray.file; stray.onPurpose {
				c.Inventory.AddUnknown(inventory.Unknown{Cause: inventory.ByHand, Reach: ref})
			}
		}
	}
	addOperators(c.Inventory, absent)
}

// addOperators finds what may ask for an absent ConfigMap or Secret: a custom resource
// that has its name in any field, or a namesake with another tool's annotation.
func addOperators(c *inventory.Cluster, absent map[string][]graph.Ref) {
	sought := map[string][]graph.Ref{}
	for name, refs := range absent {
		if refs = slices.DeleteFunc(slices.Clone(refs), func(ref graph.Ref) bool { return !isSetting(ref.Kind) }); len(refs) > 0 {
			sought[name] = refs
		}
	}
	asks := func(o *inventory.Object, name string) {
		for _, ref := range sought[name] {
			c.AddUnknown(inventory.Unknown{Cause: inventory.Operator, Owner: o.Ref(), Reach: ref})
		}
		delete(sought, name)
	}
	for _, o := range c.All() {
		switch {
		case len(sought) == 0:
			return
		case isSetting(o.Ref().Kind) && sought[o.Name] != nil:
			for key := range valueAt(o.Whole(), "/metadata/annotations").ForEach {
				if !strings.Contains(key.Str, "fluxcd.io/") {
					asks(o, o.Name)
				}
			}
		case o.JSON == nil && !apis.IsBuiltin(o.Group()):
			eachScalar(gjson.ParseBytes(o.Whole()), "", func(_ string, value gjson.Result) { asks(o, value.Str) })
		}
	}
}
