package waits

import (
	"maps"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// A definition is a CRD or a namespace. One object that lacks its definition fails the dry
// run of its Kustomization, or the install of its release, and so holds up all the others.

// KindAPI is the kind of what is waited for while an API is absent. Its name is Kind.group.
const KindAPI graph.Kind = "CustomResourceDefinition of"

// definer is an object that applies a definition. Whichever comes first will do.
type definer struct {
	graph.Ref
	// early is true if it does so even while it lacks definitions itself, as
	// with the first stage of Flux's apply, a chart's crds/, and createNamespace.
	early bool
}

func (e edge) isForDefinition() bool {
	return e.reason == graph.UsesAPI || e.reason == graph.UsesNamespace
}

func (w *Waits) needsDefinition(n int32) bool {
	return slices.ContainsFunc(w.nodes[n].edges, edge.isForDefinition)
}

// definitions has what applies each definition that is waited for, by its node.
type definitions struct {
	*Waits
	definers map[int32][]definer
}

func (w *Waits) addDefinitions(g *graph.Graph, objects []graph.Object) {
	d := definitions{Waits: w, definers: map[int32][]definer{}}
	d.awaitAPIs(g, objects)
	d.awaitNamespaces(g)
	started := map[graph.Ref]int32{}
	for _, n := range slices.Sorted(maps.Keys(d.definers)) {
		for _, by := range d.definers[n] {
			to := w.of(by.Ref).stored + 1
			if by.early && w.needsDefinition(to) {
				if started[by.Ref] == 0 {
					started[by.Ref] = w.startOf(by.Ref)
				}
				to = started[by.Ref]
			}
			w.add(n, edge{to: to, reason: graph.AppliedBy})
		}
	}
}

// startOf adds a node with the waits that an object has before it tries to apply anything. Few objects need one.
func (w *Waits) startOf(ref graph.Ref) int32 {
	o, index := w.of(ref), int32(len(w.objects))
	start := waiter{ref: ref, stored: int32(len(w.nodes)), ready: int32(len(w.nodes) + 2), suspended: o.suspended}
	edges := slices.DeleteFunc(slices.Clone(w.nodes[o.stored+1].edges), edge.isForDefinition)
	w.objects, w.nodes = append(w.objects, start), append(w.nodes, node{object: index}, node{index, edges}, node{object: index})
	return start.stored + 1
}

// await makes the last step of user wait, since it is not known which has the object.
func (d *definitions) await(user, definition graph.Ref, reason graph.Reason, definers []definer) {
	e := edge{to: d.of(definition).stored, reason: reason}
	if user.Kind == graph.KindKustomization {
		e.field = "/spec/path"
	}
	for _, by := range definers {
		if !slices.Contains(d.definers[e.to], by) {
			d.definers[e.to] = append(d.definers[e.to], by)
		}
	}
	d.add(d.of(user).ready-1, e)
}

func (d *definitions) awaitAPIs(g *graph.Graph, objects []graph.Object) {
	providers := ProvidersOf(g)
	for _, o := range objects {
		apis := o.Common().APIs
		if apis == nil || apis.Live {
			continue
		}
		seen := map[graph.API]bool{}
		for _, use := range apis.Uses {
			if use.Preinstalled || use.Guarded || seen[use.API] {
				continue
			}
			seen[use.API] = true
			if len(providers.Awaited(o.Ref(), apis.Cluster, use)) == 0 {
				continue
			}
			var definers []definer
			for _, p := range providers.OfKind(apis.Cluster, use.API) {
				// Flux applies an APIService with the other objects.
				if p.Serves(use.API) {
					definers = append(definers, definer{p.By, !p.Templated && p.Kind != ""})
				}
			}
			name := use.Kind + "." + use.Group
			if apis.Cluster != "" {
				name += " behind " + apis.Cluster
			}
			d.await(o.Ref(), graph.Ref{Kind: KindAPI, ID: graph.ID{Name: name}}, graph.UsesAPI, definers)
		}
	}
}

func (d *definitions) awaitNamespaces(g *graph.Graph) {
	for _, n := range g.Namespaces {
		if len(n.Creators) == 0 || slices.ContainsFunc(n.Creators, func(by graph.Ref) bool { return g.Get(by) == nil }) {
			continue
		}
		var definers []definer
		settled := map[graph.Ref]bool{}
		for _, by := range n.Creators {
			definers, settled[by] = append(definers, definer{by, true}), true
		}
		for _, use := range n.Uses {
			// What is in the namespace itself has it by the time that it runs.
			if !settled[use.Waiter] && use.Waiter.Namespace != n.Name && g.Get(use.Waiter) != nil {
				d.await(use.Waiter, graph.Ref{Kind: "Namespace", ID: graph.ID{Name: n.Name}}, graph.UsesNamespace, definers)
				settled[use.Waiter], definers = true, nil
			}
		}
	}
}
