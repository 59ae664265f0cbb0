package repo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
	"github.com/helmlatch/helmlatch/policy"
)

const stdinName = "<stdin>"

// seeds reads one argument.
func (l *loader) seeds(arg string) ([]*seed, error) {
	if arg == "-" {
		if l.Stdin == nil {
			return nil, errors.New("standard input is not available")
		}
		data, err := yamlfile.ReadAll(l.Stdin)
		if err != nil {
			return nil, fmt.Errorf("reading standard input: %w", err)
		}
		s := &seed{name: "-", near: l.bounds.Dir, built: build.File(stdinName, data)}
		if s.isEmpty() {
			return nil, errors.New("no Flux object in standard input: did the command before the pipe fail?")
		}
		return []*seed{s}, nil
	}
	if err := l.check(arg); err != nil {
		return nil, argumentError(arg, err)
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
	data, err := yamlfile.ReadFile(disk)
	if err != nil {
		return nil, argumentError(arg, err)
	}
	if edited, ok := l.edited[disk]; ok {
		data = edited
	}
	name := filepath.ToSlash(filepath.Clean(arg))
	return &seed{name: name, near: filepath.Dir(disk), built: build.File(name, data)}, nil
}

func (l *loader) search(dir string) layout.Search {
	return layout.Search{Bounds: l.bounds, Vars: l.Vars, Excluded: func(file string) bool { return l.excludedBelow(dir, file) }}
}

func (l *loader) folderSeeds(dir string) ([]*seed, error) {
	entries, others := layout.Entries(dir, l.search(dir))
	if len(entries) == 0 && l.searching && filepath.Base(filepath.Dir(dir)) != "clusters" {
		s := &seed{name: l.name(dir), near: dir, folder: true, loose: true}
		return []*seed{s}, l.enclose(s, "")
	}
	if len(entries) == 0 {
		entries = []layout.Entry{{Dir: dir}}
	}
	seeds, errs := make([]*seed, len(entries)), make([]error, len(entries))
	parallel.Each(len(entries), func(i int) {
		if seeds[i], errs[i] = l.folderSeed(entries[i]); errs[i] != nil {
			return
		}
		if seeds[i].others = others; entries[i].Dir != dir {
			seeds[i].discovered = entries[i].Reason
		}
	})
	return seeds, cmp.Or(errs...)
}

func (l *loader) folderSeed(entry layout.Entry) (*seed, error) {
	s := &seed{name: l.name(entry.Dir), near: entry.Dir, folder: true, source: entry.Source, stated: entry.Root != ""}
	s.named, s.damaged, s.faults, s.instance = entry.Reason != "", entry.Damaged, entry.Faults, entry.Instance
	s.sharedBootstrap = entry.SharedBootstrap
	if err := l.enclose(s, entry.Root); err != nil {
		return nil, err
	}
	l.buildSeed(s)
	return s, nil
}

// enclose gives a folder's seed the root to be built in. stated may be empty.
func (l *loader) enclose(s *seed, stated string) error {
	if l.root != "" && !layout.Within(l.root, s.near) {
		return fmt.Errorf("%s is outside the root %s", s.name, l.Root)
	}
	if s.root = cmp.Or(l.root, stated); s.root == "" {
		s.root = l.bounds.Enclosing(s.near)
	}
	return nil
}

// openSeed returns a seed's folder, or nil with the finding in s.built.
func (l *loader) openSeed(s *seed) *artifact.Node {
	relative, _ := filepath.Rel(s.root, s.near) // The root is an ancestor.
	dir, err := l.open(s.root, artifact.Filter{Assumed: true, NoDefaults: !s.stated}).Lookup(filepath.ToSlash(relative))
	if errors.Is(err, artifact.ErrExcluded) {
		// Whoever names an ignored folder wants it read.
		dir, err = l.open(s.root, artifact.Filter{Assumed: true, NoIgnoreFiles: true, NoDefaults: !s.stated}).Lookup(filepath.ToSlash(relative))
	}
	if err != nil {
		s.built = build.Result{Problems: []policy.Finding{{Rule: policy.BuildFailed, Position: graph.Position{File: s.name}, Message: s.name + " " + err.Error(), Fix: build.PathFix(err)}}}
		return nil
	}
	return dir
}

func (l *loader) buildSeed(s *seed) {
	dir := l.openSeed(s)
	if dir == nil {
		return
	}
	skip := func(n *artifact.Node) bool { return !s.named && l.excludedBelow(s.near, n.Disk()) }
	s.built = build.Folder(dir, build.Options{Cache: l.Cache, Plain: !s.stated, Entry: s.named, Skip: skip})
	if !s.named && s.isEntry() {
		s.built = build.Folder(dir, build.Options{Cache: l.Cache, Plain: true, Entry: true, Skip: skip})
	}
	if data, err := yamlfile.ReadFile(s.sharedBootstrap); s.sharedBootstrap != "" && err == nil {
		var built build.Result // The folder's own result may be shared.
		built.Add(s.built)
		built.Add(build.File(l.name(s.sharedBootstrap), data))
		s.built = built
	}
	for _, fault := range s.faults {
		fault.Position.File, fault.Fix = l.name(fault.Position.File), "correct the path"
		s.built.Problems = append(s.built.Problems, fault)
	}
}
