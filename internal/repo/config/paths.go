package config

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

// resolver keeps the file's paths within its checkout.
type resolver struct {
	*File
	checkout string
	errs     []error
}

// resolve makes the paths start at the working directory.
func (f *File) resolve(checkout string) error {
	r := &resolver{File: f, checkout: checkout}
	if written := f.Root; written != "" {
		if f.Root = r.path("/root", written); f.Root == "" {
			r.errs = append(r.errs, f.Absent...) // No command can do without it.
		}
	}
	f.Clusters, f.Policies, f.CRDs = r.paths("/clusters", f.Clusters), r.trees("/policies", f.Policies), r.trees("/crds", f.CRDs)
	for _, name := range sortedKeys(f.Sources) {
		pointer, written := field.Join("/sources", name), f.Sources[name]
		if !r.allowed(r.disk(written)) {
			f.Unread = append(f.Unread, f.Errorf(pointer, "%s leads outside the repository, and was not read: pass --source %s=%[1]s", written, name))
			delete(f.Sources, name)
		} else if f.Sources[name] = r.path(pointer, written); f.Sources[name] == "" {
			delete(f.Sources, name)
		}
	}
	return join(r.errs)
}

func (r *resolver) paths(pointer string, written []string) (found []string) {
	for i, entry := range written {
		if name := r.path(field.Join(pointer, i), entry); name != "" {
			found = append(found, name)
		}
	}
	return found
}

// trees is paths for files and folders that are read whole.
func (r *resolver) trees(pointer string, written []string) []string {
	found := r.paths(pointer, written)
	for _, dir := range found {
		// Reading them says what else is wrong.
		_ = filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type()&fs.ModeSymlink != 0 && !r.allowed(file) {
				r.errs = append(r.errs, r.Errorf(pointer, "the link %s leads outside the repository", file))
			}
			return nil
		})
	}
	return found
}

func (r *resolver) disk(written string) string {
	// A file that was written on Windows is read in CI too.
	disk := filepath.FromSlash(strings.ReplaceAll(written, `\`, "/"))
	if !filepath.IsAbs(disk) {
		disk = filepath.Join(r.Dir, disk)
	}
	return disk
}

// path returns "" for one that is refused or absent.
func (r *resolver) path(pointer, written string) string {
	switch disk := Real(r.disk(written)); {
	case strings.TrimSpace(written) == "":
		r.errs = append(r.errs, r.Errorf(pointer, "the path is empty"))
	case !r.allowed(r.disk(written)):
		r.errs = append(r.errs, r.Errorf(pointer, "%s leads outside the repository: name such a path on the command line", written))
	case !exists(disk):
		r.Absent = append(r.Absent, r.Errorf(pointer, "%s does not exist%s", written, r.nearest(disk).In(": %s")))
	case relative(r.cwd, disk) == "-":
		return "./-" // Not standard input.
	default:
		return relative(r.cwd, disk)
	}
	return ""
}

func (r *resolver) nearest(disk string) suggest.Hint {
	if !r.allowed(filepath.Dir(disk)) {
		return ""
	}
	entries, _ := os.ReadDir(filepath.Dir(disk)) // Without the folder there is no guess.
	names := lists.Map(entries, fs.DirEntry.Name)
	if near := suggest.Nearest(filepath.Base(disk), names); near != "" {
		return suggest.Ask(r.Relative(filepath.Join(filepath.Dir(disk), near)))
	}
	return ""
}

// allowed reports whether a path stays in the checkout. Its links must not have been resolved yet.
func (r *resolver) allowed(name string) bool {
	return confine.Check(name) == nil && (r.checkout == "" || layout.Within(r.checkout, Real(name)))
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
		_ = doublestar.GlobWalk(os.DirFS(f.Dir), glob, func(name string, _ fs.DirEntry) error {
			// Otherwise a glob would tell which files there are outside.
			if matched = confine.Check(filepath.Join(f.Dir, name)) == nil; !matched {
				return nil
			}
			return fs.SkipAll // One match is enough.
		}, doublestar.WithNoFollow())
		if !matched {
			errs = append(errs, f.Errorf(field.Join("/exclude", i), "%s matches no file", glob))
		}
	}
	return errs
}
