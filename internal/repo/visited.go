package repo

import (
	"maps"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

// Visited is what the builds of an entry point came by.
type Visited struct {
	// Files has the paths on disk of the files that went into objects, patches included, and of the folders built.
	Files map[string]bool
	// Sources has those that are defined or referred to, each with the paths that Kustomizations ask of it.
	Sources map[flux.SourceRef][]string
}

// visitedBy takes the sources that were looked for.
func visitedBy(st *state, asked map[flux.SourceRef][]string) Visited {
	r := Visited{Files: map[string]bool{}, Sources: maps.Clone(asked)}
	for _, a := range st.applied {
		if a.rendering.dir != nil {
			r.Files[a.rendering.dir.Disk()] = true
		}
		for _, file := range a.rendering.used {
			r.Files[file] = true
		}
		for _, o := range a.rendering.objects {
			if source, ok := layout.ParseSource(o.Kind + "/" + o.ID().String()); ok && o.JSON != nil {
				r.Sources[source] = nil
			}
		}
	}
	if st.start.seed.folder {
		r.Files[st.start.seed.near] = true
	}
	for _, s := range st.steps {
		if s.object.Kind == "Kustomization" {
			r.Sources[s.spec.SourceRef] = append(r.Sources[s.spec.SourceRef], layout.CleanPath(s.spec.Path))
		}
	}
	return r
}

// excludedBelow reports whether Options.Excluded takes a path out of a folder
// that is searched. Whoever names an excluded folder wants it read.
func (l *loader) excludedBelow(dir, disk string) bool {
	return l.Excluded != nil && l.Excluded(l.name(disk)) && !l.Excluded(l.name(dir))
}
