package yamlfile

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
)

// KeptValues lists the keys of spec.values that lean JSON keeps. Flux ignores
// these fields when they are indented one step too far, and a rule reports that.
func KeptValues() []string { return []string{"dependsOn", "postRenderers", "valuesFrom"} }

// converter writes a document as JSON.
type converter struct {
	dropValues bool
	// strict reports a repeated key whose first value is lost.
	strict bool

	out    []byte
	path   []string
	faults []nodeError
	failed bool
}

func (c *converter) convert(n *yaml.Node) ([]byte, bool) {
	c.out = make([]byte, 0, 1024)
	c.value(n)
	return bytes.Clone(c.out), !c.failed
}

// fail records the first fault that leaves the document without a meaning.
func (c *converter) fail(n *yaml.Node, message, fix string) {
	if !c.failed {
		c.faults = append(c.faults, nodeError{n, message, fix})
	}
	c.failed = true
}

func (c *converter) value(n *yaml.Node) {
	switch n = Resolve(n); n.Kind {
	case yaml.MappingNode:
		c.mapping(n)
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for i, item := range n.Content {
			if i > 0 {
				c.out = append(c.out, ',')
			}
			c.value(item)
		}
		c.out = append(c.out, ']')
	default:
		text, isString, err := scalar(n)
		if err != nil {
			c.fail(n, err.Error(), "put the value in quotes, with no tag")
		}
		if isString {
			c.out = appendString(c.out, text)
		} else {
			c.out = append(c.out, text...)
		}
	}
}

func (c *converter) mapping(n *yaml.Node) {
	list := entries(n)
	if c.dropValues && c.within("spec", "values") {
		list = list[:0]
		for _, name := range KeptValues() {
			if key, value := lookup(n, name); key != nil {
				list = append(list, entry{key: key, value: value})
			}
		}
	}
	names := make([]string, len(list))
	last := make(map[string]int, min(len(list), 8))
	for i, e := range list {
		names[i] = c.keyName(e.key)
		if earlier, repeated := last[names[i]]; repeated && !list[earlier].merged {
			c.repeated(names[i], list[earlier], e)
		}
		last[names[i]] = i
	}
	c.out = append(c.out, '{')
	empty := len(c.out)
	for i, e := range list {
		if last[names[i]] != i {
			continue
		}
		if len(c.out) > empty {
			c.out = append(c.out, ',')
		}
		c.out = append(appendString(c.out, names[i]), ':')
		c.path = append(c.path, names[i])
		c.value(e.value)
		c.path = c.path[:len(c.path)-1]
	}
	c.out = append(c.out, '}')
}

// within reports whether the current mapping is at or below a field of the second level.
func (c *converter) within(first, second string) bool {
	if len(c.path) < 2 || c.path[0] != first || c.path[1] != second {
		return false
	}
	return !c.dropValues || len(c.path) == 2
}

func (c *converter) keyName(key *yaml.Node) string {
	if Resolve(key).Kind != yaml.ScalarNode {
		c.fail(key, "a key must be a string", "put a {{ }} in quotes, or render the template first")
		return ""
	}
	if key.Tag == "!!merge" {
		c.fail(key, "the merge key << needs a mapping or a list of mappings", "give it the alias of a mapping")
	}
	// As indentation it looks like a space, and moves the key to another level.
	if c.strict && strings.HasPrefix(key.Value, noBreakSpace) && key.Style == 0 {
		c.fail(key, "the key is indented with a no-break space", "indent with plain spaces")
	}
	name, _, err := scalar(Resolve(key))
	if err != nil {
		return Resolve(key).Value
	}
	return name
}

// repeated reports a key whose first value is lost. Charts repeat labels,
// annotations and values as a matter of course, and Helm keeps the last.
func (c *converter) repeated(name string, first, second entry) {
	if !c.strict || len(c.faults) > 0 {
		return
	}
	a, b := Resolve(first.value), Resolve(second.value)
	switch {
	case len(c.path) == 0 && name == "apiVersion":
		c.faults = append(c.faults, joined(second.key))
	case a.Kind == yaml.ScalarNode && b.Kind == yaml.ScalarNode && a.Value == b.Value,
		c.within("spec", "values"), c.within("metadata", "labels"),
		c.within("metadata", "annotations") && !strings.HasPrefix(name, "helmlatch.io/"):
	default:
		c.faults = append(c.faults, nodeError{second.key, fmt.Sprintf("the key %q appears twice, so its first value is lost", name), "merge the two, or remove one"})
	}
}

func appendString(out []byte, s string) []byte {
	out, _ = jsontext.AppendQuote(out, s) // It fails only on invalid UTF-8, which the parser refuses.
	return out
}
