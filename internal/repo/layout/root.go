package layout

import (
	"cmp"
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// Bounds is what is known of a repository's extent before any file is read.
// All paths here are absolute and free of links.
type Bounds struct {
	// Dir is the working directory.
	Dir string
	// Export is the top of a commit that was exported without its .git, if any.
	Export string
}

// Within reports whether file is dir or lies below it.
func Within(dir, file string) bool {
	rest, ok := strings.CutPrefix(file, strings.TrimSuffix(dir, string(filepath.Separator)))
	return ok && dir != "" && (rest == "" || rest[0] == filepath.Separator)
}

// CleanPath reads a spec.path as Flux does: neither "/" nor ".." leaves the source.
func CleanPath(p string) string { return cmp.Or(strings.TrimPrefix(path.Clean("/"+p), "/"), ".") }

func isFolder(name string) bool {
	info, err := os.Lstat(name)
	return err == nil && info.IsDir()
}

// listFolder returns the paths of what dir holds, less what is hidden.
func listFolder(dir string) (names []string) {
	children, _ := os.ReadDir(dir) // The build reports a folder that cannot be read.
	for _, child := range children {
		if !strings.HasPrefix(child.Name(), ".") {
			names = append(names, filepath.Join(dir, child.Name()))
		}
	}
	return names
}

func (b Bounds) isTop(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil || dir == b.Export
}

// Ancestors lists dir and the folders above it that could be its root, nearest first.
func (b Bounds) Ancestors(dir string) []string {
	list := []string{dir}
	for !b.isTop(dir) {
		// The top of the file system is nobody's repository, but has an etc and a home.
		if dir = filepath.Dir(dir); dir == filepath.Dir(dir) {
			break
		}
		list = append(list, dir)
	}
	return list
}

// Top returns the top of the Git checkout that holds dir, or "".
func (b Bounds) Top(dir string) string {
	if list := b.Ancestors(dir); b.isTop(list[len(list)-1]) {
		return list[len(list)-1]
	}
	return ""
}

// Enclosing returns the folder within which dir is built while no root is known:
// Git's, or else the smallest that holds the bases of dir's kustomizations.
func (b Bounds) Enclosing(dir string) string {
	if top := b.Top(dir); top != "" {
		return top
	}
	root, queue := dir, []string{dir}
	children, _ := os.ReadDir(dir) // The build reports a folder that cannot be read.
	for _, child := range children {
		if child.IsDir() {
			queue = append(queue, filepath.Join(dir, child.Name()))
		}
	}
	for seen := map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		for _, target := range readKustomization(queue[0]).targets {
			isBase := isFolder(target) && kustomizationIn(target) != ""
			if isBase {
				queue = append(queue, target)
			}
			// A single file is no sign of where the repository ends.
			for !Within(root, target) && (isBase || Within(b.Dir, dir) && Within(b.Dir, target)) {
				root = filepath.Dir(root)
			}
		}
	}
	return root
}

func kustomizationIn(dir string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if info, err := os.Lstat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// kustomization is what discovery needs of a kustomization.yaml.
type kustomization struct {
	// targets are the paths of its resources and components.
	targets   []string
	namespace string
}

func readKustomization(dir string) (k kustomization) {
	data, _ := yamlfile.ReadFile(kustomizationIn(dir)) // The build reports what is wrong with it.
	docs, _ := yamlfile.Read("", data, yamlfile.Options{Whole: true})
	for _, d := range docs {
		var file struct {
			Resources, Bases, Components []string
			Namespace                    string
		}
		_ = json.Unmarshal(d.JSON, &file)
		for _, entry := range slices.Concat(file.Resources, file.Bases, file.Components) {
			k.targets = append(k.targets, filepath.Join(dir, entry))
		}
		k.namespace = file.Namespace
	}
	return k
}

// Root returns the ancestor of dir under which most of the paths of its
// Kustomizations exist, and whether any does.
func (b Bounds) Root(dir string, paths []string) (root string, resolves bool) {
	best := -1
	for _, candidate := range b.byLikelihood(dir) {
		score := 0
		for _, p := range paths {
			if Has(candidate, p) {
				score++
			}
		}
		if score > best {
			root, best = candidate, score
		}
	}
	return root, best > 0
}

// Has reports whether a Kustomization's path is a sign that it starts at root.
// "./" exists everywhere, and a path that climbs must not widen the root.
func Has(root, p string) bool {
	p = path.Clean("./" + p)
	return p != "." && filepath.IsLocal(p) && isFolder(filepath.Join(root, p))
}

// byLikelihood orders the ancestors of dir for when the paths do not decide.
func (b Bounds) byLikelihood(dir string) []string {
	ancestors := b.Ancestors(dir)
	var list []string
	if i := slices.IndexFunc(ancestors, func(a string) bool { return filepath.Base(a) == "clusters" }); i >= 0 {
		list = append(list, filepath.Dir(ancestors[i]))
	}
	list = append(list, b.Top(dir), b.Dir)
	list = slices.DeleteFunc(list, func(candidate string) bool { return !slices.Contains(ancestors, candidate) })
	return append(list, ancestors...)
}
