package repo

import (
	"path"
	"path/filepath"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

// start is how Flux starts on a seed: what a person or an installer applies before it runs.
type start struct {
	*workspace
	seed *seed
	// rendering is the seed as it was first read.
	rendering *rendering
	// self is the Kustomization that applies the entry point, once found.
	self *inventory.Object
	// operator is what the Flux Operator creates to apply it, if it does.
	operator operatorSync
}

// findSelf looks for the Kustomization whose path is the entry point, flux-system before any other.
func (b *start) findSelf(steps []*step) {
	for _, s := range steps {
		if b.seed.folder && s.target.key == "" && (s.object.Name == layout.Bootstrap || s.parent == nil && b.self == nil) &&
			sameSource(b.seed.source, s.spec.SourceRef) && filepath.Join(b.seed.root, layout.CleanPath(s.spec.Path)) == b.seed.near {
			b.self = s.object
		}
	}
}

func (b *start) isSelf(s *step) bool { return b.self != nil && s.key == stepKey{Ref: b.self.Ref()} }

// isWholeCluster reports whether the seed is where Flux starts. Otherwise a
// Kustomization that was not read may patch those that were.
func (b *start) isWholeCluster() bool {
	return b.seed.named || b.self != nil ||
		b.seed.folder && filepath.Base(filepath.Dir(b.seed.near)) == "clusters" && filepath.Base(b.seed.near) != "base"
}

// isNone reports whether a search found no entry point, so that the cluster is put together from parts.
func (b *start) isNone() bool { return b.seed.loose && b.self == nil }

// appliesByHand reports whether an object that the root Kustomization needs is applied to start Flux. flux bootstrap
// applies only the root's own folder. Any other root is applied by a person or a script, who can apply what it needs too.
// Without a root, it is all that the entry point holds.
func (b *start) appliesByHand(o *inventory.Object) bool {
	if b.self == nil || b.operator.inputs != "" || o.Owner != b.self.Ref() {
		return o.Owner == graph.Ref{}
	}
	file, start := o.Locate("/kind").File, b.self.Locate("/kind").File
	return path.Base(start) != layout.SyncFile || path.Dir(file) == path.Dir(start)
}

// imply adds what the entry point's cluster has although no manifest need say so: the source that is this
// repository, and the Kustomization that applies it. The Flux Operator and Terraform create them elsewhere.
func (b *start) imply(st *state) {
	home, own := st.scopes[0], b.seed.source
	for _, kind := range []graph.Kind{flux.KindGitRepository, graph.KindOCIRepository, flux.KindBucket} {
		if own.Kind == "" || own.Kind == string(kind) {
			home.Add(inventory.Unmanaged(graph.Ref{Kind: kind, ID: own.Ref().ID}))
		}
	}
	self := inventory.Unmanaged(graph.Ref{Kind: graph.KindKustomization, ID: own.Ref().ID})
	defined := home.Get(self.Ref()) != nil || b.self != nil && b.operator.inputs == ""
	for _, s := range st.steps {
		// It is a part of the graph only if another depends on it.
		i := slices.IndexFunc(s.spec.DependsOn, func(ref graph.Ref) bool { return ref.ID == self.ID() })
		if !defined && i >= 0 && s.home == home && s.object.Is(graph.KindKustomization) {
			self.Unmanaged, self.JSON = false, syncObject(self.APIVersion, self.Kind, own, struct{}{})
			self.Locator = func(string) graph.Position { return s.object.Locate(field.Join("/spec/dependsOn", i)) }
			break
		}
	}
	home.Add(self)
}
