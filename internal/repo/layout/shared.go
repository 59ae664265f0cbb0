package layout

import (
	"path/filepath"
	"regexp"
	"slices"

	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

var (
	// placeholder matches what a script or a person is meant to replace in a path.
	placeholder = regexp.MustCompile(`[{<%]|[A-Z_]{4}|__|(?i)\b((cluster|env|environment)[-_]?name|(change|replace)[-_]?me|your[-_]\w+|xxx+)\b`)
	// templateName matches a folder that is there to be copied.
	templateName = regexp.MustCompile(`^[{<$%]|^__.*__$|^[A-Z]+_NAME$|(?i)^(clusters?[-_.]|_)?(templates?|skeleton)$|[-_.]template$`)
	baseName     = regexp.MustCompile(`^_?bases?$`)
	// sharedName may also be a cluster's: one for shared services.
	sharedName = regexp.MustCompile(`^_?(bases?|common|shared)$`)
)

func isNamed(name *regexp.Regexp, folder string) bool { return name.MatchString(filepath.Base(folder)) }

// withoutTemplates leaves out the folders that clusters are copied from or built
// on, unless there are no others: a template repository is checked as it is.
func (s *survey) withoutTemplates(entries []Entry) []Entry {
	kept := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
		// What a bootstrap names is a cluster, and a placeholder left in it a fault.
		return isNamed(templateName, e.Dir) || e.Root == "" && (s.hasPlaceholder(e.Dir) || isNamed(baseName, e.Dir) && inClusters(e.Dir))
	})
	if len(kept) == 0 {
		return entries
	}
	return kept
}

// hasPlaceholder reports whether a Kustomization in folder has a path that waits to be filled in.
func (s *survey) hasPlaceholder(folder string) bool {
	return slices.ContainsFunc(s.hints, func(h hint) bool {
		// Flux fills in a variable, and another source may have any path.
		return Within(folder, h.file) && !variable.MatchString(h.path) && h.source.Name == Bootstrap &&
			placeholder.MatchString(h.path) && len(s.resolve(h)) == 0
	})
}

func inClusters(folder string) bool { return filepath.Base(filepath.Dir(folder)) == "clusters" }

// shareBootstrap finds a folder of clusters/ that every cluster is bootstrapped
// from, before its own folder is applied by hand. Those folders are the clusters.
func (s *survey) shareBootstrap(named []Entry) []Entry {
	entries := slices.Clone(named)
	for _, e := range named {
		if !inClusters(e.Dir) || !Within(e.Dir, e.start) {
			continue
		}
		bare, shared := holdsOnlyBootstrap(e.Dir), isNamed(sharedName, e.Dir)
		alone := !slices.ContainsFunc(named, func(other Entry) bool { return other.Dir != e.Dir && isSibling([]Entry{e}, other.Dir) })
		if common := bare && shared || alone && (bare || shared); !common {
			continue
		}
		users := slices.DeleteFunc(s.withoutTemplates(append(clusterFolders(s.dir, s.holders), e)), func(user Entry) bool {
			return !isSibling([]Entry{e}, user.Dir) || overlaps(named, user.Dir) || s.hasBootstrap(user.Dir) || s.isApplied(user.Dir)
		})
		for _, user := range users {
			user.SharedBootstrap, user.Source = e.start, e.Source
			entries = append(entries, user)
		}
		if shared && (len(users) > 0 || !alone) {
			entries = slices.DeleteFunc(entries, func(other Entry) bool { return other.Dir == e.Dir })
		}
	}
	if len(entries) == 0 {
		return named
	}
	return entries
}

func holdsOnlyBootstrap(folder string) bool {
	return !slices.ContainsFunc(references(folder), func(target string) bool { return !Within(filepath.Join(folder, Bootstrap), target) }) &&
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
