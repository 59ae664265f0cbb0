package repo

import (
	"maps"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
)

// namespaces gathers what creates and what needs each namespace of a cluster.
type namespaces map[string]*graph.Namespace

func (all namespaces) named(name string) *graph.Namespace {
	if all[name] == nil {
		all[name] = &graph.Namespace{Name: name}
	}
	return all[name]
}

func (all namespaces) create(name string, by graph.Ref) {
	if n := all.named(name); !slices.Contains(n.Creators, by) {
		n.Creators = append(n.Creators, by)
	}
}

func (all namespaces) use(name string, object graph.Ref, field string, waiter graph.Ref) {
	if name != "" && !graph.Unresolved(name) {
		n := all.named(name)
		n.Uses = append(n.Uses, graph.NamespaceUse{Place: graph.Place{Object: object, Field: field}, Waiter: waiter})
	}
}

// namespacesOf returns the namespaces of a whole cluster, but for those that it has before Flux applies anything.
func namespacesOf(c *inventory.Cluster, g *graph.Graph) (sorted []graph.Namespace) {
	all, isNamespaced := namespaces{}, scopesOf(c)
	fromStart := []string{"default", "kube-system", "kube-public", "kube-node-lease"}
	for _, o := range c.All() {
		switch ref := o.Ref(); {
		case o.Is(flux.KindNamespace) && o.Unmanaged:
			fromStart = append(fromStart, o.Name)
		case o.Is(flux.KindNamespace):
			all.create(o.Name, o.Owner)
		case o.Unmanaged, g.ByHand[ref] && strings.Contains(o.APIVersion, "fluxcd.") && ref.Kind != graph.KindRelease:
			fromStart = append(fromStart, o.Namespace)
		// A hook may never run.
		case o.Namespace == "" || o.Hook != nil:
		default:
			object, field := ref, "/metadata/namespace"
			if o.Owner.Kind == graph.KindRelease && o.JSON == nil {
				object, field = o.Owner, "/metadata/name"
			}
			switch isNamespaced(o) {
			case inventory.Yes:
				all.use(o.Namespace, object, field, o.Owner)
			case inventory.Maybe:
				all.use(o.Namespace, object, field, graph.Ref{})
			}
			if r, ok := g.Get(ref).(*graph.Release); ok && r.Storage().Cluster == "" && c.Get(ref) == o {
				all.addRelease(r, o.JSON)
			}
		}
	}
	for _, name := range fromStart {
		delete(all, name)
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		sorted = append(sorted, *all[name])
	}
	return sorted
}

func (all namespaces) addRelease(r *graph.Release, manifest []byte) {
	// A release is stored in its own namespace before it can create any.
	if target, creates := flux.TargetOf(manifest); target != "" && target != r.Namespace {
		if creates {
			all.create(target, r.Ref())
		} else if r.APIs == nil { // Otherwise the objects of its chart tell.
			all.use(target, r.Ref(), "/spec/targetNamespace", r.Ref())
		}
	}
	if storage := r.Storage().Namespace; storage != r.Namespace {
		all.use(storage, r.Ref(), "/spec/storageNamespace", r.Ref())
	}
}

// scopesOf returns a test of whether an object's kind is namespaced. kustomize gives
// a namespace to any custom resource, and the API server ignores it where it has no use.
func scopesOf(c *inventory.Cluster) func(*inventory.Object) inventory.Answer {
	crds, known := map[string][]*inventory.Object{}, map[graph.API]inventory.Answer{}
	for _, o := range c.All() {
		if apis.IsCRD(apis.Of(o.APIVersion, o.Kind)) {
			_, group, _ := strings.Cut(o.Name, ".")
			crds[group] = append(crds[group], o)
		}
	}
	return func(o *inventory.Object) inventory.Answer {
		group := o.Group()
		if namespaced := flux.Namespaced(o.APIVersion, o.Kind); namespaced || apis.IsBuiltin(group) {
			return inventory.AnswerOf(namespaced)
		}
		for _, crd := range crds[group] {
			spec := valueAt(crd.Whole(), "/spec")
			known[graph.API{Group: group, Kind: spec.Get("names.kind").Str}] = inventory.AnswerOf(spec.Get("scope").Str != "Cluster")
		}
		delete(crds, group)
		return known[graph.API{Group: group, Kind: o.Kind}]
	}
}
