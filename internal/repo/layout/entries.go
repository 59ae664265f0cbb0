// Package layout finds the clusters of a Flux repository, and its root.
package layout

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/repo/manifest"
)

// Bootstrap is the name that Flux gives its namespace, and the source and
// Kustomization that it starts from.
const Bootstrap = "flux-system"

// syncFile is where flux bootstrap writes that source and Kustomization.
const syncFile = "gotk-sync.yaml"

// Source names a Flux source. An empty Kind stands for any.
type Source struct{ Kind, Namespace, Name string }

// String returns Kind/namespace/name, as --source takes it.
func (s Source) String() string { return s.Kind + "/" + s.Namespace + "/" + s.Name }

// Entry is the folder from which Flux starts on one cluster.
type Entry struct {
	Dir string
	// Root and Source are empty where nothing states them.
	Root   string
	Source Source
	// Reason says what made it an entry point.
	Reason string
	// Damaged is the file that should have named Dir, if it fails to.
	Damaged string
	// Faults are those of Damaged that no build would show.
	Faults []manifest.Problem
}

// hint is a statement that Flux applies a path.
type hint struct {
	file, path, reason string
	source             Source
	bootstrap          bool
	// sync is where the path stands, if it is the Flux Operator's.
	sync manifest.Position
}

// Entries returns the entry points at or below dir, by path, and the folders
// beside them that look like clusters too.
func Entries(dir string, bounds Bounds) (entries []Entry, others []string) {
	found := collect(dir)
	holders := found.holders
	// A folder with Kustomizations at its top is an entry point itself, unless it is the root.
	direct := slices.ContainsFunc(holders, func(file string) bool { return filepath.Dir(file) == dir })
	var named, selfApplied []Entry
	for _, h := range found.hints {
		if !h.bootstrap && (direct || len(named) > 0) {
			continue
		}
		for _, e := range h.resolve(dir, bounds) {
			switch {
			case !Within(dir, e.Dir), direct && e.Dir != dir && !Within(dir, e.Root):
			case h.bootstrap:
				named = append(named, e)
			case e.Dir != e.Root && Within(e.Dir, h.file) && count(holders, e.Dir) > 1:
				selfApplied = append(selfApplied, e)
			}
		}
	}
	entries = named
	if len(entries) == 0 && !direct {
		entries = append(clusterFolders(dir, holders), bootstrapFolders(dir, holders)...)
	}
	if len(entries) == 0 {
		entries = selfApplied
	}
	if len(entries) > 0 {
		entries = append(entries, found.damaged(dir, bounds, entries)...)
		others = found.others(dir, entries)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Dir, b.Dir) })
	return slices.CompactFunc(entries, func(a, b Entry) bool { return a.Dir == b.Dir }), others
}

func count(files []string, dir string) (n int) {
	for _, file := range files {
		if Within(dir, file) {
			n++
		}
	}
	return n
}

// clusterFolders returns each clusters/NAME that holds a Kustomization, and its
// siblings that are overlays, which may take theirs from it.
func clusterFolders(dir string, holders []string) (entries []Entry) {
	parents := map[string]bool{}
	add := func(folder string) {
		entries = append(entries, Entry{Dir: folder, Reason: "a folder of clusters/ that holds Flux Kustomizations"})
	}
	for _, file := range holders {
		if outermost := clusterFolder(dir, file); outermost != "" {
			add(outermost)
			parents[filepath.Dir(outermost)] = true
		}
	}
	for parent := range parents {
		siblings, _ := os.ReadDir(parent) // It was listed a moment ago.
		for _, sibling := range siblings {
			if folder := filepath.Join(parent, sibling.Name()); sibling.IsDir() && len(references(folder)) > 0 {
				add(folder)
			}
		}
	}
	return entries
}

// clusterFolder returns the outermost clusters/NAME below dir that holds file, or "".
func clusterFolder(dir, file string) (outermost string) {
	for folder := filepath.Dir(file); folder != dir; folder = filepath.Dir(folder) {
		if filepath.Base(filepath.Dir(folder)) == "clusters" {
			outermost = folder
		}
	}
	return outermost
}

// bootstrapFolders finds the clusters of a template repository, whose
// flux-system/gotk-sync.yaml is blank until flux bootstrap has run.
func bootstrapFolders(dir string, holders []string) (entries []Entry) {
	for _, file := range slices.Compact(slices.Clone(holders)) {
		folder := filepath.Dir(file)
		if _, err := os.Lstat(filepath.Join(folder, Bootstrap, syncFile)); err == nil && folder != dir {
			entries = append(entries, Entry{Dir: folder, Reason: "the folder of flux-system/gotk-sync.yaml"})
		}
	}
	return entries
}

// resolve finds the folders that a hint means, under the nearest ancestor that has them.
func (h hint) resolve(dir string, bounds Bounds) (entries []Entry) {
	relative := CleanPath(h.path)
	if relative == "." {
		root := filepath.Dir(h.file)
		if filepath.Base(root) == Bootstrap {
			root = filepath.Dir(root)
		} else if root = bounds.Top(root); root == "" {
			root = dir
		}
		return []Entry{{Dir: root, Root: root, Source: h.source, Reason: h.reason}}
	}
	if strings.Contains(relative, "${") {
		relative = regexp.MustCompile(`\$\{[^}]*\}`).ReplaceAllString(relative, "*")
	}
	for _, root := range bounds.ancestors(filepath.Dir(h.file)) {
		matches, _ := fs.Glob(os.DirFS(root), relative) // A path that is no pattern matches nothing.
		for _, match := range matches {
			if folder := filepath.Join(root, match); isFolder(folder) {
				entries = append(entries, Entry{Dir: folder, Root: root, Source: h.source, Reason: h.reason})
			}
		}
		if len(entries) > 0 {
			break
		}
	}
	return entries
}
