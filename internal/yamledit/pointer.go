package yamledit

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// The pointers of this file may go on into strings that hold YAML, such as an inline patch.

// Get returns the value at a pointer in a document's JSON.
func Get(document []byte, pointer string) gjson.Result {
	value := gjson.ParseBytes(document)
	for token := range jsontext.Pointer(pointer).Tokens() {
		value = entered(value).Get(gjson.Escape(token))
	}
	return value
}

// Items returns the items of the list at a pointer in a document's JSON.
func Items(document []byte, pointer string) []gjson.Result {
	return entered(Get(document, pointer)).Array()
}

// entered returns what a string holds as YAML, and any other value itself.
func entered(value gjson.Result) gjson.Result {
	if value.Type != gjson.String {
		return value
	}
	if docs, _ := yamlfile.Read("", []byte(value.Str), yamlfile.Options{Whole: true}); len(docs) == 1 {
		return gjson.ParseBytes(docs[0].JSON)
	}
	return gjson.Result{}
}

// Set returns a document's JSON with a value at a pointer, in which "-" is the end of a
// list. It makes the maps and lists that are missing. YAML in a string keeps its layout.
func Set(document []byte, pointer string, value any) ([]byte, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	result, err := set(decodeJSON(document), slices.Collect(jsontext.Pointer(pointer).Tokens()), decodeJSON(encoded))
	if err != nil {
		return nil, err
	}
	return json.Marshal(result)
}

func set(in any, tokens []string, value any) (_ any, err error) {
	if len(tokens) == 0 {
		return value, nil
	}
	token, rest := tokens[0], tokens[1:]
	if in == nil && token == "-" {
		in = []any{}
	} else if in == nil {
		in = map[string]any{}
	}
	switch in := in.(type) {
	case string:
		return setInText(in, tokens, value)
	case map[string]any:
		if token != "-" {
			in[token], err = set(in[token], rest, value)
			return in, err
		}
	case []any:
		if token == "-" {
			token, in = strconv.Itoa(len(in)), append(in, nil)
		}
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(in) {
			in[i], err = set(in[i], rest, value)
			return in, err
		}
	}
	return nil, fmt.Errorf("the field has another shape than expected, with no place for %q", token)
}

func setInText(text string, tokens []string, value any) (string, error) {
	docs, problems := yamlfile.Read("", []byte(text), yamlfile.Options{Whole: true})
	if len(problems) > 0 || len(docs) > 1 {
		return "", errors.New("a string on the way does not hold one YAML document")
	}
	if len(docs) == 0 {
		made, err := set(nil, tokens, value)
		encoded, _ := encode(newNode(made), false, "") // Decoded JSON always encodes.
		return strings.TrimLeft(strings.TrimSpace(text)+"\n", "\n") + string(encoded), err
	}
	changed, err := set(decodeJSON(docs[0].JSON), tokens, value)
	if err != nil {
		return "", err
	}
	to, _ := json.Marshal(changed) // It was decoded from JSON.
	edited, losses, err := Rewrite([]byte(text), docs, []Edit{{Document: docs[0], To: to, KeepLayout: true}})
	if len(losses) > 0 {
		err = ErrLayout
	}
	return string(edited), err
}

// FieldAt is the reverse of Locate. Given the position of a field of a built object,
// it returns which of a file's documents has that field, and its pointer there. That
// ends in the field's own key or, in a JSON patch, in "value".
func FieldAt(docs []*yamlfile.Document, at graph.Position, built string) (index int, pointer string, found bool) {
	last := sort.Search(len(docs), func(i int) bool { return docs[i].Source.FirstLine > at.Line }) - 1
	for index = last; index >= 0 && docs[index].Source == docs[last].Source; index-- {
		d := docs[index]
		candidates := pointersTo(gjson.ParseBytes(d.JSON), "", path.Base(built), true)
		// An alias has the position of its anchor, and so has all of a quoted patch that of its string.
		slices.SortStableFunc(candidates, func(a, b string) int { return sharedEnd(b, built) - sharedEnd(a, built) })
		for _, pointer := range candidates {
			if p, ok := d.Find(pointer); ok && p.Line == at.Line && p.Column == at.Column {
				return index, pointer, true
			}
		}
	}
	return 0, "", false
}

// pointersTo lists the fields that have a key, or "value". As Find does, it enters strings but once.
func pointersTo(value gjson.Result, pointer, key string, enter bool) (pointers []string) {
	if base := path.Base(pointer); base == key || base == "value" {
		pointers = append(pointers, pointer)
	}
	if enter && strings.Contains(value.Str, ":") && strings.ContainsAny(value.Str, "\n{") {
		value, enter = entered(value), false
	}
	if value.Type == gjson.JSON {
		value.ForEach(func(name, item gjson.Result) bool {
			pointers = append(pointers, pointersTo(item, field.Join(pointer, name.String()), key, enter)...)
			return true
		})
	}
	return pointers
}

func sharedEnd(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
