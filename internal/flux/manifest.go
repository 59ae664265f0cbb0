package flux

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/visible"
)

// manifestOf returns what custom rules see of a release: only what a file and
// the cluster both know. The members of spec that have no value are left out.
func manifestOf(doc *document, id graph.ID, spec []member) []byte {
	metadata := []member{{"name", quote(id.Name)}, {"namespace", quote(id.Namespace)}}
	for _, part := range []struct {
		name  string
		items scalars
	}{{"labels", doc.metadata.Labels}, {"annotations", doc.metadata.Annotations}} {
		var kept []member
		for _, m := range part.items {
			// kubectl's annotation has a copy of the whole object, values and all.
			if m.name == visible.LastAppliedAnnotation || m.name == DigestAnnotation || m.name == AfterAnnotation {
				continue
			}
			if m.value.Kind() != '"' {
				m.value = quote(scalar(m.value))
			}
			kept = append(kept, m)
		}
		if len(kept) > 0 {
			metadata = append(metadata, member{part.name, object(kept)})
		}
	}
	return object([]member{
		{"apiVersion", quote(doc.apiVersion)}, {"kind", quote(string(graph.KindRelease))},
		{"metadata", object(metadata)}, {"spec", object(spec)},
	})
}

func quote(text string) jsontext.Value {
	quoted, _ := jsontext.AppendQuote(make([]byte, 0, len(text)+2), text) // Invalid UTF-8 is replaced, which will do.
	return quoted
}

func object(all []member) jsontext.Value {
	size := 2
	for _, m := range all {
		size += len(m.name) + len(m.value) + 4
	}
	out := append(make([]byte, 0, size), '{')
	for _, m := range all {
		if !isNull(m.value) {
			out, _ = jsontext.AppendQuote(out, m.name)
			out = append(append(append(out, ':'), m.value...), ',')
		}
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}')
}

// maxCutDepth reaches the text of a patch.
const maxCutDepth = 8

// cutJSON returns raw within about room bytes, with graph.Omitted in place of its largest parts.
func cutJSON(raw jsontext.Value, room, depth int) jsontext.Value {
	omitted := quote(graph.Omitted)
	if len(raw) <= max(room, len(omitted)) {
		return raw
	}
	parts := members(raw)
	for _, item := range firstItems(raw, room) {
		parts = append(parts, member{value: item})
	}
	for _, part := range parts {
		room -= len(part.name) + len(`"":,`)
	}
	if depth == 0 || len(parts) == 0 || room < len(parts)*len(omitted) {
		return omitted
	}
	// The smallest go first, and leave the rest of their share to the larger.
	bySize := make([]*member, len(parts))
	for i := range parts {
		bySize[i] = &parts[i]
	}
	slices.SortStableFunc(bySize, func(a, b *member) int { return len(a.value) - len(b.value) })
	for i, part := range bySize {
		part.value = cutJSON(part.value, room/(len(parts)-i), depth-1)
		room -= len(part.value)
	}
	if raw.Kind() == '{' {
		return object(parts)
	}
	out := []byte("[")
	for _, part := range parts {
		out = append(append(out, part.value...), ',')
	}
	out[len(out)-1] = ']'
	return out
}
