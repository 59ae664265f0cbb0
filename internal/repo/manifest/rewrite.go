package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	k8syaml "sigs.k8s.io/yaml"
)

// Edit gives a document other content.
type Edit struct {
	*Document
	To []byte
}

// Rewrite returns data as YAML, with the edits made. docs is all that Read found
// in data with Options.Whole. The text around edited documents stays as it is.
// They keep their comments, order, anchors and mostly their layout, or else there is a Problem that says so.
func Rewrite(data []byte, docs []*Document, edits []Edit) (text []byte, problems []Problem, err error) {
	if text, err = Text(data); err != nil {
		return nil, nil, err
	}
	if splitJSON("", text) != nil {
		text, err = asYAML(docs, edits)
		return text, nil, err
	}
	editsOf := map[*source][]Edit{}
	for _, e := range edits {
		editsOf[e.source] = append(editsOf[e.source], e)
	}
	sources := slices.SortedFunc(maps.Keys(editsOf), func(a, b *source) int { return cmp.Compare(a.firstLine, b.firstLine) })
	var out []byte
	lines, copied := indexLines(text), 0
	for _, s := range sources {
		edited, ok := s.edit(editsOf[s])
		if !ok {
			own := slices.DeleteFunc(slices.Clone(docs), func(d *Document) bool { return d.source != s })
			if edited, err = asYAML(own, edits); err != nil {
				return nil, nil, err
			}
			problems = append(problems, Problem{Position{File: s.file, Line: s.firstLine},
				"the document cannot be edited in place, so it loses its comments and anchors"})
		}
		start := lines[s.firstLine-1]
		out = append(append(out, text[copied:start]...), edited...)
		copied = start + len(s.text)
	}
	return append(out, text[copied:]...), problems, nil
}

// asYAML writes each document anew.
func asYAML(docs []*Document, edits []Edit) ([]byte, error) {
	edited := map[*Document][]byte{}
	for _, e := range edits {
		edited[e.Document] = e.To
	}
	var out []byte
	for _, d := range docs {
		content, ok := edited[d]
		if !ok {
			content = d.JSON
		}
		text, err := k8syaml.JSONToYAML(jsonAsYAML(content))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.Locate(""), err)
		}
		out = append(append(out, "---\n"...), text...)
	}
	return out, nil
}

// edit reports whether it could make the edits. It reads its own result to be
// sure, since the encoder does not preserve all that the parser accepts.
func (s *source) edit(edits []Edit) ([]byte, bool) {
	head, body := splitHead(s.text)
	var document yaml.Node
	if yaml.Unmarshal(body, &document) != nil {
		return nil, false
	}
	compact := hasCompactLists(&document)
	before, ok := encode(&document, compact)
	e := editor{root: document.Content[0]}
	for _, edit := range edits {
		ok = ok && e.apply(edit)
	}
	if !ok {
		return nil, false
	}
	after, ok := encode(&document, compact)
	if !ok {
		return nil, false
	}
	if text := slices.Concat(head, splice(body, before, after)); s.means(text, edits) {
		return text, true
	}
	text := slices.Concat(head, after)
	if bytes.HasSuffix(bytes.TrimSpace(body), []byte("\n...")) {
		text = append(text, "...\n"...)
	}
	return text, s.means(text, edits)
}

func encode(document *yaml.Node, compactLists bool) ([]byte, bool) {
	steady(document)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if compactLists {
		encoder.CompactSeqIndent()
	}
	ok := encoder.Encode(document) == nil && encoder.Close() == nil
	return out.Bytes(), ok
}

// means reports whether text holds the documents of s, with the edits made.
func (s *source) means(text []byte, edits []Edit) bool {
	before, _ := Read(s.file, s.text, Options{Whole: true})
	after, problems := Read(s.file, text, Options{Whole: true})
	edited := map[string][]byte{}
	for _, e := range edits {
		edited[e.pointer] = e.To
	}
	return len(problems) == 0 && slices.EqualFunc(before, after, func(a, b *Document) bool {
		want, ok := edited[a.pointer]
		if !ok {
			want = a.JSON
		}
		return reflect.DeepEqual(decodeJSON(want), decodeJSON(b.JSON))
	})
}

// decodeJSON keeps every digit of a number. What is not JSON decodes to nil.
func decodeJSON(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

// splitHead cuts off the markers and comments above a document's content, which
// the encoder would drop or move.
func splitHead(text []byte) (head, body []byte) {
	size := 0
	for line := range bytes.Lines(text) {
		if !isBlank(line) && !bytes.HasPrefix(line, []byte("%YAML ")) && (!isMarker(line, "---") || !isBlank(line[3:])) {
			break
		}
		size += len(line)
	}
	if head, body = text[:size], text[size:]; isMarker(body, "---") {
		head = append(bytes.Clone(head), "---\n"...)
	}
	return head, body
}

// hasCompactLists reports whether the first list stands level with its key.
func hasCompactLists(document *yaml.Node) (compact bool) {
	seen := false
	walk(document, func(n *yaml.Node) {
		for i := 0; !seen && n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
			if list := n.Content[i+1]; list.Kind == yaml.SequenceNode && list.Style&yaml.FlowStyle == 0 {
				seen, compact = true, list.Column == n.Content[i].Column
			}
		}
	})
	return compact
}

// steady avoids what the encoder gets wrong: it spells out the tag of a merge
// key, and adds line breaks to a folded scalar that has indented lines.
func steady(document *yaml.Node) {
	walk(document, func(n *yaml.Node) {
		if n.Tag == "!!merge" {
			n.Tag = ""
		}
		if n.Style == yaml.FoldedStyle && strings.Contains(strings.TrimRight(n.Value, "\n"), "\n") {
			n.Style = yaml.LiteralStyle
		}
	})
}

func walk(n *yaml.Node, visit func(*yaml.Node)) {
	visit(n)
	for _, child := range n.Content {
		walk(child, visit)
	}
}
