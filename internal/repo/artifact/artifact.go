// Package artifact is a read-only view of the files that a Flux source would
// hold. No path or link leads out of it, or into .git.
package artifact

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// Why a path leads nowhere. Each completes a sentence that starts with the path.
var (
	ErrMissing   = errors.New("does not exist")
	ErrOutside   = errors.New("leads outside the root")
	errLoop      = errors.New("is a loop of symbolic links")
	ErrExcluded  = errors.New("is excluded by .sourceignore, by the source's spec.ignore or by Flux's defaults")
	ErrLink      = errors.New("is reached through a symbolic link, which Flux leaves out of a GitRepository's artifact")
	ErrNotFolder = errors.New("is not a folder")
	ErrSparse    = errors.New("is outside the source's spec.sparseCheckout")
)

// maxLinks is how many links one path may follow, as on Linux.
const maxLinks = 40

type tree struct {
	Filter
	name   func(disk string) string
	root   *Node
	ignore []gitignore.Pattern
	// hasPatterns reports whether spec.ignore or any .sourceignore has a pattern.
	hasPatterns func() bool
	edited      map[string][]byte
}

// Node is a file, folder or link. Folders are listed once, when first needed.
type Node struct {
	tree   *tree
	parent *Node
	base   string
	mode   fs.FileMode
	// disk is empty for a folder that copies made.
	disk string
	// content is that of a file which is not on disk, or not as it is there.
	content []byte

	// isDefault is whether Flux's default patterns match it, which is slow to tell and often asked.
	defaultOnce sync.Once
	isDefault   bool

	once     sync.Once
	children []*Node
	patterns []gitignore.Pattern
	err      error
}

// Open returns the top of the artifact at dir, an absolute path with no link in it.
// With no dir it is empty, for Copy to fill. name turns a path on disk into the name that reports give it.
func Open(dir string, name func(disk string) string, f Filter) *Node {
	t := &tree{Filter: f, name: name, ignore: readPatterns(f.Ignore, nil)}
	t.hasPatterns = sync.OnceValue(func() bool { return len(t.ignore) > 0 || t.root.hasPatterns() })
	t.root = &Node{tree: t, mode: fs.ModeDir, disk: dir}
	return t.root
}

// WithEdits gives some files of a new artifact other content, by their paths on disk.
func (n *Node) WithEdits(edited map[string][]byte) *Node {
	n.tree.edited = edited
	return n
}

// InMemory returns an artifact of one file.
func InMemory(name string, content []byte) *Node {
	root := Open("", nil, Filter{})
	root.children = []*Node{{tree: root.tree, parent: root, base: name, content: content}}
	return root
}

// IsDir reports whether n is a folder, and not a link to one.
func (n *Node) IsDir() bool { return n.mode.IsDir() }

// Base returns the last element of the node's path.
func (n *Node) Base() string { return n.base }

// Disk returns where the node is stored, or "" for a folder that copies made.
func (n *Node) Disk() string { return n.disk }

// Root returns the top of the node's artifact.
func (n *Node) Root() *Node { return n.tree.root }

// Path returns the node's path within the artifact, "." for the top.
func (n *Node) Path() string {
	switch {
	case n.parent == nil:
		return "."
	case n.parent.parent == nil:
		return n.base
	}
	return n.parent.Path() + "/" + n.base
}

func (n *Node) elements() []string {
	if n.parent == nil {
		return nil
	}
	return append(n.parent.elements(), n.base)
}

// Name returns what reports call the node. A copy keeps the name of its original.
func (n *Node) Name() string {
	if n.disk == "" {
		return path.Join("@artifact", n.Path())
	}
	return n.tree.name(n.disk)
}

// Read returns the content of a regular file.
func (n *Node) Read() ([]byte, error) {
	if !n.mode.IsRegular() {
		return nil, errors.New("is not a regular file")
	}
	if n.content != nil {
		return n.content, nil
	}
	data, err := yamlfile.ReadFile(n.disk)
	return data, unreadable(err)
}

// unreadable drops the path on disk, which need not be the name in reports.
func unreadable(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot be read: %w", failure.Err)
	}
	return err
}

// Children lists what the artifact holds of a folder, by name.
func (n *Node) Children() ([]*Node, error) {
	n.list()
	return slices.DeleteFunc(slices.Clone(n.children), func(c *Node) bool { return c.excluded(true) != nil }), n.err
}

func (n *Node) list() {
	n.once.Do(func() {
		defer n.loadPatterns()
		if !n.IsDir() || n.disk == "" {
			return
		}
		entries, err := os.ReadDir(n.disk)
		n.err = unreadable(err)
		for _, e := range entries {
			if confine.InGit(e.Name()) {
				continue
			}
			disk := filepath.Join(n.disk, e.Name())
			n.children = append(n.children, &Node{
				tree: n.tree, parent: n, base: e.Name(), mode: e.Type(), disk: disk, content: n.tree.edited[disk],
			})
		}
	})
}

func (n *Node) search(base string) (int, bool) {
	return slices.BinarySearchFunc(n.children, base, func(c *Node, base string) int { return strings.Compare(c.base, base) })
}

// Lists reports whether a folder has an entry, whether or not the artifact holds it.
func (n *Node) Lists(base string) bool {
	n.list()
	_, found := n.search(base)
	return found
}

// Lookup returns the file or folder at a path relative to n, following links.
// As in kustomize, ".." is taken off the path before any link is read.
func (n *Node) Lookup(relative string) (*Node, error) {
	if path.IsAbs(relative) {
		return nil, ErrOutside
	}
	links := 0
	found, err := n.tree.root.descend(path.Join(n.Path(), relative), &links)
	if err == nil && links > 0 && n.tree.NoLinks {
		err = ErrLink
	} else if err == nil {
		err = found.excluded(!n.tree.Assumed)
	}
	if err != nil {
		return nil, err
	}
	return found, nil
}

// Resolve returns what a link leads to, and any other node itself.
func (n *Node) Resolve() (*Node, error) {
	if n.mode&fs.ModeSymlink == 0 {
		return n, nil
	}
	return n.parent.Lookup(n.base)
}

// LeadsToFolder reports whether a link does so in the checkout, even if the artifact lacks it.
func (n *Node) LeadsToFolder() bool {
	found, err := n.tree.root.descend(n.Path(), new(int))
	return err == nil && found.IsDir()
}

func (n *Node) descend(relative string, links *int) (*Node, error) {
	for element := range strings.SplitSeq(relative, "/") {
		var err error
		if n, err = n.step(element, links); err != nil {
			return nil, err
		}
	}
	return n, nil
}

func (n *Node) step(element string, links *int) (*Node, error) {
	switch {
	case element == "" || element == ".":
		return n, nil
	case element == ".." && n.parent == nil:
		return nil, ErrOutside
	case element == "..":
		return n.parent, nil
	case confine.InGit(element):
		return nil, confine.ErrGit
	}
	if n.list(); n.err != nil {
		return nil, n.err
	}
	i, found := n.search(element)
	if !found {
		return nil, ErrMissing
	}
	child := n.children[i]
	if child.mode&fs.ModeSymlink == 0 {
		return child, nil
	}
	if *links++; *links > maxLinks {
		return nil, errLoop
	}
	target, err := os.Readlink(child.disk)
	if err != nil {
		return nil, unreadable(err)
	}
	if filepath.IsAbs(target) {
		n = n.tree.root
		if target, err = filepath.Rel(n.disk, target); err != nil {
			return nil, ErrOutside
		}
	}
	return n.descend(filepath.ToSlash(target), links)
}
