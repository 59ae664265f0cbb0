package artifact

import (
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"
)

// Filter says which files a source leaves out. Its zero value is a
// GitRepository or OCIRepository with no such fields.
type Filter struct {
	// Ignore is spec.ignore, and Sparse the paths of spec.sparseCheckout, one on each line.
	Ignore, Sparse string
	// Bucket reads only the top .sourceignore, NoIgnoreFiles none.
	Bucket, NoIgnoreFiles bool
	// NoDefaults keeps what Flux otherwise excludes from a source with no pattern.
	NoDefaults bool
	// NoLinks is set for a GitRepository, whose artifact has none. Whoever uploads to another source may have followed them.
	NoLinks bool
	// Assumed is set if the source is unknown. Its spec.ignore may turn off the
	// defaults, so Lookup finds a file that only they exclude.
	Assumed bool
}

var defaults = sourceignore.NewDefaultMatcher(nil, nil)

func readPatterns(text string, domain []string) []gitignore.Pattern {
	return sourceignore.ReadPatterns(strings.NewReader(text), domain)
}

// loadPatterns adds a folder's .sourceignore to those of its ancestors.
func (n *Node) loadPatterns() {
	if n.parent != nil {
		n.patterns = n.parent.patterns
	}
	i, found := n.search(sourceignore.IgnoreFile)
	if !found || n.tree.NoIgnoreFiles || n.tree.Bucket && n.parent != nil || n.children[i].outsideSparse() {
		return
	}
	// Leaving out an unreadable file only means that more is checked.
	if data, err := n.children[i].Read(); err == nil {
		n.patterns = slices.Concat(n.patterns, readPatterns(string(data), n.elements()))
	}
}

func (n *Node) hasPatterns() bool {
	n.list()
	return len(n.patterns) > 0 || slices.ContainsFunc(n.children, func(c *Node) bool { return c.IsDir() && c.hasPatterns() })
}

// outsideSparse follows go-git, which compares the start of a path as text.
func (n *Node) outsideSparse() bool {
	return n.tree.Sparse != "" && n.parent != nil && !slices.ContainsFunc(strings.Split(n.tree.Sparse, "\n"), func(kept string) bool {
		kept = strings.TrimPrefix(kept, "./")
		return strings.HasPrefix(n.Path()+"/", kept) || strings.HasPrefix(kept, n.Path()+"/")
	})
}

// excluded returns why the artifact lacks the node, or nil. source-controller filters
// file by file: unlike in Git, a pattern can bring back a file from an excluded folder.
func (n *Node) excluded(withDefaults bool) error {
	if n.parent == nil {
		return nil
	}
	t, path := n.tree, n.elements()
	switch {
	case n.outsideSparse():
		return ErrSparse
	case withDefaults && !t.NoDefaults && n.matchesDefaults() && !t.hasPatterns():
		return ErrExcluded
	case !gitignore.NewMatcher(slices.Concat(n.parent.patterns, t.ignore)).Match(path, n.IsDir()):
		return nil
	}
	if n.list(); slices.ContainsFunc(n.children, func(c *Node) bool { return c.excluded(withDefaults) == nil }) {
		return nil
	}
	return ErrExcluded
}

func (n *Node) matchesDefaults() bool {
	n.defaultOnce.Do(func() { n.isDefault = defaults.Match(n.elements(), n.IsDir()) })
	return n.isDefault
}

// ExcludedByDefault reports whether Flux's defaults name the node, as they do CI configuration and .sops.yaml.
func (n *Node) ExcludedByDefault() bool { return defaults.Match([]string{n.base}, n.IsDir()) }
