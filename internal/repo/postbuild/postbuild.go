// Package postbuild substitutes a Flux Kustomization's variables. Where Flux
// would use a value that is not known here, the expression stays in the text.
package postbuild

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"github.com/fluxcd/pkg/envsubst/parse"
)

const (
	// maxPerObject limits the values put into one object. An API server takes 3 MiB.
	maxPerObject = 4 << 20
	// maxTotal limits those put into all objects of a Kustomization.
	maxTotal = 32 << 20
)

// ErrTooLarge is the error of a substitution beyond those limits.
var ErrTooLarge = errors.New("the values are beyond the limit of 4 MiB in one object, or 32 MiB in a Kustomization")

// Substitution is the variables of one Kustomization.
type Substitution struct {
	// Values has no line breaks, as Flux removes them. A value that is still
	// encrypted is known to be set, so no default stands in for it.
	Values map[string]string
	// Secret is true for the names whose value comes from a Secret.
	Secret map[string]bool
	// Private is true for those whose value must not be kept on disk.
	Private map[string]bool
	// UnsetIsEmpty replaces a variable that has no value by nothing. Otherwise it stays.
	UnsetIsEmpty bool

	spent int
}

// Result is an object after substitution.
type Result struct {
	YAML []byte
	// Unset names the first few variables that have neither a value nor a default.
	Unset []string
	// Undecided is set if an expression was left in the text.
	Undecided bool
	// Private is set if a private variable was read.
	Private bool

	// spans has what was made of a Secret, and readSecret is set if the current expression reads one.
	spans      []span
	readSecret bool
}

var variableName = regexp.MustCompile(`^[_[:alpha:]][_[:alnum:]]*$`)

// IsName reports whether kustomize-controller takes a name for a variable. It checks each that it loads, used or not.
func IsName(name string) bool { return variableName.MatchString(name) }

// IsEncrypted reports whether SOPS wrote a value.
func IsEncrypted(value string) bool {
	return strings.HasPrefix(value, "ENC[") && strings.HasSuffix(value, "]")
}

// Text substitutes in an object. Like Flux it works on the YAML text, so that a
// value can become a number or a list.
func (s *Substitution) Text(whole []byte) (r Result, err error) {
	limit := min(s.spent+maxPerObject, maxTotal)
	for text := string(whole); ; {
		before, after, found := strings.Cut(text, "$")
		r.YAML = append(r.YAML, before...)
		switch {
		case !found:
			return r, nil
		case !strings.HasPrefix(after, "{"):
			r.YAML = append(r.YAML, '$')
			text = strings.TrimPrefix(after, "$")
			continue
		}
		expression := text[len(before):]
		expression = expression[:expressionLength(expression)]
		r.readSecret = false
		value, err := s.evaluate(expression, limit, &r)
		if err != nil {
			firstLine, _, _ := strings.Cut(expression, "\n")
			return r, fmt.Errorf("%.80s: %w", firstLine, err)
		}
		if r.readSecret && value != "" && value != expression {
			r.spans = append(r.spans, span{len(r.YAML), len(r.YAML) + len(value)})
		}
		r.YAML = append(r.YAML, value...)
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

func (s *Substitution) evaluate(expression string, limit int, r *Result) (value string, err error) {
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
	if err != nil {
		return "", err
	}
	cost, decided := s.measure(tree.Root, r)
	if !decided {
		r.Undecided = true
		return expression, nil
	}
	if cost > float64(limit-s.spent) {
		return "", ErrTooLarge
	}
	s.spent += int(cost)
	return envsubst.Eval(expression, func(name string) (string, bool) { return s.Values[name], true })
}

// measure returns the most bytes that an expression reads or makes, and whether
// the variables settle its value. It adds those that are not set to r.
func (s *Substitution) measure(node parse.Node, r *Result) (cost float64, decided bool) {
	sum := func(nodes []parse.Node) (total float64, all bool) {
		all = true
		for _, n := range nodes {
			cost, decided := s.measure(n, r)
			total, all = total+cost, all && decided
		}
		return total, all
	}
	switch node := node.(type) {
	case *parse.TextNode:
		return float64(len(node.Value)), true
	case *parse.ListNode:
		return sum(node.Nodes)
	case *parse.FuncNode:
		value, set := s.Values[node.Param]
		r.readSecret = r.readSecret || s.Secret[node.Param] && value != ""
		r.Private = r.Private || s.Private[node.Param] && !IsEncrypted(value)
		length := float64(len(value))
		cost, decided = sum(node.Args)
		switch node.Name {
		case "=", ":=", ":-", ":?", ":+":
			return length + cost, !IsEncrypted(value) && (value != "" || decided)
		case "//":
			cost *= length
		case "#", "##", "%", "%%":
			// The library tries the pattern on each prefix of the value.
			cost *= length * length / 1024
		}
		if !set && !slices.Contains(r.Unset, node.Param) && len(r.Unset) < 5 {
			r.Unset = append(r.Unset, node.Param)
		}
		return length + cost, decided && !IsEncrypted(value) && (set || s.UnsetIsEmpty)
	}
	return 0, true
}
