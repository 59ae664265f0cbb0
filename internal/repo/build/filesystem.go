package build

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/helmlatch/helmlatch/internal/lib/cachedir"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
)

// mount is where kustomize sees the artifact. At "/", ".." would not lead out of it.
const mount = "/flux-artifact"

func mounted(n *artifact.Node) string { return filepath.FromSlash(path.Join(mount, n.Path())) }

// planFS is all that kustomize can read: the plan's kustomizations, and the files and folders that they name.
type planFS struct {
	// An empty file system in memory takes the calls that a build never makes.
	filesys.FileSystem
	*plan
}

func (f planFS) CleanedAbs(name string) (filesys.ConfirmedDir, string, error) {
	found := f.shown[filepath.Clean(name)]
	if f.layers[found] == nil {
		return "", "", errors.New("not a kustomization")
	}
	return filesys.ConfirmedDir(mounted(found)), "", nil
}

func (f planFS) ReadFile(name string) ([]byte, error) {
	if l := f.layers[f.shown[filepath.Dir(name)]]; l != nil && slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(name)) {
		if filepath.Base(name) != konfig.DefaultKustomizationFileName() {
			return nil, artifact.ErrMissing
		}
		return l.text, nil
	}
	file := f.shown[filepath.Clean(name)]
	if file == nil {
		return nil, fmt.Errorf("%s %w", name, artifact.ErrMissing)
	}
	if text, ok := f.repaired[file]; ok {
		return text, nil
	}
	return f.cache.read(file)
}

// digest covers every answer of planFS, so two runs of kustomize with one digest take the same course.
// An absent file or a folder's listing counts through the kustomization that the plan made of it.
func (p *plan) digest(top *layer) cachedir.Key {
	h := sha256.New()
	fmt.Fprint(h, top.dir.Path(), "\x00")
	for _, name := range slices.Sorted(maps.Keys(p.shown)) {
		node := p.shown[name]
		text, err := planFS{plan: p}.ReadFile(name)
		if l := p.layers[node]; l != nil {
			text = l.text
		}
		fmt.Fprint(h, name, "\x00", node.Path(), "\x00", err == nil, len(text), "\x00") // No path has a zero byte.
		h.Write(text)
	}
	return cachedir.Key(h.Sum(nil))
}
