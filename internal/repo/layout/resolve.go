package layout

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/helmlatch/helmlatch/internal/lib/digraph"
	"github.com/helmlatch/helmlatch/internal/repo/postbuild"
)

var variable = regexp.MustCompile(`\$\{[^}]*\}`)

// substituted returns a path with the variables that have a value or a default.
func substituted(path string, values map[string]string) string {
	if !variable.MatchString(path) {
		return path
	}
	result, err := (&postbuild.Substitution{Values: values}).Text([]byte(path))
	if err != nil {
		return path
	}
	return string(result.YAML)
}

// resolve finds the folders that a hint means, under the nearest ancestor that has them.
func (s *survey) resolve(h hint) (entries []Entry) {
	entry := func(dir, root string) Entry {
		return Entry{Dir: dir, Root: root, Source: h.source, Reason: h.reason, Instance: h.instance, start: h.file}
	}
	relative := CleanPath(h.path)
	if relative == "." {
		root := filepath.Dir(h.file)
		if filepath.Base(root) == Bootstrap {
			root = filepath.Dir(root)
		} else if root = s.bounds.Top(root); root == "" {
			root = s.dir
		}
		return []Entry{entry(root, root)}
	}
	for _, root := range s.bounds.Ancestors(filepath.Dir(h.file)) {
		if folder := filepath.Join(root, relative); isFolder(folder) {
			return []Entry{entry(folder, root)}
		}
		if !h.bootstrap || !variable.MatchString(relative) {
			continue
		}
		// That a folder fits the path says nothing, unless it is an overlay of this very bootstrap.
		matches, _ := fs.Glob(os.DirFS(root), variable.ReplaceAllString(relative, "*")) // A path that is no pattern matches nothing.
		for _, match := range matches {
			if folder := filepath.Join(root, match); isFolder(folder) && !Within(folder, h.file) && s.includes(folder, h.file) {
				entries = append(entries, entry(folder, root))
			}
		}
		if len(entries) > 0 {
			break
		}
	}
	return entries
}

// includes reports whether the kustomization in folder has file among its resources, at any depth.
func (s *survey) includes(folder, file string) bool {
	resources := func(target string) []string { return s.kustomization(target).targets }
	return slices.Contains(digraph.Reachable([]string{folder}, resources), file)
}

func (s *survey) kustomization(folder string) kustomization {
	k, known := s.kustomizations[folder]
	if !known {
		k = readKustomization(folder)
		s.kustomizations[folder] = k
	}
	return k
}
