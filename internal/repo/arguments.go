package render

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
)

const stdinName = "<stdin>"

// seeds reads one argument.
func (l *loader) seeds(arg string) ([]*seed, error) {
	if arg == "-" {
		if l.Stdin == nil {
			return nil, errors.New("standard input is not available")
		}
		data, err := manifest.ReadAll(l.Stdin)
		if err != nil {
			return nil, fmt.Errorf("reading standard input: %w", err)
		}
		s := &seed{name: "-", near: l.bounds.Dir, built: build.File(stdinName, data)}
		if s.isEmpty() {
			return nil, errors.New("no Flux object in standard input: did the command before the pipe fail?")
		}
		return []*seed{s}, nil
	}
	disk := l.disk(arg)
	info, err := os.Stat(disk)
	switch {
	case errors.Is(err, fs.ErrNotExist) && layout.Within(l.bounds.Export, disk):
		return []*seed{{name: l.name(disk), near: l.bounds.Dir}}, nil
	case err != nil:
		return nil, argumentError(arg, err)
	case info.IsDir():
		return l.folderSeeds(disk)
	case slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(disk)):
		// Unless it is a Flux Kustomization that happens to have this name.
		if s, err := l.fileSeed(arg, disk); err != nil || s.isEntry() {
			return []*seed{s}, err
		}
		s, err := l.folderSeed(layout.Entry{Dir: filepath.Dir(disk)})
		return []*seed{s}, err
	}
	s, err := l.fileSeed(arg, disk)
	if err == nil && info.Mode()&fs.ModeNamedPipe != 0 && s.isEmpty() {
		return nil, fmt.Errorf("no Flux object in %s: did the command that writes to it fail?", arg)
	}
	return []*seed{s}, err
}

func argumentError(arg string, err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot read %s: %w", arg, err)
}

func (l *loader) fileSeed(arg, disk string) (*seed, error) {
	data, err := manifest.ReadFile(disk)
	if err != nil {
		return nil, argumentError(arg, err)
	}
	name := filepath.ToSlash(filepath.Clean(arg))
	return &seed{name: name, near: filepath.Dir(disk), built: build.File(name, data)}, nil
}

func (l *loader) folderSeeds(dir string) ([]*seed, error) {
	entries, others := layout.Entries(dir, l.bounds)
	if len(entries) == 0 {
		entries = []layout.Entry{{Dir: dir}}
	}
	var seeds []*seed
	for _, entry := range entries {
		s, err := l.folderSeed(entry)
		if err != nil {
			return nil, err
		}
		if s.named = entry.Reason != ""; entry.Dir != dir {
			s.discovered = entry.Reason
		}
		s.others = others
		seeds = append(seeds, s)
	}
	return seeds, nil
}

func (l *loader) folderSeed(entry layout.Entry) (*seed, error) {
	s := &seed{name: l.name(entry.Dir), near: entry.Dir, folder: true, source: entry.Source, stated: entry.Root != ""}
	s.damaged, s.faults = entry.Damaged, entry.Faults
	if l.root != "" && !layout.Within(l.root, entry.Dir) {
		return nil, fmt.Errorf("%s is outside the root %s", s.name, l.Root)
	}
	if s.root = cmp.Or(l.root, entry.Root); s.root == "" {
		s.root = l.bounds.Enclosing(entry.Dir)
	}
	l.buildSeed(s)
	return s, nil
}

func (l *loader) buildSeed(s *seed) {
	relative, _ := filepath.Rel(s.root, s.near) // The root is an ancestor.
	dir, err := l.open(s.root, "").Lookup(filepath.ToSlash(relative))
	if errors.Is(err, artifact.ErrExcluded) {
		// Whoever names an ignored folder wants it read.
		dir, err = artifact.Open(s.root, artifact.Options{Name: l.name, Unfiltered: true}).Lookup(filepath.ToSlash(relative))
	}
	if err != nil {
		s.built = build.Result{Problems: []build.Problem{{Position: manifest.Position{File: s.name}, Message: s.name + " " + err.Error()}}}
		return
	}
	s.built = build.Folder(dir, build.Options{Plain: true})
	for _, fault := range s.faults {
		fault.File = l.name(fault.File)
		s.built.Problems = append(s.built.Problems, build.Problem{Position: fault.Position, Message: fault.Message, Fix: "correct the path"})
	}
}
