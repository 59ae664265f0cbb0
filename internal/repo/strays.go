package repo

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/lib/memo"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// A search for strays reads up to maxStrays files, and the first strayBytes of each.
const maxStrays, strayBytes = 2000, 1 << 20

// strayRoom is about how many bytes a strayFiles keeps.
const strayRoom = 64 << 20

// stray is an object in a file that an entry point does not apply.
type stray struct {
	// Ref has no namespace if the file gives none.
	graph.Ref
	// file is named as in reports, and disk is the same file as Visited has it.
	file, disk string
	// locate finds a field of it.
	locate inventory.Locator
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

// strayFiles lets the clusters of one Load share what their searches read.
type strayFiles struct {
	room      memo.Room
	listings  memo.Table[string, []strayEntry]
	texts     memo.Table[string, []byte]
	documents memo.Table[string, []*yamlfile.Document]
}

// strayEntry is a folder or a YAML file.
type strayEntry struct {
	disk  string
	isDir bool
}

// LeftOut is a manifest that no kustomization.yaml lists.
type LeftOut struct {
	graph.Ref
	Position graph.Position
	// Entry is what to list: the name of the file, or of its folder if that is a kustomization.
	Entry string
}

// LeftOut returns the first object of each wanted file or kustomization that seems to have been forgotten, unless a finding about an absent object names it.
func (c *Cluster) LeftOut(wanted func(disk string) bool) (left []LeftOut) {
	// What does not build has not shown which files it takes.
	if c.strays == nil || slices.ContainsFunc(c.Problems, graph.Finding.Failed) {
		return nil
	}
	named := map[string]bool{}
	for _, file := range c.Inventory.Unapplied {
		named[file] = true
	}
	s := c.strays
	for _, found := range s.find(func(disk string) bool {
		if !wanted(disk) || s.isExcluded(disk) {
			return false
		}
		if own := s.unbuiltKustomization(disk); own != "" {
			return wanted(own) && !s.isComponent(own) && s.isListed(disk, "/resources/")
		}
		return !s.isListed(disk, "")
	}) {
		entry := found.file
		if s.unbuiltKustomization(found.disk) != "" {
			entry = path.Dir(entry)
		}
		if !named[found.file] && !named[entry] && found.Name != "" {
			left, named[entry] = append(left, LeftOut{found.Ref, found.locate("/metadata/name"), path.Base(entry)}), true
		}
	}
	return left
}

// isListed reports whether the kustomization.yaml beside a file or above it names the file in a field that starts with a prefix.
// With none, that may be a generator's or a transformer's.
func (s straySearch) isListed(file, prefix string) (listed bool) {
	for _, dir := range []string{filepath.Dir(file), filepath.Dir(filepath.Dir(file))} {
		for _, name := range konfig.RecognizedKustomizationFileNames() {
			for _, d := range s.parseWhole(filepath.Join(dir, name)) {
				eachScalar(gjson.ParseBytes(d.JSON), "", func(field string, value gjson.Result) {
					listed = listed || strings.HasPrefix(field, prefix) && filepath.Join(dir, value.Str[strings.Index(value.Str, "=")+1:]) == file
				})
			}
		}
	}
	return listed
}

func (s straySearch) isComponent(kustomization string) bool {
	return slices.ContainsFunc(s.parseWhole(kustomization), func(d *yamlfile.Document) bool { return d.Kind == types.ComponentKind })
}

func (s straySearch) parseWhole(file string) []*yamlfile.Document {
	docs, _ := yamlfile.Read(file, s.read(file), yamlfile.Options{Whole: true})
	return docs
}

// mayDefine returns a test that spares most files the parsing: whether one mentions the kind of an absent object.
func (s straySearch) mayDefine(absent map[string][]graph.Ref) func(disk string) bool {
	kinds := map[string]bool{}
	for _, refs := range absent {
		for _, ref := range refs {
			kind, _, _ := strings.Cut(string(ref.Kind), ".")
			kinds[kind] = true
		}
	}
	// A file with a zero byte may be UTF-16, in which no word is found.
	words, read := append(slices.Collect(maps.Keys(kinds)), "\x00"), 0
	return func(disk string) bool {
		if read++; read > maxStrays {
			return false
		}
		text := s.read(disk)
		return slices.ContainsFunc(words, func(word string) bool { return bytes.Contains(text, []byte(word)) })
	}
}

// find returns the objects of the wanted files.
func (s straySearch) find(wanted func(disk string) bool) (found []stray) {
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
	files = slices.DeleteFunc(files, func(file string) bool { return !wanted(file) })
	for _, file := range files[:min(len(files), maxStrays)] {
		text := s.read(file)
		docs := s.shared.documents.Get(&s.shared.room, file, len(text), func() []*yamlfile.Document {
			docs, _ := yamlfile.Read(s.name(file), text, yamlfile.Options{})
			return docs
		})
		for _, d := range docs {
			// A Secret in the clear is a model for one that a person creates.
			if d.IsObject() && (d.Kind != "Secret" || graph.HasEncrypted(string(text))) {
				ref := graph.Ref{Kind: flux.QualifiedKind(d.APIVersion, d.Kind), ID: graph.ID{Namespace: d.Namespace, Name: d.Name}}
				found = append(found, stray{ref, s.name(file), file, d.Locate, !dirs[filepath.Dir(file)] || s.isExcluded(file) || s.unbuiltKustomization(file) != ""})
			}
		}
	}
	return found
}

// unused lists the files of a folder that were not built and, if it is one of dirs, those of its other folders.
func (s straySearch) unused(dir string, dirs map[string]bool) (files []string) {
	for _, entry := range s.list(dir) {
		switch {
		case s.used[entry.disk] || dirs[entry.disk]:
		case !entry.isDir:
			files = append(files, entry.disk)
		case dirs[dir]:
			files = append(files, s.unused(entry.disk, dirs)...)
		}
	}
	return files
}

// list leaves out what is hidden or excluded.
func (s straySearch) list(dir string) []strayEntry {
	return s.shared.listings.Get(&s.shared.room, dir, 0, func() (kept []strayEntry) {
		entries, _ := os.ReadDir(dir) // A folder that cannot be listed shows no slip.
		for _, entry := range entries {
			name := filepath.Join(dir, entry.Name())
			if (entry.IsDir() || entry.Type().IsRegular() && yamlfile.IsYAML(name)) && entry.Name()[0] != '.' && !s.excludedBelow(dir, name) {
				kept = append(kept, strayEntry{name, entry.IsDir()})
			}
		}
		return kept
	})
}

// isExcluded reports whether an ignore rule keeps a file from Flux.
func (s straySearch) isExcluded(file string) bool {
	relative, _ := filepath.Rel(s.root, file) // A file of another source is outside, and so not excluded.
	_, err := s.source.Lookup(filepath.ToSlash(relative))
	return errors.Is(err, artifact.ErrExcluded)
}

// unbuiltKustomization returns the kustomization.yaml beside a file if its folder was not built, or "".
func (s straySearch) unbuiltKustomization(file string) string {
	dir := filepath.Dir(file)
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil && !s.used[dir] {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

// read returns what can be read of a file, up to strayBytes.
func (s straySearch) read(name string) []byte {
	return s.shared.texts.Get(&s.shared.room, name, 0, func() (kept []byte) {
		confine.Peek(name, strayBytes, func(text []byte) { kept = bytes.Clone(text) })
		s.shared.room.Take(len(kept))
		return kept
	})
}
