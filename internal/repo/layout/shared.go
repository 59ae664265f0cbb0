package layout

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// placeholder matches the name of a folder that is there to be copied, or to be replaced in a path. Only
// such a word tells a template from a cluster that was moved without its bootstrap.
var placeholder = regexp.MustCompile(`(?i)(^|[-_.])templates?$|(^|[^a-z])cluster[-_]?name([^a-z]|$)|^[{<]`)

func isTemplate(folder string) bool { return placeholder.MatchString(filepath.Base(folder)) }

// withoutTemplates leaves out the folders that clusters are copied from, unless
// there are no others: a template repository is checked as it is.
func withoutTemplates(entries []Entry) []Entry {
	if kept := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return isTemplate(e.Dir) }); len(kept) > 0 {
		return kept
	}
	return entries
}

func inClusters(folder string) bool { return filepath.Base(filepath.Dir(folder)) == "clusters" }

// shareBootstrap replaces a repository's only bootstrap, if its folder of clusters/ holds nothing
// else, by the folders beside it: each cluster starts from it, and then has its own applied by hand.
func (s *survey) shareBootstrap(named []Entry) (entries []Entry) {
	for _, e := range named {
		var users []Entry
		alone := !slices.ContainsFunc(named, func(other Entry) bool { return other.Dir != e.Dir && isSibling([]Entry{e}, other.Dir) })
		if alone && inClusters(e.Dir) && Within(e.Dir, e.start) && holdsOnlyBootstrap(e.Dir) {
			users = slices.DeleteFunc(s.clusterFolders(s.holders), func(user Entry) bool {
				return !Within(filepath.Dir(e.Dir), user.Dir) || isTemplate(user.Dir) || overlaps(named, user.Dir) || s.hasBootstrap(user.Dir) || s.isApplied(user.Dir)
			})
		}
		for _, user := range users {
			user.SharedBootstrap, user.Source = e.start, e.Source
			entries = append(entries, user)
		}
		if len(users) == 0 {
			entries = append(entries, e)
		}
	}
	return entries
}

func holdsOnlyBootstrap(folder string) bool {
	return !slices.ContainsFunc(readKustomization(folder).targets, func(target string) bool { return !Within(filepath.Join(folder, Bootstrap), target) }) &&
		!slices.ContainsFunc(listFolder(folder), func(name string) bool {
			return name != filepath.Join(folder, Bootstrap) && name != kustomizationIn(folder) && (yamlfile.IsYAML(name) || isFolder(name))
		})
}

func (s *survey) hasBootstrap(folder string) bool {
	return slices.ContainsFunc(s.brokenStarts, func(file string) bool { return Within(folder, file) }) ||
		slices.ContainsFunc(s.hints, func(h hint) bool { return h.bootstrap && Within(folder, h.file) })
}

// isApplied reports whether a Kustomization from elsewhere has its path in folder.
func (s *survey) isApplied(folder string) bool {
	return slices.ContainsFunc(s.hints, func(h hint) bool {
		return !Within(folder, h.file) && slices.ContainsFunc(s.resolve(h), func(e Entry) bool { return Within(folder, e.Dir) })
	})
}
