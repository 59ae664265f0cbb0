package yamledit

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// editor changes the nodes of one document, and no more of them than it must.
type editor struct {
	root *yaml.Node
}

func (e editor) apply(edit Edit) bool {
	n := e.root
	for token := range jsontext.Pointer(edit.Pointer).Tokens() {
		e.detach(n)
		if i, err := strconv.Atoi(token); err == nil {
			n = n.Content[i]
		} else if n = ownValue(n, token); n == nil {
			return false
		}
	}
	e.change(n, decodeJSON(edit.JSON), decodeJSON(edit.To))
	return true
}

// change makes n, which means from, mean to.
func (e editor) change(n *yaml.Node, from, to any) {
	if reflect.DeepEqual(from, to) {
		return
	}
	e.detach(n)
	fromMap, wasMap := from.(map[string]any)
	toMap, isMap := to.(map[string]any)
	fromList, wasList := from.([]any)
	toList, isList := to.([]any)
	text, isText := to.(string)
	switch {
	case isText && holdsInItsStyle(n, text):
		n.Value = text
	case wasMap && isMap:
		e.changeMapping(n, fromMap, toMap)
	case wasList && isList:
		e.changeList(n, fromList, toList)
	default:
		e.discard(n)
		overwrite(n, newNode(to))
	}
}

// holdsInItsStyle reports whether a block or a quoted string can take a text and stay readable.
func holdsInItsStyle(n *yaml.Node, text string) bool {
	switch n.Style {
	case yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle:
		return !strings.Contains(text, "\n")
	case yaml.FoldedStyle:
		return !strings.Contains(strings.TrimSuffix(text, "\n"), "\n")
	}
	return n.Style == yaml.LiteralStyle
}

func (e editor) changeMapping(n *yaml.Node, from, to map[string]any) {
	for i := len(n.Content) - 2; i >= 0; i -= 2 {
		key := yamlfile.Resolve(n.Content[i]).Value
		_, had := from[key]
		if _, has := to[key]; had && !has {
			e.discard(n.Content[i+1])
			n.Content = slices.Delete(n.Content, i, i+2)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(to)) {
		old, had := from[key]
		if value := ownValue(n, key); value != nil {
			e.change(value, old, to[key])
		} else if !had || !reflect.DeepEqual(old, to[key]) {
			at := len(n.Content)
			if at > 0 && n.Content[at-2].Value == "values" {
				at -= 2 // Nobody looks for a field below a chart's values.
			}
			// If the key comes from a merge, this overrides it.
			n.Content = slices.Insert(n.Content, at, newNode(key), newNode(to[key]))
			unfold(n)
		}
	}
}

// changeList keeps the node of each item that stays, or that gives its place to another.
func (e editor) changeList(n *yaml.Node, from, to []any) {
	var items []*yaml.Node
	next := 0
	index := func(list []any, want any) int {
		return slices.IndexFunc(list, func(item any) bool { return reflect.DeepEqual(item, want) })
	}
	for at, want := range to {
		if i := index(from[next:], want); i >= 0 {
			items = append(items, n.Content[next+i])
			next += i + 1
		} else if next < len(from) && index(to[at:], from[next]) < 0 {
			e.change(n.Content[next], from[next], want)
			items = append(items, n.Content[next])
			next++
		} else {
			items = append(items, newNode(want))
		}
	}
	for _, item := range n.Content {
		if !slices.Contains(items, item) {
			e.discard(item)
		}
	}
	if n.Content = items; len(to) > len(from) {
		unfold(n)
	}
}

// unfold gives a list or mapping a line for each entry, since a new one may be long.
// The encoder would drop a comment that stood behind the closing bracket.
func unfold(n *yaml.Node) {
	if n.Style&yaml.FlowStyle == 0 || len(n.Content) == 0 {
		return
	}
	n.Style &^= yaml.FlowStyle
	first := n.Content[0]
	first.HeadComment, n.LineComment = strings.TrimSpace(n.LineComment+"\n"+first.HeadComment), ""
}

// detach makes sure that a change to n shows nowhere else in the document.
func (e editor) detach(n *yaml.Node) {
	if n.Kind == yaml.AliasNode {
		overwrite(n, clone(n.Alias))
	}
	if n.Anchor == "" {
		return
	}
	yamlfile.Walk(e.root, func(alias *yaml.Node) {
		if alias.Alias == n {
			overwrite(alias, clone(n))
		}
	})
	n.Anchor = ""
}

// discard prepares for n to leave the document, with the anchors in it.
func (e editor) discard(n *yaml.Node) {
	yamlfile.Walk(n, func(inner *yaml.Node) {
		if inner.Anchor != "" {
			e.detach(inner)
		}
	})
}

func ownValue(n *yaml.Node, key string) *yaml.Node {
	for i := len(n.Content) - 2; i >= 0; i -= 2 {
		if yamlfile.Resolve(n.Content[i]).Value == key {
			return n.Content[i+1]
		}
	}
	return nil
}

// overwrite replaces n where it stands, and keeps its comments.
func overwrite(n, with *yaml.Node) {
	with.HeadComment, with.LineComment, with.FootComment = n.HeadComment, n.LineComment, n.FootComment
	*n = *with
}

// clone copies n without its anchors and comments.
func clone(n *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: n.Kind, Style: n.Style, Tag: n.Tag, Value: n.Value, Alias: n.Alias, Content: lists.Map(n.Content, clone)}
}

func newNode(value any) *yaml.Node {
	if number, ok := value.(json.Number); ok {
		return &yaml.Node{Kind: yaml.ScalarNode, Value: number.String()}
	}
	var n yaml.Node
	_ = n.Encode(value) // Decoded JSON always encodes, and the result is read again in any case.
	yamlfile.Walk(&n, func(n *yaml.Node) {
		// A range such as ^1.2.0 needs no quotes, until someone makes >=1.2.0 of it.
		if n.Tag == "!!str" && n.Style != yaml.LiteralStyle && strings.IndexAny(n.Value, "^~<>=") == 0 {
			n.Style = yaml.DoubleQuotedStyle
		}
	})
	return &n
}
