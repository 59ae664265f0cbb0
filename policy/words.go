package policy

import (
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// list joins words as a sentence does.
func list(words []string, conjunction string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:len(words)-1], ", ") + " " + conjunction + " " + words[len(words)-1]
}

// listSome is list for up to so many words, and counts the others.
func listSome(words []string, shown int) string {
	if len(words) > shown {
		return termtext.Some(words, shown)
	}
	return list(words, "and")
}

// few lists the first words, and counts the others.
func few(words []string) string {
	const shown = 3
	if len(words) > shown+1 {
		return listSome(words, shown)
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
