package repo

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/lib/memo"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

// workspace converts between the paths that users see and those on disk.
type workspace struct {
	cwd, checkout string
	// absolute names what is outside the working directory as the arguments did.
	absolute bool
	bounds   layout.Bounds
	root     string
	// given has the folders that the user gave for sources.
	given  map[flux.SourceRef]string
	edited map[string][]byte
	opened memo.Once[artifactKey, *artifact.Node]
}

func newWorkspace(args []string, o Options) (*workspace, error) {
	cwd, err := os.Getwd()
	if err != nil {
		return nil, fmt.Errorf("finding the working directory: %w", err)
	}
	w := &workspace{
		cwd: withoutLinks(cwd), absolute: slices.ContainsFunc(args, filepath.IsAbs), edited: o.Edited,
		given: map[flux.SourceRef]string{},
	}
	if o.Checkout != "" && o.Export != "" {
		w.checkout, w.bounds.Export = w.real(o.Checkout), w.real(o.Export)
	}
	w.bounds.Dir = w.disk(".")
	if o.Root != "" {
		if w.root, err = w.folder(o.Root); err != nil {
			return nil, fmt.Errorf("--root: %w", err)
		}
	}
	for name, dir := range o.Sources {
		source, ok := layout.ParseSource(name)
		if !ok {
			return nil, fmt.Errorf("--source %s: want Kind/namespace/name=DIR, with a Kind of %s", name, layout.SourceKinds)
		}
		disk, err := w.folder(dir)
		if err != nil {
			return nil, fmt.Errorf("--source %s: %w", name, err)
		}
		// A submodule or an untracked clone is no part of an exported commit.
		if entries, _ := os.ReadDir(disk); len(entries) == 0 {
			disk = w.real(dir)
		}
		w.given[source] = disk
	}
	return w, nil
}

func (w *workspace) folder(name string) (string, error) {
	info, err := os.Stat(w.real(name))
	if err == nil && !info.IsDir() {
		err = errors.New("not a folder")
	}
	if err := cmp.Or(w.check(name), err); err != nil {
		return "", argumentError(name, err)
	}
	return w.disk(name), nil
}

// check refuses a path that the user gave if its links, in the work tree or in the exported commit, lead astray.
func (w *workspace) check(name string) error {
	if disk := w.disk(name); layout.Within(w.bounds.Export, disk) && !layout.Within(w.bounds.Export, withoutLinks(disk)) {
		return confine.ErrLink
	}
	return confine.Check(name)
}

// withoutLinks keeps a path that does not resolve, as that of a pipe does not.
func withoutLinks(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	return name
}

func (w *workspace) real(name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(w.cwd, name)
	}
	return withoutLinks(filepath.Clean(name))
}

// disk returns where a path given by the user is read from.
func (w *workspace) disk(name string) string { return move(w.real(name), w.checkout, w.bounds.Export) }

func move(name, from, to string) string {
	if !layout.Within(from, name) {
		return name
	}
	return filepath.Join(to, name[len(from):])
}

// name returns what reports call a path on disk.
func (w *workspace) name(disk string) string {
	name := move(disk, w.bounds.Export, w.checkout)
	if relative, err := filepath.Rel(w.cwd, name); err == nil && (!w.absolute || layout.Within(w.cwd, name)) {
		name = relative
	}
	return filepath.ToSlash(name)
}

type artifactKey struct {
	dir    string
	filter artifact.Filter
}

// open returns one artifact for each folder and filter, so that its
// folders are listed once and its nodes can be compared.
func (w *workspace) open(dir string, filter artifact.Filter) *artifact.Node {
	root, _ := w.opened.Get(artifactKey{dir, filter}, func() (*artifact.Node, error) { return artifact.Open(dir, w.name, filter).WithEdits(w.edited), nil })
	return root
}
