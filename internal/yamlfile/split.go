package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// split cuts a file into documents without parsing it, so that they can be
// parsed in parallel and a broken one hides no other. It stops beyond maxDocuments.
func split(file string, text []byte) []*Source {
	if sources := splitJSON(file, text); sources != nil {
		return sources
	}
	var sources []*Source
	var last *Source
	start, startLine, hasContent := 0, 1, false
	cut := func(end, nextLine int) {
		if hasContent {
			last = &Source{File: file, Text: text[start:end], FirstLine: startLine, previous: last}
			sources = append(sources, last)
		}
		start, startLine, hasContent = end, nextLine, false
	}
	offset, number := 0, 1
	for line := range bytes.Lines(text) {
		switch {
		case len(sources) > maxDocuments:
			return sources
		case isMarker(line, "---"):
			cut(offset, number)
			hasContent = !isBlank(line[3:])
		case isMarker(line, "...") && isBlank(line[3:]):
			cut(offset+len(line), number+1)
		case !hasContent:
			hasContent = !isBlank(line) && !bytes.HasPrefix(line, []byte("%YAML "))
		}
		offset += len(line)
		number++
	}
	cut(len(text), 0)
	return sources
}

// isMarker relies on YAML forbidding these lines inside any scalar.
func isMarker(line []byte, marker string) bool {
	return len(line) >= 3 && string(line[:3]) == marker &&
		(len(line) == 3 || line[3] == '\n' || line[3] == ' ' || line[3] == '\t')
}

func isBlank(line []byte) bool {
	rest := bytes.TrimLeft(line, " \t\n")
	return len(rest) == 0 || rest[0] == '#'
}

// splitJSON cuts a stream of JSON objects, as jq prints it. It returns nil for
// anything else.
func splitJSON(file string, text []byte) []*Source {
	const space = " \t\n"
	if !bytes.HasPrefix(bytes.TrimLeft(text, space), []byte("{")) {
		return nil
	}
	var sources []*Source
	decoder := json.NewDecoder(bytes.NewReader(text))
	start, line := 0, 1
	for {
		err := decoder.Decode(&struct{}{})
		if errors.Is(err, io.EOF) || len(sources) > maxDocuments {
			return sources
		}
		rest := text[start:]
		if err != nil {
			if len(sources) == 0 || !bytes.HasPrefix(bytes.TrimLeft(rest, space), []byte("{")) {
				return nil
			}
			return append(sources, &Source{File: file, Text: rest, FirstLine: line})
		}
		value := text[start:decoder.InputOffset()]
		sources = append(sources, &Source{File: file, Text: JSONAsYAML(value), FirstLine: line})
		start += len(value)
		line += bytes.Count(value, []byte("\n"))
	}
}

// JSONAsYAML rewrites what is valid in JSON but not for the YAML parser: tabs
// before the value, and the escapes for a slash and for surrogate pairs.
func JSONAsYAML(value []byte) []byte {
	if !bytes.ContainsAny(value, "\\\t") {
		return value
	}
	const pair = len(`\ud83d\ude00`)
	out := make([]byte, 0, len(value))
	for i := 0; i < len(value); i++ {
		var s string
		switch {
		case value[i] == '\t':
			out = append(out, ' ')
		case value[i] != '\\':
			out = append(out, value[i])
		case value[i+1] == '/':
		case value[i+1] == 'u' && i+pair <= len(value) &&
			json.Unmarshal(fmt.Appendf(nil, `"%s"`, value[i:i+pair]), &s) == nil && utf8.RuneCountInString(s) == 1:
			out = append(out, s...)
			i += pair - 1
		default:
			out = append(out, value[i:i+2]...)
			i++
		}
	}
	return out
}

// SplitHead cuts off the markers and comments above a document's content, which
// the encoder would drop or move.
func SplitHead(text []byte) (head, body []byte) {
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

// IsJSON reports whether a text is a stream of JSON objects.
func IsJSON(text []byte) bool { return splitJSON("", text) != nil }
