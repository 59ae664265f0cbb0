package policy

import (
	"fmt"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// list joins words as a sentence does.
func list(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}

// few lists up to four items in full, and of more only three.
func few[T any](items []T) string {
	const shown = 3
	if len(items) > shown+1 {
		return termtext.Some(items, shown)
	}
	var words []string
	for _, item := range items {
		words = append(words, fmt.Sprint(item))
	}
	return list(words, "and")
}

// path writes a chain of objects of about's kind, leaving out its middle beyond limit.
func (st *state) path(about graph.Object, ids []graph.ID, limit int) string {
	var names []string
	for i, id := range ids {
		switch {
		case i < limit-1 || i == len(ids)-1:
			names = append(names, st.nameFor(about, graph.Ref{Kind: about.Ref().Kind, ID: id}))
		case i == limit-1:
			names = append(names, "...")
		}
	}
	return strings.Join(names, " -> ")
}

// shortName names an object with its kind, unless that is HelmRelease.
func shortName(ref graph.Ref) string {
	if ref.Kind == graph.KindRelease {
		return ref.ID.String()
	}
	return ref.String()
}

// hiddenPath names a field without the values of Secrets in its keys. Once keys are joined by dots, a short value is not recognised.
func hiddenPath(steps, secrets []string) string {
	pointer, set := "", secret.Of(secrets...)
	for _, step := range steps {
		pointer = field.Join(pointer, set.Hide(step))
	}
	return field.Path(pointer)
}
