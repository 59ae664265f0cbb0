// Package layout finds the clusters of a Flux repository, and its root.
package layout

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/policy"
)

// Bootstrap is the name that Flux gives its namespace, and the source and
// Kustomization that it starts from.
const Bootstrap = "flux-system"

// SyncFile is where flux bootstrap writes that source and Kustomization.
const SyncFile = "gotk-sync.yaml"

// componentsFile is where it writes Flux itself.
const componentsFile = "gotk-components.yaml"

// Entry is the folder from which Flux starts on one cluster.
type Entry struct {
	Dir string
	// Root and Source are empty where nothing states them.
	Root   string
	Source flux.SourceRef
	// Reason says what made it an entry point.
	Reason string
	// Damaged is the file that should have named Dir, if it fails to.
	Damaged string
	// Faults are those of Damaged that no build would show.
	Faults []policy.Finding
	// Instance is set if the Flux Operator starts from Dir.
	Instance Instance
	// SharedBootstrap is the file, in another folder, that starts Flux before Dir is applied by hand.
	SharedBootstrap string

	// start is the file that names Dir.
	start string
}

// Instance is a FluxInstance's spec, or the same fields in the values of its chart.
type Instance struct {
	Spec   gjson.Result
	Locate func(field string) graph.Position
}

// hint is a statement that Flux applies a path.
type hint struct {
	file, path, reason string
	source             flux.SourceRef
	bootstrap          bool
	// id and dependsOn are those of the Kustomization that makes it, if one does.
	id        graph.ID
	dependsOn []flux.SourceRef
	// sync is where the path stands, if it is the Flux Operator's.
	sync     graph.Position
	instance Instance
}

// Search is what the user knows of a repository, and its files do not say.
type Search struct {
	Bounds Bounds
	Vars   map[string]string
	// Excluded is true of a file or folder that is to be passed over.
	Excluded func(path string) bool
}

// Entries returns the entry points at or below dir, by path, and the folders
// beside them that look like clusters too.
func Entries(dir string, search Search) (entries []Entry, others []string) {
	s := collect(dir, search)
	// A folder with Kustomizations at its top is an entry point itself, unless it is the root.
	direct := slices.ContainsFunc(s.holders, func(file string) bool { return filepath.Dir(file) == dir })
	var named, selfApplying []Entry
	for _, h := range s.hints {
		if !h.bootstrap && (direct || !strings.Contains(filepath.ToSlash(h.file), "/"+CleanPath(h.path)+"/")) {
			continue
		}
		for _, e := range s.resolve(h) {
			switch {
			case !Within(dir, e.Dir), direct && e.Dir != dir && !Within(dir, e.Root):
			case h.bootstrap:
				named = append(named, e)
			case e.Dir != e.Root && Within(e.Dir, h.file):
				selfApplying = append(selfApplying, e)
			}
		}
	}
	// Two sources may apply one folder, as a public repository and its private half do.
	slices.SortStableFunc(selfApplying, func(a, b Entry) int { return s.uses[b.Source] - s.uses[a.Source] })
	named, roots := s.withoutNamesakes(named, selfApplying)
	// An app may apply its own folder too, but no other Kustomization.
	selfApplied := slices.DeleteFunc(selfApplying, func(e Entry) bool { return count(s.holders, e.Dir) < 2 })
	entries = append(s.shareBootstrap(named), roots...)
	if !direct && !slices.ContainsFunc(named, func(e Entry) bool { return !isTemplate(e.Dir) }) {
		entries = append(entries, s.unnamed(selfApplied)...)
	} else if !direct {
		// One that holds a Flux of its own is a cluster, however the others start.
		for _, e := range selfApplied {
			if count(s.components, e.Dir) > 0 && !overlaps(entries, e.Dir) {
				entries = append(entries, e)
			}
		}
	}
	entries = slices.DeleteFunc(entries, func(e Entry) bool { return search.Excluded(e.Dir) })
	if entries = withoutTemplates(entries); len(entries) > 0 {
		entries = append(entries, s.damaged(entries)...)
		others = slices.DeleteFunc(s.others(entries, selfApplied), search.Excluded)
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return strings.Compare(a.Dir, b.Dir) })
	return slices.CompactFunc(entries, func(a, b Entry) bool { return a.Dir == b.Dir }), others
}

// unnamed returns the entry points of a repository in which no bootstrap names any.
func (s *survey) unnamed(selfApplied []Entry) []Entry {
	folders := append(s.clusterFolders(s.holders), bootstrapFolders(s.dir, s.holders)...)
	// A cluster's folder may keep what Flux applies in a subfolder, beside the files of other tools.
	folders = slices.DeleteFunc(folders, func(folder Entry) bool {
		return slices.ContainsFunc(selfApplied, func(e Entry) bool {
			return e.Dir != folder.Dir && Within(folder.Dir, e.Dir) && count(s.holders, e.Dir) == count(s.holders, folder.Dir)
		})
	})
	return append(folders, slices.DeleteFunc(slices.Clone(selfApplied), func(e Entry) bool {
		// A path such as ./deploy in another source may name a folder above its Kustomization by chance.
		leadsTo := func(other Entry) bool {
			return other.Dir != e.Dir && s.filesApplied(other.Dir)[e.start] && !s.filesApplied(e.Dir)[other.start]
		}
		return slices.ContainsFunc(folders, func(folder Entry) bool { return Within(folder.Dir, e.Dir) }) || slices.ContainsFunc(selfApplied, leadsTo)
	})...)
}

// MostUsed returns the one of the sources that most Kustomizations below dir name.
func MostUsed(dir string, search Search, sources []flux.SourceRef) flux.SourceRef {
	if len(sources) == 1 {
		return sources[0]
	}
	uses := collect(dir, search).uses
	return slices.MaxFunc(sources, func(a, b flux.SourceRef) int { return uses[a] - uses[b] })
}

func count(files []string, dir string) (n int) {
	for _, file := range files {
		if Within(dir, file) {
			n++
		}
	}
	return n
}

// clusterFolders returns each clusters/NAME that holds one of files, and its
// siblings that are overlays, which may take their Kustomizations from it.
func (s *survey) clusterFolders(files []string) (entries []Entry) {
	folders, parents := map[string]bool{}, map[string]bool{}
	for _, file := range files {
		if folder := clusterFolder(s.dir, file); folder != "" {
			folders[folder], parents[filepath.Dir(folder)] = true, true
		}
	}
	for parent := range parents {
		for _, folder := range listFolder(parent) {
			if isFolder(folder) && len(s.kustomization(folder).targets) > 0 {
				folders[folder] = true
			}
		}
	}
	if inClusters(s.dir) && len(s.ungrouped(s.dir)) > 1 {
		folders[s.dir] = true
	}
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		for _, member := range s.ungrouped(folder) {
			entries = append(entries, Entry{Dir: member, Reason: "a folder of clusters/ that holds Flux Kustomizations"})
		}
	}
	return entries
}

// clusterFolder returns the outermost clusters/NAME below dir that holds file, or "".
func clusterFolder(dir, file string) (outermost string) {
	for folder := filepath.Dir(file); folder != dir; folder = filepath.Dir(folder) {
		if inClusters(folder) {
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
		if _, err := os.Lstat(filepath.Join(folder, Bootstrap, SyncFile)); err == nil && folder != dir {
			entries = append(entries, Entry{Dir: folder, Reason: "the folder of flux-system/gotk-sync.yaml"})
		}
	}
	return entries
}
