package repo

import (
	"cmp"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/policy"
)

// seed is what an argument or an entry point holds, before any Kustomization in it is followed.
type seed struct {
	name, discovered string
	// near is the folder itself, or the one that a file lies in.
	near   string
	folder bool
	// named is set if something names the folder as an entry point, and stated if that gave the root.
	named, stated bool
	built         build.Result
	// loose is set if built is put together from the parts of a folder with no entry point.
	loose bool
	// damaged, sharedBootstrap and faults are those of a layout.Entry.
	damaged, sharedBootstrap string
	faults                   []policy.Finding
	// others are the folders of the same argument that look like clusters, and are no entry points.
	others []string

	root string
	// source is the one whose files are this repository.
	source flux.SourceRef
	// instance is that of a layout.Entry.
	instance layout.Instance
	// detached is set for a file or stream that seems to have no repository around it.
	detached bool
}

func (s *seed) isEntry() bool {
	return s.named || slices.ContainsFunc(s.built.Resources, func(r inventory.Object) bool { return r.Is(graph.KindKustomization) })
}

// isEmpty reports whether a stream held no document, as when its writer failed.
func (s *seed) isEmpty() bool {
	return len(s.built.Resources)+len(s.built.Problems)+s.built.Skipped == 0
}

// join makes one seed of the plain arguments.
func join(seeds []*seed) *seed {
	if len(seeds) == 1 {
		return seeds[0]
	}
	joined := &seed{name: ".", near: seeds[0].near}
	for _, s := range seeds {
		joined.built.Add(s.built)
	}
	return joined
}

// pathUse is a path that the seed's objects expect of a source.
type pathUse struct {
	source flux.SourceRef
	path   string
}

func (s *seed) pathUses(namespace string) (uses []pathUse) {
	for _, r := range s.built.Resources {
		namespace := cmp.Or(r.Namespace, namespace)
		if r.Is(graph.KindKustomization) {
			spec := flux.DecodeBuildSpec(r.JSON, namespace) // A wrong spec is reported when it is followed.
			uses = append(uses, pathUse{spec.SourceRef, spec.Path})
		} else if r.Is(flux.KindArtifactGenerator) {
			uses = append(uses, generatorUses(r.JSON, namespace)...)
		}
	}
	return uses
}

// place settles the root of a seed and which source is this repository.
func (l *loader) place(s *seed) {
	uses := s.pathUses(l.Namespace)
	stated := s.source.Name != ""
	if !stated {
		s.source = flux.SourceRef{Namespace: layout.Bootstrap, Name: layout.Bootstrap}
	}
	var own, all []string
	for _, use := range uses {
		if all = append(all, use.path); sameSource(s.source, use.source) {
			own = append(own, use.path)
		}
	}
	usesOwn := len(own) > 0
	if !usesOwn {
		own = all
	}
	resolves := true
	if l.root != "" {
		s.root = l.root
	} else if !s.stated && (len(uses) > 0 || s.root == "") {
		var root string
		root, resolves = l.bounds.Root(s.near, own)
		s.detached = !s.folder && !resolves
		if root != s.root {
			if s.root = root; s.folder && !s.loose {
				l.buildSeed(s)
			}
		}
	}
	if !stated && len(uses) > 0 {
		s.source = cmp.Or(l.findSource(s, uses, usesOwn, resolves), s.source)
	}
}
