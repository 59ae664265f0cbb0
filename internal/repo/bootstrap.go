package repo

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

// Bootstrap is what a cluster has before Flux applies anything. No Kustomization
// has to apply it first, so nothing waits for it in vain.
type Bootstrap struct {
	// Sources are those that the cluster's Kustomizations and ArtifactGenerators
	// name, and that are taken for this repository. Objects need not have them.
	Sources []layout.Source
	// ByHand reports whether a person or an installer applies one of Objects,
	// even if a Kustomization applies it again. It may read files, as Locate does.
	ByHand func(Object) bool
}

func (w *walk) bootstrapOf(sc *scope) Bootstrap {
	b := Bootstrap{ByHand: func(Object) bool { return false }}
	if sc.name == "" {
		b.ByHand = w.byHand()
	}
	var refs []layout.Source
	for _, s := range w.state.steps {
		if s.home == sc && s.object.Kind == "Kustomization" {
			refs = append(refs, s.spec.SourceRef)
		}
	}
	for _, o := range sc.generators {
		for _, use := range generatorUses(o.JSON, o.Namespace) {
			refs = append(refs, use.source)
		}
	}
	for _, ref := range refs {
		if !slices.Contains(b.Sources, ref) && w.isOwn(sc, ref) {
			b.Sources = append(b.Sources, ref)
		}
	}
	return b
}

// byHand tells what is applied to start Flux: the Kustomization that applies the
// entry point, with its file, and with its folder if that is set apart for the purpose.
// Without such a Kustomization, it is all that the entry point holds.
func (w *walk) byHand() func(Object) bool {
	if w.self == nil || w.operator.inputs != "" {
		return func(o Object) bool { return len(o.AppliedBy) == 0 }
	}
	self, entry := w.self.object, w.name(w.seed.near)
	start := sync.OnceValue(func() string { return self.Locate("/kind").File })
	return func(o Object) bool {
		if len(o.AppliedBy) == 0 || !slices.Contains(o.AppliedBy, self.id()) {
			return len(o.AppliedBy) == 0
		}
		file := o.Locate("/kind").File
		return file == start() || path.Dir(file) == path.Dir(start()) && path.Dir(file) != entry
	}
}

func sameSource(own, other layout.Source) bool {
	return own.Namespace == other.Namespace && own.Name == other.Name && (own.Kind == other.Kind || own.Kind == "" && other.Kind != "ExternalArtifact")
}

// isOwn reports whether a source is this repository: the entry point's, or one
// that fetches the same repository at the same ref.
func (w *walk) isOwn(home *scope, ref layout.Source) bool {
	own := w.seed.source
	if sameSource(own, ref) {
		return true
	}
	other, _ := home.get(objectKey{ref.Kind, ref.Namespace, ref.Name})
	definition, _ := w.state.scopes[0].get(objectKey{cmp.Or(own.Kind, ref.Kind), own.Namespace, own.Name})
	origin := originOf(other)
	return origin != layout.Origin{} && origin == cmp.Or(originOf(definition), originOf(w.operator.source))
}

func originOf(source Object) layout.Origin {
	spec := valueAt(source.JSON, "/spec")
	// Two values that are encrypted look alike.
	if strings.Contains(spec.Get("url").Str+spec.Get("ref").Raw, encrypted) {
		return layout.Origin{}
	}
	return layout.OriginOf(source.Kind, spec)
}

// findSource returns the source that is this repository, where no bootstrap
// states it and it is not Flux's default. confirmed is set if paths show the root.
func (l *loader) findSource(s *seed, uses []pathUse, usesDefault, confirmed bool) layout.Source {
	var selfApplying []layout.Source
	for _, use := range uses {
		// A Kustomization that applies the folder it lies in names its own source.
		if dir := filepath.Join(s.root, layout.CleanPath(use.path)); dir != s.root && use.source.Kind != "ExternalArtifact" &&
			(dir == s.near || !usesDefault && layout.Within(dir, s.near)) && !slices.Contains(selfApplying, use.source) {
			selfApplying = append(selfApplying, use.source)
		}
	}
	if len(selfApplying) > 0 {
		return layout.MostUsed(s.root, l.search(s.root), selfApplying)
	}
	// A root that no path confirms could be a whole home folder: do not search that.
	if usesDefault || !confirmed {
		return layout.Source{}
	}
	entries, _ := layout.Entries(s.root, l.search(s.root))
	for _, entry := range entries {
		if slices.ContainsFunc(uses, func(use pathUse) bool { return sameSource(entry.Source, use.source) }) {
			return entry.Source
		}
	}
	// Below a known entry point, another source is another repository's, whatever its paths.
	if !s.named && filepath.Base(filepath.Dir(s.near)) != "clusters" && slices.ContainsFunc(entries, func(e layout.Entry) bool { return e.Root != "" }) {
		return layout.Source{}
	}
	return s.sourceByPaths(uses)
}

// sourceByPaths returns the source of root Kustomizations whose paths are here.
// Half of them are enough, so that a mistyped one is an error and hides no others.
func (s *seed) sourceByPaths(uses []pathUse) (best layout.Source) {
	here, absent := map[layout.Source]int{}, map[layout.Source]int{}
	for _, use := range uses {
		switch {
		case use.source.Kind == "ExternalArtifact" || use.source.Name == "":
		case layout.Has(s.root, use.path):
			here[use.source]++
		case layout.CleanPath(use.path) != "." && !strings.Contains(use.path, "${"):
			absent[use.source]++
		}
	}
	for _, use := range uses {
		if n := here[use.source]; n > here[best] && n >= absent[use.source] {
			best = use.source
		}
	}
	return best
}
