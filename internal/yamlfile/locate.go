package yamlfile

import (
	"bytes"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/lib/yamlguard"
)

// Source is the text of one YAML document, or of one item of a List.
type Source struct {
	File      string
	Text      []byte
	FirstLine int
	// List is set if Text is one item of that List, whose dash stands after Indent.
	List   *Document
	Indent string
	// previous is the document before it, if there is one.
	previous *Source

	mu   sync.Mutex
	tree *tree

	secretOnce sync.Once
	secret     bool
}

// tree is a source parsed again to locate a field.
type tree struct {
	root  *yaml.Node
	lines []int
	// inner holds the YAML that was found inside strings.
	inner map[*yaml.Node]*yaml.Node
}

// Locate returns where a field, given as an RFC 6901 pointer, was written: a
// scalar's value, or the key of anything else. The pointer may go on into a
// string that holds YAML. For an absent field it returns the nearest ancestor.
func (d *Document) Locate(field string) graph.Position {
	position, _ := d.Find(field)
	return position
}

// Find is Locate that also reports whether the field itself is there.
func (d *Document) Find(field string) (position graph.Position, found bool) {
	s := d.Source
	if s == nil {
		return graph.Position{}, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.parsed()
	tokens := slices.Collect(jsontext.Pointer(d.Pointer + field).Tokens())
	at, value, rest := descend(t.root, tokens)
	position = s.position(t.lines, at.Line, at.Column)
	if len(rest) == 0 || value.Kind != yaml.ScalarNode {
		return position, len(rest) == 0
	}
	inner := t.parseInner(value)
	if inner == nil {
		return position, false
	}
	at, _, rest = descend(inner, rest)
	// Only a literal block keeps the lines of the text that it holds.
	if value.Style&yaml.LiteralStyle != 0 {
		position = s.position(t.lines, value.Line+at.Line, at.Column)
		innerLine := lineAt([]byte(value.Value), IndexLines([]byte(value.Value)), at.Line)
		position.Column += max(0, len(position.Text)-len(innerLine))
	}
	return position, len(rest) == 0
}

// parsed keeps the tree of a large source only: parsing a List again for each
// finding would take quadratic time, and keeping every tree too much memory.
func (s *Source) parsed() *tree {
	const keepFrom = 16 << 10
	if s.tree != nil {
		return s.tree
	}
	root, _ := parse(s.Text) // It parsed when the Document was made.
	t := &tree{root: root, lines: IndexLines(s.Text), inner: map[*yaml.Node]*yaml.Node{}}
	if len(s.Text) >= keepFrom {
		s.tree = t
	}
	return t
}

func (t *tree) parseInner(n *yaml.Node) *yaml.Node {
	inner, known := t.inner[n]
	if !known {
		if text := []byte(n.Value); yamlguard.CheckSize("string", text, maxDocumentNodes) == nil {
			if root, err := parse(text); err == nil && root != nil && new(yamlguard.Guard).Document(root, len(text)) == nil {
				inner = root
			}
		}
		t.inner[n] = inner
	}
	return inner
}

// descend follows tokens as far as they lead. It returns the node to point at,
// the value reached and the tokens left over.
func descend(n *yaml.Node, tokens []string) (at, value *yaml.Node, rest []string) {
	at, value = n, Resolve(n)
	for i, token := range tokens {
		key, next := lookup(value, token)
		if value.Kind == yaml.SequenceNode {
			if index, err := strconv.Atoi(token); err == nil && index >= 0 && index < len(value.Content) {
				key, next = value.Content[index], value.Content[index]
			}
		}
		if next == nil {
			return at, value, tokens[i:]
		}
		at, value = key, Resolve(next)
		if value.Kind == yaml.ScalarNode && next.Value != "" && next.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 {
			at = next
		}
	}
	return at, value, nil
}

// IndexLines returns the offset at which each line starts.
func IndexLines(text []byte) []int {
	starts := make([]int, 0, bytes.Count(text, []byte("\n"))+1)
	offset := 0
	for line := range bytes.Lines(text) {
		starts = append(starts, offset)
		offset += len(line)
	}
	return starts
}

func lineAt(text []byte, starts []int, line int) []byte {
	if line < 1 || line > len(starts) {
		return nil
	}
	rest, _, _ := bytes.Cut(text[starts[line-1]:], []byte("\n"))
	return rest
}

// isSecret reports whether the text may hold a Secret's value, as the rest of one does that a stray --- has cut.
func (s *Source) isSecret() bool {
	s.secretOnce.Do(func() {
		s.secret = secret.InYAML(s.Text) || s.List != nil && s.List.Kind == "SecretList" ||
			s.previous != nil && !bytes.Contains(s.Text, []byte("apiVersion")) && s.previous.isSecret()
	})
	return s.secret
}

// position turns a line of the source into one of its file.
func (s *Source) position(starts []int, line, column int) graph.Position {
	// Minified JSON is one line; a copy for each finding would be of no use.
	const maxTextLength = 4096
	line = max(1, min(line, len(starts)))
	position := graph.Position{File: s.File, Line: s.FirstLine + line - 1, Column: column, Secret: s.isSecret()}
	if text := lineAt(s.Text, starts, line); len(text) <= maxTextLength {
		position.Text = string(text)
	}
	return position
}
