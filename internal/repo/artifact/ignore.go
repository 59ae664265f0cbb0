package artifact

import (
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"
)

func readPatterns(text string, domain []string) []gitignore.Pattern {
	return sourceignore.ReadPatterns(strings.NewReader(text), domain)
}

// loadPatterns adds a folder's .sourceignore to those of its ancestors.
func (n *Node) loadPatterns() {
	if n.parent != nil {
		n.patterns = n.parent.patterns
	}
	i, found := n.search(sourceignore.IgnoreFile)
	if !found || n.tree.Unfiltered {
		return
	}
	// Leaving out an unreadable file only means that more is checked.
	if data, err := n.children[i].Read(); err == nil {
		n.patterns = slices.Concat(n.patterns, readPatterns(string(data), n.elements()))
	}
}

// excluded follows source-controller, which filters file by file: unlike in
// Git, a pattern can bring back a file from within an excluded folder.
func (n *Node) excluded() bool {
	if n.parent == nil || len(n.parent.patterns)+len(n.tree.ignore) == 0 {
		return false
	}
	if !gitignore.NewMatcher(slices.Concat(n.parent.patterns, n.tree.ignore)).Match(n.elements(), n.IsDir()) {
		return false
	}
	if n.base == ".git" {
		return true
	}
	n.list()
	return !slices.ContainsFunc(n.children, func(c *Node) bool { return !c.excluded() })
}

var clutter = sync.OnceValue(func() gitignore.Matcher { return sourceignore.NewDefaultMatcher(nil, nil) })

// IsClutter reports whether Flux leaves the node out by default, as it does
// .git, CI configuration and .sops.yaml.
func (n *Node) IsClutter() bool { return clutter().Match([]string{n.base}, n.IsDir()) }
