// Package postbuild substitutes a Flux Kustomization's variables. Where Flux
// would use a value that is not known here, the expression stays in the text.
package postbuild

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/fluxcd/pkg/envsubst/parse"
	"sigs.k8s.io/yaml"
)

// Variables maps names to values. A value that is still encrypted is known to
// be set, so no default stands in for it.
type Variables map[string]string

// IsEncrypted reports whether SOPS wrote a value.
func IsEncrypted(value string) bool {
	return strings.HasPrefix(value, "ENC[") && strings.HasSuffix(value, "]")
}

// Add takes over the entries of a ConfigMap or Secret, given as JSON.
func (v Variables) Add(object []byte) {
	var o struct {
		Kind             string
		Data, StringData map[string]string
	}
	_ = json.Unmarshal(object, &o) // A value that is no string could not be applied either.
	for name, value := range o.Data {
		if decoded, err := base64.StdEncoding.DecodeString(value); o.Kind == "Secret" && err == nil {
			value = string(decoded)
		}
		v[name] = value
	}
	for name, value := range o.StringData {
		v[name] = value
	}
}

// Object returns the YAML of an object, given as JSON, with its variables
// substituted, or nil if it opts out. Like Flux it works on the YAML text, so
// that a value can become a number or a list.
func (v Variables) Object(object []byte) ([]byte, error) {
	const optOut = "kustomize.toolkit.fluxcd.io/substitute"
	var o struct {
		Metadata struct{ Labels, Annotations map[string]string }
	}
	_ = json.Unmarshal(object, &o) // Only a string can opt out.
	if o.Metadata.Labels[optOut] == "disabled" || o.Metadata.Annotations[optOut] == "disabled" {
		return nil, nil
	}
	text, err := yaml.JSONToYAML(object)
	if err != nil {
		return nil, err
	}
	substituted, err := v.substitute(string(text))
	return []byte(substituted), err
}

func (v Variables) substitute(text string) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		switch {
		case !found:
			return out.String(), nil
		case !strings.HasPrefix(after, "{"):
			out.WriteByte('$')
			text = strings.TrimPrefix(after, "$")
			continue
		}
		expression := text[len(before):]
		expression = expression[:expressionLength(expression)]
		value, err := v.evaluate(expression)
		if err != nil {
			firstLine, _, _ := strings.Cut(expression, "\n")
			return "", fmt.Errorf("%.80s: %w", firstLine, err)
		}
		out.WriteString(value)
		text = text[len(before)+len(expression):]
	}
}

// expressionLength measures the ${...} that text starts with.
func expressionLength(text string) int {
	open := 0
	for i := range len(text) {
		if strings.HasPrefix(text[i:], "${") {
			open++
		} else if text[i] == '}' {
			if open--; open == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

func (v Variables) evaluate(expression string) (value string, err error) {
	// The library slices out of range on some offsets, and recurses on each level.
	defer func() {
		if recover() != nil {
			err = parse.ErrBadSubstitution
		}
	}()
	const maxVariables = 1000
	if strings.Count(expression, "${") > maxVariables {
		return "", errors.New("the expression is nested too deeply")
	}
	tree, err := parse.Parse(expression)
	if err != nil || !v.decides(tree.Root) {
		return expression, err
	}
	return envsubst.Eval(expression, func(name string) (string, bool) {
		return strings.ReplaceAll(v[name], "\n", ""), true
	})
}

// decides reports whether the variables settle the value of an expression.
func (v Variables) decides(node parse.Node) bool {
	all := func(nodes []parse.Node) bool {
		return !slices.ContainsFunc(nodes, func(n parse.Node) bool { return !v.decides(n) })
	}
	switch node := node.(type) {
	case *parse.ListNode:
		return all(node.Nodes)
	case *parse.FuncNode:
		value, set := v[node.Param]
		if IsEncrypted(value) {
			return false
		}
		if slices.Contains([]string{"=", ":=", ":-", ":?", ":+"}, node.Name) {
			return value != "" || all(node.Args)
		}
		return set && all(node.Args)
	}
	return true
}
