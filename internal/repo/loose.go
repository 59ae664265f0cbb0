package repo

import (
	"context"
	"maps"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/build"
)

// looseClusters renders a working directory in which no entry point was found.
// It starts from the parts that nothing else builds.
func (l *loader) looseClusters(ctx context.Context, top *seed) ([]*walk, error) {
	var parts []build.Part
	if dir := l.openSeed(top); dir != nil {
		parts, top.built = build.Parts(dir, build.Options{Cache: l.Cache, Skip: func(n *artifact.Node) bool { return l.excludedBelow(top.near, n.Disk()) }})
	}
	parts = withoutBases(parts)
	walks, err := l.followParts(ctx, top, parts)
	// A part that a Kustomization applies has its namespace, patches and variables from there.
	if roots := slices.DeleteFunc(slices.Clone(parts), appliedIn(walks)); err == nil && len(roots) < len(parts) {
		wasApplied := appliedIn(walks)
		walks, err = l.followParts(ctx, top, roots)
		// Kustomizations that apply themselves or each other have no root.
		isApplied := appliedIn(walks)
		if more := slices.DeleteFunc(parts, func(p build.Part) bool { return wasApplied(p) && isApplied(p) }); err == nil && len(more) > len(roots) {
			walks, err = l.followParts(ctx, top, more)
		}
	}
	if err != nil {
		return nil, err
	}
	var finished []*walk
	for _, w := range walks {
		if finished, err = w.finish(ctx, finished); err != nil {
			return nil, err
		}
	}
	return finished, nil
}

func (l *loader) followParts(ctx context.Context, top *seed, parts []build.Part) (walks []*walk, _ error) {
	for _, v := range variants(parts) {
		s := *top
		s.built = build.Result{}
		s.built.Add(top.built)
		for _, part := range v.parts {
			s.built.Add(part.Result)
		}
		if v.name != "" {
			s.name, s.discovered = v.name, "one of several ways to apply the same objects"
		}
		w, err := l.follow(ctx, &s)
		if err != nil {
			return nil, err
		}
		walks = append(walks, w)
	}
	return walks, nil
}

// withoutBases leaves out what an overlay includes, which only the overlay makes
// whole. One that fails to build leaves its bases to be checked.
func withoutBases(parts []build.Part) []build.Part {
	included := map[string]bool{}
	for _, p := range parts {
		if p.Node.IsDir() && len(p.Resources) > 0 {
			for _, name := range slices.Concat(p.Files, p.Folders) {
				included[name] = true
			}
		}
	}
	return slices.DeleteFunc(parts, func(p build.Part) bool { return included[p.Node.Disk()] })
}

// appliedIn returns whether a Kustomization of any of the walks builds a part.
func appliedIn(walks []*walk) func(build.Part) bool {
	built := map[string]bool{}
	for _, w := range walks {
		maps.Copy(built, filesOf(slices.DeleteFunc(slices.Clone(w.state.applied), func(a applied) bool { return a.rendering == w.start.rendering })))
	}
	return func(p build.Part) bool { return built[p.Node.Disk()] }
}

// claim is an object that two parts cannot both apply to one cluster.
type claim struct {
	graph.Ref
	// file is set for an object that is told by where it comes from, in whatever namespace.
	file string
}

// claims returns the Kustomizations of a part and, for an overlay, the releases
// of its bases. A base that overlays give different names can be applied twice.
func claims(p build.Part) (list []claim) {
	for _, r := range p.Resources {
		if r.Is(graph.KindKustomization) {
			list = append(list, claim{Ref: r.Ref()})
		} else if r.Is(graph.KindRelease) && p.Node.IsDir() {
			list = append(list, claim{named(r.Kind, "", r.Name), r.Locate("/kind").File})
		}
	}
	return list
}
