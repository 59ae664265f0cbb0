package graph

import "slices"

// BootstrapNeeds returns what the Kustomizations that apply themselves wait for, directly or
// not, before they apply anything. If they apply that too, it must first come from elsewhere.
func (g *Graph) BootstrapNeeds() (needs []Ref) {
	var queue []*Kustomization
	for _, k := range g.Kustomizations() {
		if slices.Contains(k.Applies, k.Ref()) {
			queue = append(queue, k)
		}
	}
	seen := map[Ref]bool{}
	add := func(ref Ref) {
		if !seen[ref] {
			seen[ref], needs = true, append(needs, ref)
			if k, ok := g.Get(ref).(*Kustomization); ok {
				queue = append(queue, k)
			}
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for r := range queue[0].Edges() {
			if r.Reason != HealthCheck {
				add(r.Ref)
			}
		}
	}
	return needs
}

// SetByHand sets what ByHand returns. Like Put, it changes the graph.
func (g *Graph) SetByHand(refs map[Ref]bool) { g.byHand = refs }

// ByHand returns the objects that the cluster's bootstrap creates, whatever applies them later.
// It need not have the source and the variables of a Kustomization that is so created.
func (g *Graph) ByHand() map[Ref]bool {
	if parent, ok := g.parent.(*Graph); ok && g.byHand == nil {
		return parent.ByHand()
	}
	return g.byHand
}
