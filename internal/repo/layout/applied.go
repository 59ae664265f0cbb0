package layout

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// built returns the Kustomizations that a build of a folder or file holds, each in the namespace that it gets there.
func (s *survey) built(target string) (hints []hint) {
	seen := map[string]bool{}
	var visit func(target, namespace string)
	visit = func(target, namespace string) {
		if seen[target] {
			return
		}
		seen[target] = true
		for _, h := range s.byFile[target] {
			h.id.Namespace = cmp.Or(namespace, h.id.Namespace)
			hints = append(hints, h)
		}
		if !isFolder(target) {
			return
		}
		k := s.kustomization(target)
		if kustomizationIn(target) == "" {
			k.targets = listFolder(target)
		}
		for _, below := range k.targets {
			visit(below, cmp.Or(namespace, k.namespace))
		}
	}
	visit(target, "")
	return hints
}

// filesApplied returns the files with Kustomizations that Flux comes to if it starts from folder.
func (s *survey) filesApplied(folder string) map[string]bool {
	if files, known := s.applied[folder]; known {
		return files
	}
	files, seen := map[string]bool{}, map[string]bool{folder: true}
	s.applied[folder] = files
	for queue := []string{folder}; len(queue) > 0; queue = queue[1:] {
		for _, h := range s.built(queue[0]) {
			files[h.file] = true
			for _, e := range s.resolve(h) {
				if !seen[e.Dir] {
					seen[e.Dir], queue = true, append(queue, e.Dir)
				}
			}
		}
	}
	return files
}

// withoutNamesakes takes the entry points that a bootstrap seems to name. A Kustomization called flux-system is
// an ordinary one if it does not apply its own file and one of candidates does, which is then a root in its place.
func (s *survey) withoutNamesakes(named, candidates []Entry) (kept, roots []Entry) {
	for _, e := range named {
		var appliers []Entry
		isKustomization := slices.ContainsFunc(s.byFile[e.start], func(h hint) bool { return h.bootstrap })
		if isKustomization && !Within(e.Dir, e.start) {
			appliers = slices.DeleteFunc(slices.Clone(candidates), func(root Entry) bool { return !s.filesApplied(root.Dir)[e.start] })
		}
		if len(appliers) == 0 || s.filesApplied(e.Dir)[e.start] {
			kept = append(kept, e)
		} else {
			roots = append(roots, appliers...)
		}
	}
	return kept, roots
}

// ungrouped returns a folder or, if it is a group of clusters, those. In a group, subfolders define the same
// Kustomization, which one build cannot, and none depends on a Kustomization that only another has.
func (s *survey) ungrouped(folder string) []string {
	if kustomizationIn(folder) != "" || slices.ContainsFunc(s.holders, func(file string) bool { return filepath.Dir(file) == folder }) {
		return []string{folder}
	}
	var members []string
	defined, lacking, repeats := map[graph.ID]bool{}, map[graph.ID]bool{}, false
	for _, subfolder := range listFolder(folder) {
		hints, own := s.built(subfolder), map[graph.ID]bool{}
		if len(hints) == 0 {
			continue
		}
		for _, h := range hints {
			own[h.id] = true
		}
		for _, h := range hints {
			for _, d := range h.dependsOn {
				id := graph.ID{Namespace: cmp.Or(d.Namespace, h.id.Namespace), Name: d.Name}
				lacking[id] = lacking[id] || !own[id]
			}
		}
		inner := s.ungrouped(subfolder)
		members, repeats = append(members, inner...), repeats || len(inner) > 1
		for id := range own {
			repeats, defined[id] = repeats || defined[id], true
		}
	}
	for id := range defined {
		repeats = repeats && !lacking[id]
	}
	if !repeats {
		return []string{folder}
	}
	return members
}
