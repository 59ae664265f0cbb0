// Package yamledit changes the documents of a YAML file, and keeps its comments and layout.
package yamledit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	k8syaml "sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/internal/lib/yamlguard"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// Writing YAML takes about five times the memory of parsing it.
const maxRewriteNodes = 500_000

// Edit gives a document other content.
type Edit struct {
	*yamlfile.Document
	To []byte
	// KeepLayout makes it a finding if lines that the edit does not concern would change.
	KeepLayout bool
}

// Rewrite returns data as YAML, with the edits made. docs is all that Read found
// in data with Options.Whole. The text around edited documents stays as it is.
// They keep their comments, order, anchors and mostly their layout, or else there is a finding that says so.
func Rewrite(data []byte, docs []*yamlfile.Document, edits []Edit) (text []byte, problems []graph.Finding, err error) {
	text = yamlfile.Text(data)
	edited := map[*yamlfile.Document]Edit{}
	for _, e := range edits {
		edited[e.Document] = e
	}
	// A source is one YAML document, which may hold several objects. Those that stay have a nil To.
	all := lists.Map(docs, func(d *yamlfile.Document) Edit { return Edit{d, edited[d].To, edited[d].KeepLayout} })
	isJSON := yamlfile.IsJSON(text)
	sources := slices.DeleteFunc(lists.GroupBy(all, func(e Edit) *yamlfile.Source { return e.Source }), func(edits []Edit) bool {
		return !isJSON && !slices.ContainsFunc(edits, func(e Edit) bool { return e.To != nil })
	})
	texts, inPlace, errs := make([][]byte, len(sources)), make([]bool, len(sources)), make([]error, len(sources))
	parallel.Each(len(sources), func(i int) {
		if !isJSON {
			texts[i], inPlace[i] = editInPlace(sources[i][0].Source, sources[i])
		}
		if !inPlace[i] {
			texts[i], errs[i] = asYAML(sources[i][0].Source, sources[i])
		}
	})
	if err := errors.Join(errs...); err != nil || isJSON {
		return bytes.Join(texts, nil), nil, err
	}
	var out []byte
	lines, copied := yamlfile.IndexLines(text), 0
	for i, edits := range sources {
		s := edits[0].Source
		if !inPlace[i] {
			problems = append(problems, graph.Finding{Rule: graph.BuildFailed, Position: graph.Position{File: s.File, Line: s.FirstLine},
				Message: "the document cannot be edited in place, so it loses its comments and anchors"})
		}
		start := lines[s.FirstLine-1]
		out = append(append(out, text[copied:start]...), texts[i]...)
		copied = start + len(s.Text)
	}
	return append(out, text[copied:]...), problems, nil
}

// result is the document's JSON after the edit.
func (e Edit) result() []byte {
	if e.To == nil {
		return e.JSON
	}
	return e.To
}

// asYAML writes each document anew.
func asYAML(s *yamlfile.Source, edits []Edit) (out []byte, err error) {
	for _, e := range edits {
		content, marker := yamlfile.JSONAsYAML(e.result()), "---\n"
		if s.List != nil {
			content, marker = fmt.Appendf(nil, "[%s]", content), ""
		}
		if err = yamlguard.CheckSize("document to rewrite", content, maxRewriteNodes); err == nil {
			content, err = k8syaml.JSONToYAML(content)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", e.Locate(""), err)
		}
		out = append(append(out, marker...), indented(content, s.Indent)...)
	}
	return out, nil
}

// editInPlace reports whether it could make the edits. It reads its own result to be
// sure, since the encoder does not preserve all that the parser accepts.
func editInPlace(s *yamlfile.Source, edits []Edit) ([]byte, bool) {
	head, body := yamlfile.SplitHead(s.Text)
	var document yaml.Node
	if yamlguard.CheckSize("", body, maxRewriteNodes) != nil || yaml.Unmarshal(body, &document) != nil {
		return nil, false
	}
	compact := hasCompactLists(&document, s.List != nil && s.Indent == "")
	written := commentsOf(&document)
	before, ok := encode(&document, compact, s.Indent)
	e := editor{root: document.Content[0]}
	for _, edit := range edits {
		ok = ok && (edit.To == nil || e.apply(edit))
	}
	if !ok {
		return nil, false
	}
	after, ok := encode(&document, compact, s.Indent)
	if !ok {
		return nil, false
	}
	text := slices.Concat(head, splice(body, before, after, written.lost(body, after)))
	// A block at the very end may need the line break that the file lacked.
	if unended := bytes.TrimSuffix(text, []byte("\n")); !bytes.HasSuffix(body, []byte("\n")) && means(s, unended, edits) {
		return unended, true
	}
	if means(s, text, edits) {
		return text, true
	}
	if slices.ContainsFunc(edits, func(e Edit) bool { return e.KeepLayout }) {
		return nil, false
	}
	text = slices.Concat(head, after)
	for _, comment := range written.lost(body, after).rescue(linesOf(body)) {
		text = append(text, strings.TrimSpace(comment)+"\n"...)
	}
	if bytes.HasSuffix(bytes.TrimSpace(body), []byte("\n...")) {
		text = append(text, "...\n"...)
	}
	return text, means(s, text, edits)
}

// means reports whether text, in the place of s, gives the results of the edits.
func means(s *yamlfile.Source, text []byte, edits []Edit) bool {
	docs, ok := s.ReadInstead(text)
	return ok && slices.EqualFunc(edits, docs, func(e Edit, d *yamlfile.Document) bool {
		return reflect.DeepEqual(decodeJSON(e.result()), decodeJSON(d.JSON))
	})
}

// decodeJSON keeps every digit of a number. What is not JSON decodes to nil.
func decodeJSON(data []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}
