package build

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/helmlatch/helmlatch/internal/repo/artifact"
)

// mount is where kustomize sees the artifact. At "/", ".." would not lead out of it.
const mount = "/flux-artifact"

// planFS shows kustomize an artifact with the plan's kustomizations in it.
type planFS struct {
	// An empty file system in memory takes the calls that a build never makes.
	filesys.FileSystem
	plan *plan
	root *artifact.Node
}

func (p *plan) files(l *layer) planFS { return planFS{filesys.MakeFsInMemory(), p, l.dir.Root()} }

func mounted(n *artifact.Node) string { return filepath.FromSlash(path.Join(mount, n.Path())) }

func (f planFS) lookup(name string) (*artifact.Node, error) {
	relative, ok := strings.CutPrefix(path.Clean(filepath.ToSlash(name))+"/", mount+"/")
	if !ok {
		return nil, fmt.Errorf("%s %w", name, artifact.ErrOutside)
	}
	found, err := f.plan.cache.lookup(f.root, relative)
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	return found, nil
}

func (f planFS) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	found, err := f.lookup(name)
	switch {
	case err != nil:
		return "", "", err
	case f.plan.layers[found] == nil:
		return "", "", errors.New("not a kustomization")
	}
	return filesys.ConfirmedDir(mounted(found)), "", nil
}

func (f planFS) ReadFile(name string) ([]byte, error) {
	dir, base := filepath.Split(name)
	if slices.Contains(konfig.RecognizedKustomizationFileNames(), base) {
		if found, err := f.lookup(dir); err == nil && f.plan.layers[found] != nil {
			if base != konfig.DefaultKustomizationFileName() {
				return nil, artifact.ErrMissing
			}
			return f.plan.layers[found].text, nil
		}
	}
	file, err := f.lookup(name)
	if err != nil {
		return nil, err
	}
	if text, ok := f.plan.repaired[file]; ok {
		return text, nil
	}
	return f.plan.cache.read(file)
}
