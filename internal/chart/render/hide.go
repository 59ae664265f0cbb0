package render

import (
	"encoding/base64"
	"regexp"
	"slices"
	"strconv"
	"strings"

	kyaml "sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmlatch/helmlatch/internal/flux/limits"
)

// noteSecret remembers the values of a rendered Secret, which kustomize may quote.
func (r *rendering) noteSecret(object *kyaml.RNode) {
	if object.YNode().Kind != kyaml.MappingNode || object.GetKind() != "Secret" {
		return
	}
	for _, name := range []string{"data", "stringData"} {
		if field := object.Field(name); field != nil {
			r.rendered = append(r.rendered, scalars(field.Value.YNode())...)
		}
	}
}

// scalars returns the values below a node, without the keys.
func scalars(n *kyaml.Node) (values []string) {
	if n.Kind == kyaml.ScalarNode && n.Tag != kyaml.NodeTagBool && n.Tag != kyaml.NodeTagNull {
		return []string{n.Value}
	}
	for i, child := range n.Content {
		if n.Kind != kyaml.MappingNode || i%2 == 1 {
			values = append(values, scalars(child)...)
		}
	}
	return values
}

// forms returns the ways in which a message is likely to quote secrets, the longest first.
func forms(secrets []string) (list []string) {
	for _, secret := range secrets {
		parts := []string{secret}
		if document, err := kyaml.Parse(secret); err == nil {
			parts = append(parts, scalars(document.YNode())...)
		}
		for _, part := range parts {
			quoted := strconv.Quote(part)
			list = append(list, quoted[1:len(quoted)-1], base64.StdEncoding.EncodeToString([]byte(part)))
			for line := range strings.Lines(part) {
				list = append(list, strings.TrimSpace(line))
			}
		}
	}
	slices.SortFunc(list, func(a, b string) int { return len(b) - len(a) })
	return slices.DeleteFunc(list, func(form string) bool { return form == "" })
}

// hide returns a message as one bounded line, without the given forms of secrets.
func hide(message string, secrets []string) string {
	// A shorter one is hidden only as a word of its own, or little of a message would be left.
	const longSecret = 6
	lower := strings.ToLower(message)
	for _, form := range secrets {
		if !strings.Contains(lower, strings.ToLower(form)) {
			continue
		}
		pattern := "()" + regexp.QuoteMeta(strings.ToValidUTF8(form, "\ufffd")) + "()"
		if len(form) < longSecret {
			pattern = `(^|[^\pL\pN])` + pattern[2:len(pattern)-2] + `($|[^\pL\pN])`
		}
		message = regexp.MustCompile("(?i)"+pattern).ReplaceAllString(message, "${1}***${2}")
	}
	return limits.Cut(strings.Join(strings.Fields(message), " "), limits.Message)
}
