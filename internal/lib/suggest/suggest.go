// Package suggest finds what a mistyped name was meant to be.
package suggest

import (
	"fmt"
	"slices"
	"strings"
)

// Hint is "did you mean ...?", or empty if there is no guess.
type Hint string

// In returns the hint in place of the %s of a format, or "" if the hint is empty.
func (h Hint) In(format string) string {
	if h == "" {
		return ""
	}
	return fmt.Sprintf(format, h)
}

// Ask offers one or more guesses. An empty one is none.
func Ask(guesses ...string) Hint {
	text := guesses[len(guesses)-1]
	if len(guesses) > 1 {
		text = strings.Join(guesses[:len(guesses)-1], ", ") + " or " + text
	}
	return Hint(Hint(text).In("did you mean %s?"))
}

// Word guesses which of the candidates a word was meant to be.
func Word(word string, candidates []string) Hint { return Ask(Nearest(word, candidates)) }

// Object guesses which object was meant by one that does not exist. It takes the namespaces in
// which the name does exist, which come first, and the names that exist in the namespace.
func Object(namespace, name string, namespaces, names []string) Hint {
	if near := Nearest(namespace, namespaces); near != "" {
		return Ask(near + "/" + name)
	}
	if len(namespaces) > 0 {
		guesses := slices.Clone(namespaces[:min(len(namespaces), 3)])
		for i := range guesses {
			guesses[i] += "/" + name
		}
		return Ask(guesses...)
	}
	if near := Nearest(name, names); near != "" {
		return Ask(namespace + "/" + near)
	}
	return ""
}

type objectID = struct{ Namespace, Name string }

// Among is Object for a list of all that exist. Its last guess is a similar name in another namespace.
func Among[ID ~objectID](id ID, existing []ID) Hint {
	want := objectID(id)
	var namespaces, names, allNames []string
	for _, other := range existing {
		o := objectID(other)
		allNames = append(allNames, o.Name)
		if o.Name == want.Name {
			namespaces = append(namespaces, o.Namespace)
		} else if o.Namespace == want.Namespace {
			names = append(names, o.Name)
		}
	}
	if hint := Object(want.Namespace, want.Name, namespaces, names); hint != "" {
		return hint
	}
	if i := slices.Index(allNames, Nearest(want.Name, allNames)); i >= 0 {
		return Ask(objectID(existing[i]).Namespace + "/" + allNames[i])
	}
	return ""
}

// Nearest returns the candidate that is fewest edits from word, or "" if none
// is near enough to be a slip. Of equally near ones it returns the first.
func Nearest(word string, candidates []string) string {
	word = strings.ToLower(word)
	nearest, limit := "", min(2, (len(word)+1)/3)
	for _, candidate := range candidates {
		for limit >= 0 && within(word, strings.ToLower(candidate), limit) {
			nearest = candidate
			limit--
		}
	}
	return nearest
}

// within reports whether that many insertions, deletions, replacements or swaps
// of neighbours turn a into b. Unlike the full distance, it allocates nothing
// and gives up early, which matters against ten thousand candidates.
func within(a, b string, edits int) bool {
	if len(a)-len(b) > edits || len(b)-len(a) > edits {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return true
	}
	if edits == 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return swapped && within(a[2:], b[2:], edits-1) ||
		within(a[1:], b[1:], edits-1) || within(a[1:], b, edits-1) || within(a, b[1:], edits-1)
}
