// Package artifact is a read-only view of the files that a Flux source would
// hold. No path or link leads out of it.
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

	"github.com/helmlatch/helmlatch/internal/repo/manifest"
)

// Why a path leads nowhere. Each completes a sentence that starts with the path.
var (
	ErrMissing  = errors.New("does not exist")
	ErrOutside  = errors.New("leads outside the root")
	errLoop     = errors.New("is a loop of symbolic links")
	ErrExcluded = errors.New("is excluded by .sourceignore or by the source's spec.ignore")
)

// maxLinks is how many links one path may follow, as on Linux.
const maxLinks = 40

// Options says how a folder becomes an artifact.
type Options struct {
	// Name turns a path on disk into the name that reports give it.
	Name func(disk string) string
	// Ignore is the source's spec.ignore.
	Ignore string
	// Unfiltered keeps what .sourceignore excludes.
	Unfiltered bool
}

type tree struct {
	Options
	root   *Node
	ignore []gitignore.Pattern
}

// Node is a file, folder or link. Folders are listed once, when first needed.
type Node struct {
	tree   *tree
	parent *Node
	base   string
	mode   fs.FileMode
	// disk is empty for a folder that copies made.
	disk string

	once     sync.Once
	children []*Node
	patterns []gitignore.Pattern
	err      error
}

// Open returns the top of the artifact at dir, an absolute path with no link in it.
func Open(dir string, o Options) *Node {
	t := &tree{Options: o, ignore: readPatterns(o.Ignore, nil)}
	t.root = &Node{tree: t, mode: fs.ModeDir, disk: dir}
	return t.root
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
func (n *Node) Path() string { return path.Join(".", strings.Join(n.elements(), "/")) }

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
	return n.tree.Name(n.disk)
}

// Read returns the content of a regular file.
func (n *Node) Read() ([]byte, error) {
	if !n.mode.IsRegular() {
		return nil, errors.New("is not a regular file")
	}
	data, err := manifest.ReadFile(n.disk)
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
	return slices.DeleteFunc(slices.Clone(n.children), (*Node).excluded), n.err
}

func (n *Node) list() {
	n.once.Do(func() {
		if !n.IsDir() || n.disk == "" {
			return
		}
		entries, err := os.ReadDir(n.disk)
		n.err = unreadable(err)
		for _, e := range entries {
			n.children = append(n.children, &Node{
				tree: n.tree, parent: n, base: e.Name(), mode: e.Type(), disk: filepath.Join(n.disk, e.Name()),
			})
		}
		n.loadPatterns()
	})
}

func (n *Node) search(base string) (int, bool) {
	return slices.BinarySearchFunc(n.children, base, func(c *Node, base string) int { return strings.Compare(c.base, base) })
}

// Lookup returns the file or folder at a path relative to n, following links.
// As in kustomize, ".." is taken off the path before any link is read.
func (n *Node) Lookup(relative string) (*Node, error) {
	if path.IsAbs(relative) {
		return nil, ErrOutside
	}
	links := 0
	found, err := n.tree.root.descend(path.Join(n.Path(), relative), &links)
	if err == nil && found.excluded() {
		return nil, ErrExcluded
	}
	return found, err
}

// Resolve returns what a link leads to, and any other node itself.
func (n *Node) Resolve() (*Node, error) {
	if n.mode&fs.ModeSymlink == 0 {
		return n, nil
	}
	return n.parent.Lookup(n.base)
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
