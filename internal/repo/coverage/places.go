package coverage

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

// Places sums up sorted files as the largest folders below top of which nothing was
// reached. A file next to one that was reached stands for itself.
func Places(top string, files []string, reached map[string]bool) []string {
	used := map[string]bool{}
	for name := range reached {
		for ; !used[name]; name = filepath.Dir(name) {
			used[name] = true
		}
	}
	var places []string
	for _, place := range files {
		for dir := filepath.Dir(place); dir != top && layout.Within(top, dir) && !used[dir]; dir = filepath.Dir(dir) {
			place = dir
		}
		places = append(places, place)
	}
	return slices.Compact(places)
}

// SourceFolder guesses which folder of top a source is made from: the only one that has
// every path which is asked of the source, with unreached files under them. It returns "" for none.
func SourceFolder(top string, source flux.SourceRef, paths, unreached []string) (folder string) {
	// Every folder has the path ".".
	if !slices.ContainsFunc(paths, func(path string) bool { return path != "." }) {
		return ""
	}
	tried := map[string]bool{}
	for _, file := range unreached {
		for dir := filepath.Dir(file); layout.Within(top, dir) && !tried[dir]; dir = filepath.Dir(dir) {
			tried[dir] = true
			// Another branch or a fork has the same paths, and other files.
			isOtherCheckout := dir != top && layout.Bounds{}.Top(dir) == dir
			if source.Kind == "GitRepository" && !isOtherCheckout || !fits(dir, paths, unreached) {
				continue
			}
			if folder != "" {
				return ""
			}
			folder = dir
		}
	}
	return folder
}

func fits(dir string, paths, unreached []string) bool {
	for _, path := range paths {
		if info, err := os.Stat(filepath.Join(dir, path)); err != nil || !info.IsDir() {
			return false
		}
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		folder := filepath.Join(dir, path)
		return slices.ContainsFunc(unreached, func(file string) bool { return layout.Within(folder, file) })
	})
}
