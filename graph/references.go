package graph

import "slices"

// Reason says why one object waits for another.
type Reason uint8

// The reasons. The zero Reason leads from one stage of an object to an earlier one.
const (
	// AppliedBy is an object's wait for the Kustomization, ResourceSet or release that creates it.
	AppliedBy Reason = iota + 1
	// DependsOn is an entry of dependsOn that waits for Ready, and NeedsStored one that does not.
	DependsOn
	NeedsStored
	// WaitsForApplied is a wait for an object that the waiting one applies.
	WaitsForApplied
	HealthCheck
	// EarlierStep is a ResourceSet's wait for an object of the step before.
	EarlierStep
	TakesChart
	TakesFiles
	TakesValues
	TakesVariables
	// UsesAPI is a wait for a CustomResourceDefinition, or for what else provides an API.
	UsesAPI
)

// Reference names an object without which another cannot go on. An optional reference is none.
type Reference struct {
	Ref
	Reason Reason
	// Field is a JSON pointer to the reference.
	Field string
}

// ResourceSet is a ResourceSet of the Flux Operator.
type ResourceSet struct {
	ID
	// References has the entries of its dependsOn, which may name any kind.
	References []Reference
	// Steps lists what it applies. Each step waits until the objects of the one
	// before are Ready. Without spec.steps there is one.
	Steps [][]Ref
	// APIs is nil while they are not known.
	APIs *APIs
	// Wait is true when it is Ready only once its last step is.
	Wait      bool
	Suspended bool
	// Omitted names what a stored ResourceSet has more of than is kept.
	Omitted []string
}

// Ref implements Object.
func (s *ResourceSet) Ref() Ref { return Ref{KindResourceSet, s.ID} }

// ResourceSets returns every ResourceSet, sorted by ID.
func (g *Graph) ResourceSets() []*ResourceSet { return list[*ResourceSet](g) }

// ReferencesOf returns an object's References, and a release's ChartRef as one.
func ReferencesOf(o Object) []Reference {
	switch o := o.(type) {
	case *Release:
		if o.ChartRef != nil {
			return append([]Reference{{*o.ChartRef, TakesChart, "/spec/chartRef"}}, o.References...)
		}
		return o.References
	case *Kustomization:
		return o.References
	case *ResourceSet:
		return o.References
	case *Source:
		return o.References
	}
	return nil
}

// Source returns the source of the Kustomization's files, or the zero Ref.
func (k *Kustomization) Source() Ref {
	for _, r := range k.References {
		if r.Reason == TakesFiles {
			return r.Ref
		}
	}
	return Ref{}
}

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
		for _, d := range queue[0].Dependencies {
			add(Ref{KindKustomization, d.ID})
		}
		for _, r := range queue[0].References {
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
