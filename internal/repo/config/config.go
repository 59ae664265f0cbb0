// Package config reads .helmlatch.yaml, which says what a repository's manifests
// cannot. A pull request can edit the file, so nothing in it runs a program or
// turns the network on, and its paths stay in the checkout.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
	"github.com/helmlatch/helmlatch/policy"
)

// FileName is the name under which the file is found.
const FileName = ".helmlatch.yaml"

// Settings are the keys of the file. After Load, a path starts at the working
// directory, and those that do not exist are left out.
type Settings struct {
	Clusters []string `yaml:"clusters"`
	Root     string   `yaml:"root"`
	// Exclude has globs, which start at the file's folder.
	Exclude []string `yaml:"exclude"`
	// Sources maps Kind/namespace/name to a folder.
	Sources            map[string]string `yaml:"sources"`
	Vars               map[string]string `yaml:"vars"`
	Policies           []string          `yaml:"policies"`
	CRDs               []string          `yaml:"crds"`
	StrictSubstitution *bool             `yaml:"strictSubstitution"`
	Accept             []Acceptance      `yaml:"accept"`
	Charts             Charts            `yaml:"charts"`
}

// Charts says how to render charts, once a flag has asked for that.
type Charts struct {
	// KubeVersion is a semantic version, with or without a v or a patch number.
	KubeVersion string `yaml:"kubeVersion"`
	// ProvidedAPIs are the API groups that are installed before Flux, or outside it.
	ProvidedAPIs []string `yaml:"providedAPIs"`
	// Mirrors maps the start of a URL to its replacement. Both are oci, https or http, with no credentials.
	Mirrors map[string]string `yaml:"mirrors"`
}

// File is a repository's settings, with the flags laid over them. Without a file they are the flags alone.
type File struct {
	Settings
	// Name is what messages call the file, and Dir is its folder, absolute and
	// free of links. Without a file, they say where to create one.
	Name, Dir string
	Exists    bool
	// Absent has an error for each entry that names nothing on disk.
	Absent []error
	// Unread has an error for each source that was left out, since its folder is outside the checkout.
	Unread []error

	cwd string
	// found is set if no flag named the file.
	found    bool
	document yamlfile.Document
}

// Find reads the nearest file at or above start, up to the top of its Git checkout.
func Find(start string, flags Flags) (*File, error) {
	cwd, start := Real("."), Real(start)
	if info, err := os.Stat(start); err != nil {
		start = cwd // A pipe has no folder, and the command reports a path that is missing.
	} else if !info.IsDir() {
		start = filepath.Dir(start)
	}
	top := layout.Bounds{}.Top(start)
	for _, dir := range (layout.Bounds{}).Ancestors(start) {
		f := &File{Name: relative(cwd, filepath.Join(dir, FileName)), Dir: dir, cwd: cwd, found: true}
		if _, err := os.Lstat(f.Name); err == nil {
			repository := cmp.Or(top, dir)
			if info, err := os.Stat(f.Name); err != nil || !info.Mode().IsRegular() || !layout.Within(repository, Real(f.Name)) {
				return nil, fmt.Errorf("%s is not a file of the repository", f.Name)
			}
			return f, f.read(flags, repository)
		}
		if near := relative(cwd, filepath.Join(dir, ".helmlatch.yml")); exists(near) {
			return nil, fmt.Errorf("%s is not read: rename it to %s, or name it with --config", near, FileName)
		}
	}
	if top == "" && layout.Within(cwd, start) {
		top = cwd
	}
	dir := cmp.Or(top, start)
	f := &File{Name: relative(cwd, filepath.Join(dir, FileName)), Dir: dir, cwd: cwd}
	f.take(flags)
	return f, nil
}

// Load reads a file that the user named for some arguments. If it lies outside
// their checkouts and that of the working directory, it may name any folder.
func Load(name string, flags Flags, args ...string) (*File, error) {
	f := &File{Name: name, Dir: Real(filepath.Dir(name)), cwd: Real(".")}
	top := layout.Bounds{}.Top
	for _, arg := range append(slices.Clip(args), cmp.Or(flags.Root, "."), ".") {
		dir := Real(arg)
		if checkout := cmp.Or(top(dir), dir); layout.Within(checkout, f.Dir) {
			return f, f.read(flags, cmp.Or(top(dir), top(f.Dir), dir))
		}
	}
	return f, f.read(flags, "")
}

// read takes the checkout that the file's paths must stay in, or "" for a file that no pull request can edit.
func (f *File) read(flags Flags, checkout string) error {
	data, err := yamlfile.ReadFile(f.Name)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		return fmt.Errorf("cannot read %s: %w", f.Name, err)
	}
	f.Exists = true
	if err := f.decode(data); err != nil {
		return err
	}
	if err := f.validate(); err != nil {
		return err
	}
	f.yield(flags)
	err = f.resolve(checkout)
	f.take(flags)
	return err
}

// Errorf returns an error about the entry at a JSON pointer, with its file and line.
func (f *File) Errorf(pointer, format string, args ...any) error {
	position := f.document.Locate(pointer)
	position.File = f.Name
	return policy.Finding{Position: position, Message: (&field.Error{Field: pointer, Cause: fmt.Sprintf(format, args...)}).Error()}
}

// Real returns the absolute path of a name, without links if it exists.
func Real(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		name = resolved
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	cwd, _ := os.Getwd() // Reading the manifests reports a working directory that has gone.
	if resolved, err := filepath.EvalSymlinks(cwd); err == nil {
		cwd = resolved
	}
	return filepath.Join(cwd, name)
}

// Relative returns a path as the file would have it.
func (f *File) Relative(name string) string {
	if !filepath.IsAbs(name) {
		name = filepath.Join(f.cwd, name)
	}
	return filepath.ToSlash(relative(f.Dir, name))
}

func relative(from, to string) string {
	if name, err := filepath.Rel(from, to); err == nil {
		return name
	}
	return to
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
