package repo

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

func sameSource(own, other flux.SourceRef) bool {
	return own.Namespace == other.Namespace && own.Name == other.Name && (own.Kind == other.Kind || own.Kind == "" && other.Kind != "ExternalArtifact")
}

// isOwn reports whether a source is this repository: the entry point's, or one
// that fetches the same repository at the same ref.
func (b *start) isOwn(home *scope, ref flux.SourceRef) bool {
	own, entry := b.seed.source, home
	if sameSource(own, ref) {
		return true
	}
	for entry.home != nil {
		entry = entry.home
	}
	own.Kind = cmp.Or(own.Kind, ref.Kind)
	origin := originOf(home.Get(ref.Ref()))
	return origin != layout.Origin{} && origin == cmp.Or(originOf(entry.Get(own.Ref())), originOf(b.operator.source))
}

func originOf(source *inventory.Object) layout.Origin {
	if source == nil {
		return layout.Origin{}
	}
	spec := valueAt(source.JSON, "/spec")
	// Two values that are encrypted look alike.
	if strings.Contains(spec.Get("url").Str+spec.Get("ref").Raw, encrypted) {
		return layout.Origin{}
	}
	return layout.OriginOf(source.Kind, spec)
}

// findSource returns the source that is this repository, where no bootstrap
// states it and it is not Flux's default. confirmed is set if paths show the root.
func (l *loader) findSource(s *seed, uses []pathUse, usesDefault, confirmed bool) flux.SourceRef {
	var selfApplying []flux.SourceRef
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
		return flux.SourceRef{}
	}
	entries, _ := layout.Entries(s.root, l.search(s.root))
	for _, entry := range entries {
		if slices.ContainsFunc(uses, func(use pathUse) bool { return sameSource(entry.Source, use.source) }) {
			return entry.Source
		}
	}
	// Below a known entry point, another source is another repository's, whatever its paths.
	if !s.named && filepath.Base(filepath.Dir(s.near)) != "clusters" && slices.ContainsFunc(entries, func(e layout.Entry) bool { return e.Root != "" }) {
		return flux.SourceRef{}
	}
	return s.sourceByPaths(uses)
}

// sourceByPaths returns the source of root Kustomizations whose paths are here.
// Half of them are enough, so that a mistyped one is an error and hides no others.
func (s *seed) sourceByPaths(uses []pathUse) (best flux.SourceRef) {
	here, absent := map[flux.SourceRef]int{}, map[flux.SourceRef]int{}
	for _, use := range uses {
		switch {
		case use.source.Kind == "ExternalArtifact" || use.source.Name == "":
		case layout.Has(s.root, use.path):
			here[use.source]++
		case layout.CleanPath(use.path) != "." && !graph.Unresolved(use.path):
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
