package layout

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/policy"
)

// damaged returns the clusters whose bootstrap file cannot be read or names no
// folder. Beside a sound cluster they would otherwise go unchecked.
func (s *survey) damaged(sound []Entry) (entries []Entry) {
	dir, bounds := s.dir, s.bounds
	for _, file := range s.brokenStarts {
		if folder := homeOf(dir, file); folder != "" && !overlaps(sound, folder) && !isTemplate(folder) {
			entries = append(entries, Entry{Dir: folder, Damaged: file, Reason: "the folder of a broken " + filepath.Base(file)})
		}
	}
	for _, h := range s.hints {
		folder := homeOf(dir, h.file)
		// The paths of an OCI artifact or a bucket need not be the repository's.
		if !h.bootstrap || folder == "" || overlaps(sound, folder) || h.source.Kind != "" && h.source.Kind != "GitRepository" ||
			isTemplate(h.path) || isTemplate(folder) || len(s.resolve(h)) > 0 {
			continue
		}
		// One that was moved far away, as into an archive, is no longer a cluster.
		top, _, _ := strings.Cut(CleanPath(h.path), "/")
		if !isSibling(sound, folder) && !slices.ContainsFunc(bounds.Ancestors(folder), func(root string) bool { return Within(filepath.Join(root, top), folder) }) {
			continue
		}
		e := Entry{Dir: folder, Source: h.source, Damaged: h.file, Reason: h.reason + " is written there, but names no folder"}
		if h.sync.File != "" {
			e.Faults = []policy.Finding{{Rule: policy.BuildFailed, Position: h.sync, Message: fmt.Sprintf("the sync.path %s does not exist", h.path), Fix: "write the path of the cluster's folder, from the top of the repository"}}
		}
		entries = append(entries, e)
	}
	return entries
}

// homeOf returns the folder of the cluster that a bootstrap file lies in, or "".
func homeOf(dir, file string) string {
	if folder := filepath.Dir(file); filepath.Base(folder) == Bootstrap && filepath.Base(file) == SyncFile && folder != dir {
		return filepath.Dir(folder)
	}
	return clusterFolder(dir, file)
}

// others returns the folders that look like clusters, and are no entry points.
func (s *survey) others(entries, selfApplied []Entry) (folders []string) {
	dir := s.dir
	files := slices.Compact(slices.Concat(s.holders, s.broken))
	for _, e := range append(s.clusterFolders(files), selfApplied...) {
		folders = append(folders, e.Dir)
	}
	for _, file := range files {
		folders = append(folders, homeOf(dir, file))
		// Clusters may be grouped, as in clusters/eu/prod.
		group := clusterFolder(dir, file)
		for folder := filepath.Dir(file); Within(group, folder); folder = filepath.Dir(folder) {
			if isSibling(entries, folder) {
				folders = append(folders, folder)
			}
		}
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(folder string) bool {
		return folder == "" || overlaps(entries, folder) || isTemplate(folder) || inClusters(folder) && holdsOnlyBootstrap(folder)
	})
}

func overlaps(entries []Entry, folder string) bool {
	return slices.ContainsFunc(entries, func(e Entry) bool { return Within(e.Dir, folder) || Within(folder, e.Dir) })
}

func isSibling(entries []Entry, folder string) bool {
	return slices.ContainsFunc(entries, func(e Entry) bool { return filepath.Dir(e.Dir) == filepath.Dir(folder) })
}
