package graph

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/helmlatch/helmlatch/internal/lib/memo"
)

// WaitsForReady reports whether the entry can hold its object until the
// dependency is Ready. A readyExpr replaces Flux's own check, so one that reads
// no dep.status cannot. A range brings a gate, which does read it.
func (d Edge) WaitsForReady() bool {
	return d.Reason != NeedsStored && (d.KeepsCheck() || d.Range != nil || d.RangeOmitted || readsStatus.Get(d.ReadyExpr))
}

// KeepsCheck reports whether Flux makes its own check of the dependency: for Ready and, among Kustomizations, for the revision.
func (d Edge) KeepsCheck() bool { return d.ReadyExpr == "" || d.Additive }

// BlocksInCycle reports whether a cycle of such entries stops Flux. kustomize-controller sorts the users
// of a source by dependsOn, whatever their readyExprs, and on a cycle tells none of them of a new commit.
func (d Edge) BlocksInCycle() bool { return d.Kind == KindKustomization || d.WaitsForReady() }

// WaitsFor reports whether r has an entry for id that waits for Ready. A nil release has none.
func (r *Release) WaitsFor(id ID) bool {
	return r != nil && slices.ContainsFunc(r.Dependencies, func(d Edge) bool { return d.ID == id && d.WaitsForReady() })
}

// celToken matches a comment, a raw string, a string, a word, or any other character.
// CEL's parser would take a thousand times as long, and this runs on every edge.
var celToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)//[^\n]*` +
		`|[bB]?[rR](?:""".*?"""|'''.*?'''|"[^"]*"|'[^']*')` +
		`|"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^\\"])*"|'(?:\\.|[^\\'])*'` +
		`|\w+|\S`)
})

// Many entries can share one long expression.
var readsStatus = memo.New(mayReadStatus)

// mayReadStatus is false only if each use of dep selects, by name, a field other than status.
func mayReadStatus(expression string) bool {
	tokens := slices.DeleteFunc(celToken().FindAllString(expression, -1), func(t string) bool { return strings.HasPrefix(t, "//") })
	for i, token := range tokens {
		// A variable that is yet to be substituted, or a string that never ends, may hide anything.
		if token == "$" || token == `"` || token == "'" {
			return true
		}
		isField := i > 1 && (tokens[i-1] == "." && isWord(tokens[i-2]) || tokens[i-1] == "?" && tokens[i-2] == ".")
		if token == "dep" && !isField {
			if field := selected(tokens[i+1:]); field == "" || field == "status" {
				return true
			}
		}
	}
	return strings.HasPrefix(expression, "ENC[")
}

// selected returns the field that tokens start by selecting, as .name, .?name, ['name'] or [?'name'], or "".
func selected(tokens []string) string {
	var next [4]string
	copy(next[:], tokens)
	if next[1] == "?" {
		next[1], next[2] = next[2], next[3]
	}
	switch name := strings.Trim(next[1], `"'`); {
	case !isWord(name):
	case next[0] == "." && next[2] != "(", next[0] == "[" && next[2] == "]" && name != next[1]:
		return name
	}
	return ""
}

func isWord(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool {
		return r != '_' && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9')
	})
}
