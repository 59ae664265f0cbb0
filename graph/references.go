package graph

import "slices"

// Surroundings is what is known of a whole cluster beyond the objects of its
// Graph. Of loose files, no kind is Listed.
type Surroundings struct {
	// Listed has the kinds that were looked for. Nothing is known about an object of another kind.
	Listed map[Kind]bool
	// Present has the objects of the kinds that are no Object, such as HelmRepositories and ConfigMaps.
	Present map[Ref]bool
	// ByHand has the objects that the cluster's bootstrap creates, whatever applies them later.
	// It need not have the source and the variables of a Kustomization that is so created.
	ByHand map[Ref]bool
	// Unsure has the absent objects that something may create all the same, as an ExternalSecret does a Secret.
	Unsure map[Ref]bool
	// Digests changes with the data of a ConfigMap or Secret that releases take values from. See Release.ValuesDigest.
	Digests map[Ref]string
	// Unapplied gives, for an absent object that something refers to, a file that defines it and that nothing applies.
	Unapplied map[Ref]string
}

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

// Has reports whether an object is in the graph or among its Surroundings.
func (g *Graph) Has(ref Ref) bool {
	s := g.Surroundings()
	return g.Get(ref) != nil || s != nil && (s.Present[ref] || s.ByHand[ref])
}

// SetSurroundings sets what Surroundings returns. Like Put, it changes the graph.
func (g *Graph) SetSurroundings(s *Surroundings) { g.surroundings = s }

// Surroundings returns those of the graph or of the one that it is a fork of, or nil.
func (g *Graph) Surroundings() *Surroundings {
	if parent, ok := g.parent.(*Graph); ok && g.surroundings == nil {
		return parent.Surroundings()
	}
	return g.surroundings
}
