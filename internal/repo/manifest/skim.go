package manifest

import (
	"bytes"
	"encoding/json"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Values are most of a HelmRelease's text, and no rule reads them. Where they
// are written in everyday YAML, it takes far less to see that they are well
// formed than to parse them. Anything else, and every error, is the parser's.

// parseWithoutValues returns the tree of a HelmRelease with an empty
// spec.values, or nil if the whole document must be parsed. With unique, it
// must be if the values may repeat a key.
func parseWithoutValues(text []byte, unique bool) *yaml.Node {
	const key = " values:\n"
	at := bytes.Index(text, []byte(key))
	// The second test spares other documents being parsed twice.
	if at < 0 || !bytes.Contains(text, []byte("\nkind: HelmRelease\n")) {
		return nil
	}
	head, rest := text[:at+len(key)], text[at+len(key):]
	indent := at - bytes.LastIndexByte(text[:at], '\n')
	size, lines, ok := skim(rest, indent, unique)
	// The parser counts lines by three more characters than LF.
	if !ok || bytes.Contains(rest[:size], []byte("dependsOn")) || bytes.ContainsAny(head, "\u0085\u2028\u2029") {
		return nil
	}
	root, err := parse(bytes.Join([][]byte{head, bytes.Repeat([]byte("\n"), lines), rest[size:]}, nil))
	if err != nil || scalarAt(root, "kind") != "HelmRelease" {
		return nil
	}
	// Only the parser knows that the line was that key, and not, say, a part of a string.
	_, spec := lookup(root, "spec")
	name, values := lookup(spec, "values")
	if name == nil || name.Line != bytes.Count(head, []byte("\n")) || name.Column != indent+1 || !bareMapping(root) || !bareMapping(spec) {
		return nil
	}
	if values.Kind != yaml.ScalarNode || values.Value != "" || values.Style != 0 || values.Anchor != "" {
		return nil
	}
	values.Kind, values.Tag = yaml.MappingNode, "!!map"
	return root
}

// bareMapping reports whether n is a block mapping that nothing is merged into or copied from.
func bareMapping(n *yaml.Node) bool {
	merge, _ := lookup(n, "<<")
	return n.Kind == yaml.MappingNode && n.Style == 0 && n.Anchor == "" && merge == nil
}

// skim measures the mapping that text starts with, under a key at column indent.
// It is not ok unless the mapping is sure to parse.
func skim(text []byte, indent int, unique bool) (size, lines int, ok bool) {
	s := skimmer{levels: append(make([]level, 0, 16), level{column: indent}), open: true}
	if unique {
		s.keys = &openKeys{}
	}
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		column := len(line) - len(content)
		content = bytes.TrimSuffix(content, []byte("\n"))
		if len(content) > 0 && content[0] != '#' && content[0] > ' ' && content[0] <= '~' && column <= indent {
			break
		}
		if !printable(content) || !s.line(column, content) {
			return 0, 0, false
		}
		size, lines = size+len(line), lines+1
	}
	return size, lines, len(s.levels) > 1 && !s.levels[1].list
}

func printable(text []byte) bool {
	for _, b := range text {
		if b < ' ' || b > '~' {
			return false
		}
	}
	return true
}

// skimmer follows block mappings and lists whose scalars are one line or a block of text.
type skimmer struct {
	levels []level
	// open is true after a key or a dash that has no value yet.
	open bool
	// textColumn is where the lines of a block of text start, or textFollows.
	textColumn int
	keys       *openKeys
}

const textFollows = -1

// level is a mapping or a list that has not ended.
type level struct {
	column int
	list   bool
}

func (s *skimmer) top() level { return s.levels[len(s.levels)-1] }

func (s *skimmer) line(column int, content []byte) bool {
	switch {
	case s.textColumn == textFollows:
		s.textColumn = column
		return len(content) > 0 && column > s.top().column
	case len(content) == 0, s.textColumn > 0 && column >= s.textColumn:
		return true
	}
	if s.textColumn = 0; content[0] == '#' {
		return true
	}
	item := false
	for isIndicator(content, '-') {
		if !s.enter(level{column, true}) {
			return false
		}
		s.keys.leave(len(s.levels))
		rest := bytes.TrimLeft(content[1:], " ")
		column, content, item = column+len(content)-len(rest), rest, true
	}
	// The parser gives up on a key of 1,024 characters.
	if rest, ok := cutScalar(content); ok && isIndicator(rest, ':') {
		key := content[:len(content)-len(rest)]
		return len(key) < 1000 && s.enter(level{column, false}) && s.keys.add(len(s.levels), key) && s.value(bytes.TrimLeft(rest[1:], " "))
	}
	return item && s.value(content)
}

// enter takes a key or a dash, which starts a level or goes on with one.
func (s *skimmer) enter(l level) bool {
	wasOpen, parent := s.open, s.top()
	s.open = true
	// A list may stand at the column of its key.
	if wasOpen && (l.column > parent.column || l.column == parent.column && l.list && !parent.list) {
		s.levels = append(s.levels, l)
		return len(s.levels) < maxDepth/4
	}
	for s.top() != l && s.top().column >= l.column {
		s.levels = s.levels[:len(s.levels)-1]
	}
	return s.top() == l
}

// value takes what follows a key or a dash on its line.
func (s *skimmer) value(text []byte) bool {
	if len(text) == 0 || text[0] == '#' {
		return true
	}
	s.open = false
	switch string(text) {
	case "|", "|-", "|+", ">", ">-", ">+":
		s.textColumn = textFollows
		return true
	}
	if text[0] == '[' || text[0] == '{' {
		if s.keys != nil && bytes.Count(text, []byte(":")) > 1 {
			return false
		}
		return len(text) < maxDepth && bytes.IndexByte(text, '\\') < 0 && json.Valid(text)
	}
	rest, ok := cutScalar(text)
	comment := bytes.TrimLeft(rest, " ")
	return ok && (len(comment) == 0 || comment[0] == '#' && len(comment) < len(rest))
}

// cutScalar returns what follows the scalar that a line starts with.
func cutScalar(text []byte) (rest []byte, ok bool) {
	switch {
	case len(text) == 0:
		return nil, false
	case text[0] == '"' || text[0] == '\'':
		inside, rest, closed := bytes.Cut(text[1:], text[:1])
		return rest, closed && bytes.IndexByte(inside, '\\') < 0
	case strings.IndexByte("?:,[]{}#&*!|>%@`<", text[0]) >= 0, isIndicator(text, '-'):
		return nil, false
	}
	for i, b := range text {
		if b == ':' && isIndicator(text[i:], ':') {
			return text[i:], true
		} else if b == '#' && text[i-1] == ' ' {
			return text[i-1:], true
		}
	}
	return nil, true
}

func isIndicator(text []byte, indicator byte) bool {
	return len(text) > 0 && text[0] == indicator && (len(text) == 1 || text[1] == ' ')
}
