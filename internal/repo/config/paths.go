package config

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

// resolver keeps the file's paths within some repositories.
type resolver struct {
	*File
	repositories []string
	errs         []error
}

// resolve makes the paths start at the working directory.
func (f *File) resolve(repositories []string) error {
	r := &resolver{File: f, repositories: repositories}
	if written := f.Root; written != "" {
		if f.Root = r.path("/root", written, r.inside); f.Root == "" {
			r.errs = append(r.errs, f.Absent...) // No command can do without it.
		}
	}
	f.Clusters, f.Policies = r.paths("/clusters", f.Clusters), r.paths("/policies", f.Policies)
	for _, dir := range f.Policies {
		// Reading the policies says what else is wrong.
		_ = filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type()&fs.ModeSymlink != 0 && !r.inside(Real(file)) {
				r.errs = append(r.errs, f.Errorf("/policies", "the link %s leads outside the repository", file))
			}
			return nil
		})
	}
	for _, name := range sortedKeys(f.Sources) {
		if f.Sources[name] = r.path(field.Join("/sources", name), f.Sources[name], r.insideOrBeside); f.Sources[name] == "" {
			delete(f.Sources, name)
		}
	}
	return join(r.errs)
}

func (r *resolver) paths(pointer string, written []string) (found []string) {
	for i, entry := range written {
		if name := r.path(field.Join(pointer, i), entry, r.inside); name != "" {
			found = append(found, name)
		}
	}
	return found
}

// path returns "" for one that is refused or absent.
func (r *resolver) path(pointer, written string, allowed func(disk string) bool) string {
	// A file that was written on Windows is read in CI too.
	disk := filepath.FromSlash(strings.ReplaceAll(written, `\`, "/"))
	if !filepath.IsAbs(disk) {
		disk = filepath.Join(r.Dir, disk)
	}
	switch disk = Real(disk); {
	case strings.TrimSpace(written) == "":
		r.errs = append(r.errs, r.Errorf(pointer, "the path is empty"))
	case !allowed(disk):
		r.errs = append(r.errs, r.Errorf(pointer, "%s leads outside the repository: name such a path on the command line", written))
	case !exists(disk):
		hint := suggest.Hint("")
		if allowed(Real(filepath.Dir(disk))) {
			hint = r.nearest(disk)
		}
		r.Absent = append(r.Absent, r.Errorf(pointer, "%s does not exist%s", written, hint.In(": %s")))
	case relative(r.cwd, disk) == "-":
		return "./-" // Not standard input.
	default:
		return relative(r.cwd, disk)
	}
	return ""
}

func (r *resolver) nearest(disk string) suggest.Hint {
	entries, _ := os.ReadDir(filepath.Dir(disk)) // Without the folder there is no guess.
	var names []string
	for _, e := range entries {
		names = append(names, e.Name())
	}
	if near := suggest.Nearest(filepath.Base(disk), names); near != "" {
		return suggest.Ask(r.Relative(filepath.Join(filepath.Dir(disk), near)))
	}
	return ""
}

// inside leaves out .git, where a CI runner keeps its token.
func (r *resolver) inside(disk string) bool {
	return slices.ContainsFunc(r.repositories, func(top string) bool {
		return layout.Within(top, disk) && !slices.Contains(strings.Split(filepath.ToSlash(relative(top, disk)), "/"), ".git")
	})
}

// insideOrBeside also allows a checkout next to the repository. The repository
// may lie in a home folder, next to .kube, or in a container, next to /etc.
func (r *resolver) insideOrBeside(disk string) bool {
	return r.inside(disk) || slices.ContainsFunc(r.repositories, func(top string) bool {
		parent := filepath.Dir(top)
		below := "/" + filepath.ToSlash(relative(parent, disk))
		return !strings.Contains(below, "/.") && (parent != filepath.Dir(parent) || layout.Bounds{}.Top(disk) != "")
	})
}

// Excludes reports whether exclude names a file or folder, or a folder above it.
func (f *File) Excludes(name string) bool {
	if len(f.Exclude) == 0 {
		return false
	}
	for name = f.Relative(name); filepath.IsLocal(name) && name != "."; name = path.Dir(name) {
		if slices.ContainsFunc(f.Exclude, func(glob string) bool { return doublestar.MatchUnvalidated(glob, name) }) {
			return true
		}
	}
	return false
}

// IdleExcludes returns an error for each glob of exclude that matches nothing.
func (f *File) IdleExcludes() (errs []error) {
	for i, glob := range f.Exclude {
		matched := false
		_ = doublestar.GlobWalk(os.DirFS(f.Dir), glob, func(string, fs.DirEntry) error {
			matched = true
			return fs.SkipAll // One match is enough.
		}, doublestar.WithNoFollow())
		if !matched {
			errs = append(errs, f.Errorf(field.Join("/exclude", i), "%s matches no file", glob))
		}
	}
	return errs
}
