package yamlfile

import (
	"bytes"
	"slices"
	"sort"
	"strings"

	"go.yaml.in/yaml/v3"
)

// itemSources gives each item of a List a source of its own: its lines, which
// parse as a list of one. To locate or edit a field then costs one item, not the
// whole List. It returns nil unless every item starts a line and means the same alone.
func (s *Source) itemSources(root, items *yaml.Node, list *Document) []*Source {
	at := slices.Index(root.Content, items)
	// The parser also counts these three characters as line breaks.
	if at < 0 || items.Style != 0 || bytes.ContainsAny(s.Text, "\u0085\u2028\u2029") {
		return nil
	}
	lines := append(IndexLines(s.Text), len(s.Text))
	indent := strings.Repeat(" ", items.Column-1)
	// Item i runs from the line starts[i] to the line before starts[i+1].
	var starts []int
	for _, item := range items.Content {
		if !bytes.HasPrefix(s.Text[lines[min(item.Line, len(lines))-1]:], []byte(indent+"- ")) {
			return nil
		}
		starts = append(starts, item.Line)
	}
	if at+1 == len(root.Content) {
		starts = append(starts, len(lines))
	} else if next := root.Content[at+1]; next.Column == root.Column {
		starts = append(starts, next.Line)
	} else {
		return nil
	}
	shared := false
	Walk(root, func(n *yaml.Node) {
		shared = shared || n.Alias != nil && sort.SearchInts(starts, n.Line+1) != sort.SearchInts(starts, n.Alias.Line+1)
	})
	if shared {
		return nil
	}
	sources := make([]*Source, len(items.Content))
	for i := range sources {
		text := s.Text[lines[starts[i]-1]:lines[starts[i+1]-1]]
		sources[i] = &Source{File: s.File, Text: text, FirstLine: s.FirstLine + starts[i] - 1, List: list, Indent: indent}
	}
	return sources
}
