package policy

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/helmlatch/helmlatch/graph"
)

func incompleteInputRule() rule {
	return rule{Rule: Rule{
		ID:      IncompleteInput,
		Summary: "a part that cannot be rendered here: another repository, a remote base, a variable from outside",
		Explanation: "A part of the input cannot be rendered here, so what it contains was not checked. Give check the other " +
			"checkout with --source, or the variable with --var, or accept the warning in .helmlatch.yaml.",
		Severity: Warning,
	}, checkGraph: reportEach(func(x *run) []Finding { return append(undecidedDependencies(x), omittedParts(x)...) })}
}

// undecidedDependencies reports the dependencies that a variable keeps from
// being either found or missing.
func undecidedDependencies(x *run) []Finding {
	if x.final() {
		return nil
	}
	var findings []Finding
	for _, r := range x.Graph.Releases() {
		in := input{run: x, release: r}
		in.eachDependency(func(d graph.Edge, target *graph.Release) {
			if target == nil && !x.external(r, d.ID) && x.undecidedTarget(d.ID) {
				findings = append(findings, in.finding(d.Field+"/name",
					fmt.Sprintf("%s depends on %s, and an unresolved variable leaves open whether that exists", r.ID, d.ID),
					"give the variable's value with --var", d.ID))
			}
		})
	}
	return findings
}

// undecidedTarget reports whether an absent release could be there once the variables are known.
func (x *run) undecidedTarget(id graph.ID) bool {
	if x.final() {
		return false
	}
	return x.undecided(id.Namespace) || x.undecided(id.Name) ||
		slices.ContainsFunc(x.nameIndex().templates, func(t *regexp.Regexp) bool { return t.MatchString(id.String()) })
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{[^}]*\}+|ENC\[[^\]]*\]`) })

// template returns a pattern for every ID that one with variables could become.
func template(id graph.ID) *regexp.Regexp {
	literals := placeholder().Split(strings.ToValidUTF8(id.String(), "?"), -1)
	for i, literal := range literals {
		literals[i] = regexp.QuoteMeta(literal)
	}
	return regexp.MustCompile("^" + strings.Join(literals, "[^/]*") + "$")
}
