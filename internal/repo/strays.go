package repo

import (
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// A search for strays reads up to maxStrays files, and the first strayBytes of each.
const maxStrays, strayBytes = 2000, 1 << 20

// stray is an object in a file that an entry point does not apply.
type stray struct {
	// Ref has no namespace if the file gives none.
	graph.Ref
	// file is named as in reports, and disk is the same file as Reach has it.
	file, disk string
	// onPurpose is false for a file that a kustomization.yaml which was built seems to have left out.
	onPurpose bool
}

// straySearch looks beside the files that were built, and one folder below.
type straySearch struct {
	*loader
	// used has the files and folders that were built.
	used map[string]bool
	// source is the files of this repository that Flux gets, and root is their top on disk.
	source *artifact.Node
	root   string
}

// find returns the objects with the name of an absent one.
func (s straySearch) find(absent map[string][]graph.Ref) (found []stray) {
	dirs := map[string]bool{}
	for name := range s.used {
		if yamlfile.IsYAML(name) {
			name = filepath.Dir(name)
		}
		dirs[name] = true
	}
	var files []string
	for _, dir := range slices.Sorted(maps.Keys(dirs)) {
		files = append(files, s.unused(dir, dirs)...)
	}
	for _, file := range files[:min(len(files), maxStrays)] {
		text := readStart(file)
		docs, _ := yamlfile.Read(file, text, yamlfile.Options{})
		for _, d := range docs {
			// A Secret in the clear is a model for one that a person creates.
			if absent[d.Name] != nil && (d.Kind != "Secret" || graph.HasEncrypted(string(text))) {
				ref := graph.Ref{Kind: flux.QualifiedKind(d.APIVersion, d.Kind), ID: graph.ID{Namespace: d.Namespace, Name: d.Name}}
				found = append(found, stray{ref, s.name(file), file, !dirs[filepath.Dir(file)] || s.keptFromFlux(file)})
			}
		}
	}
	return found
}

// unused lists the files of a folder that were not built and, if it is one of dirs, those of its other folders.
func (s straySearch) unused(dir string, dirs map[string]bool) (files []string) {
	entries, _ := os.ReadDir(dir) // A folder that cannot be listed shows no slip.
	for _, entry := range entries {
		switch name := filepath.Join(dir, entry.Name()); {
		case s.used[name] || dirs[name] || entry.Name()[0] == '.' || s.excludedBelow(dir, name):
		case entry.IsDir() && dirs[dir]:
			files = append(files, s.unused(name, dirs)...)
		case entry.Type().IsRegular() && yamlfile.IsYAML(name):
			files = append(files, name)
		}
	}
	return files
}

// keptFromFlux reports whether an ignore rule leaves a file out, or its folder is a kustomization that was not built.
func (s straySearch) keptFromFlux(file string) bool {
	relative, _ := filepath.Rel(s.root, file) // A file of another source is outside, and so not excluded.
	if _, err := s.source.Lookup(filepath.ToSlash(relative)); errors.Is(err, artifact.ErrExcluded) {
		return true
	}
	dir := filepath.Dir(file)
	return !s.used[dir] && slices.ContainsFunc(konfig.RecognizedKustomizationFileNames(), func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err == nil
	})
}

// readStart returns what can be read of a file, up to strayBytes.
func readStart(name string) []byte {
	f, err := confine.Open(name)
	if err != nil {
		return nil
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, strayBytes))
	return text
}
