package artifact

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Copy adds files of source to the artifact n as an ArtifactGenerator does.
// from is a path or a glob; a to that ends in a slash is a folder.
func (n *Node) Copy(source *Node, from, to string, exclude []string) error {
	c := copier{into: n, exclude: exclude}
	intoFolder := to == "" || strings.HasSuffix(to, "/")
	if to = path.Clean(to); !fs.ValidPath(to) {
		return fmt.Errorf("%s %w", to, ErrOutside)
	}
	if strings.ContainsAny(from, "*?[]") {
		return c.glob(source, from, to)
	}
	found, err := source.Lookup(from)
	if err != nil {
		return fmt.Errorf("%s %w", from, err)
	}
	if existing, err := n.Lookup(to); found.IsDir() || intoFolder || err == nil && existing.IsDir() {
		to = path.Join(to, path.Base(path.Clean(from)))
	}
	if found.IsDir() {
		c.prefix = found.Path()
	}
	return c.copy(found, to)
}

type copier struct {
	into    *Node
	exclude []string
	// prefix is the part of the source path that an exclusion may leave out.
	prefix string
}

func (c copier) glob(source *Node, pattern, to string) error {
	if i := strings.IndexAny(pattern, "*?["); i >= 0 {
		c.prefix = path.Dir(pattern[:i] + "x")
	}
	matches := source.Glob(pattern)
	if len(matches) == 0 {
		return errors.New("no file matches " + pattern)
	}
	for _, match := range matches {
		// Only a final /** takes the folders before it off the copy's path.
		relative := match.Path()
		if folder, ok := strings.CutSuffix(pattern, "/**"); ok {
			relative = strings.TrimPrefix(relative, path.Clean(folder)+"/")
		}
		if err := c.copy(match, path.Join(to, relative)); err != nil {
			return err
		}
	}
	return nil
}

// Glob returns the nodes below n that match a pattern of path.Match.
func (n *Node) Glob(pattern string) []*Node {
	matches := []*Node{n}
	for element := range strings.SplitSeq(path.Clean(pattern), "/") {
		var next []*Node
		for _, m := range matches {
			children, _ := m.Children() // What cannot be listed does not match.
			for _, child := range children {
				if ok, _ := path.Match(element, child.base); ok {
					next = append(next, child)
				}
			}
		}
		matches = next
	}
	return matches
}

func (c copier) copy(from *Node, to string) error {
	if c.excludes(from) {
		return nil
	}
	if !from.IsDir() {
		if file, err := from.Resolve(); err == nil && file.mode.IsRegular() {
			placed := c.into.place(to)
			placed.mode, placed.disk, placed.content, placed.children = 0, file.disk, file.content, nil
		}
		return nil
	}
	children, err := from.Children()
	if err != nil {
		return fmt.Errorf("%s %w", from.Name(), err)
	}
	for _, child := range children {
		if err := c.copy(child, path.Join(to, child.base)); err != nil {
			return err
		}
	}
	return nil
}

func (c copier) excludes(n *Node) bool {
	return slices.ContainsFunc(c.exclude, func(pattern string) bool {
		return doublestar.MatchUnvalidated(pattern, n.Path()) ||
			doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(n.Path(), c.prefix+"/")) ||
			!strings.Contains(pattern, "/") && doublestar.MatchUnvalidated(pattern, n.base)
	})
}

// place returns the node at a path, making folders as it goes.
func (n *Node) place(relative string) *Node {
	for element := range strings.SplitSeq(relative, "/") {
		n.mode, n.disk = fs.ModeDir, ""
		i, found := n.search(element)
		if !found {
			n.children = slices.Insert(n.children, i, &Node{tree: n.tree, parent: n, base: element})
		}
		n = n.children[i]
	}
	return n
}
