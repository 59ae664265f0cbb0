package fix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/repo/config"
	"github.com/helmlatch/helmlatch/policy"
)

// fault is an effect of the edits that was not meant, or one that did not come about.
type fault struct {
	edge
	// file is where the result was written, if that is known.
	file   string
	reason string
}

// verify returns the first kind of fault that the edits have. A later kind is often the result of an earlier one.
func (f *fixer) verify(before, after *state, edits []*edit) (faults []fault) {
	if len(after.clusters) != len(before.clusters) {
		return []fault{{reason: "the edit would change which clusters there are"}}
	}
	meant := map[[2]string]bool{}
	for _, e := range edits {
		for _, n := range e.needs {
			meant[[2]string{n.release.Name, n.dependency.Name}] = f.addsEdges
		}
	}
	for i, c := range after.clusters {
		for _, r := range c.Graph.Releases() {
			old := before.clusters[i].Graph.Release(r.ID)
			if old == nil {
				continue
			}
			for _, id := range slices.Concat(r.Needs(), old.Needs()) {
				n := after.need(edge{i, r.ID, id})
				if effect, pointer := sideEffect(n, old, meant[[2]string{r.Name, id.Name}]); effect != "" {
					faults = append(faults, fault{n.edge, n.object.Locate(pointer).File, fmt.Sprintf("in %s, the edit would %s", c.Path, effect)})
				}
			}
		}
	}
	if len(faults) > 0 {
		return faults
	}
	if faults = newErrors(before, after); len(faults) > 0 {
		return faults
	}
	for _, e := range edits {
		for _, n := range e.needs {
			if _, open := after.locations[n.edge]; open {
				faults = append(faults, fault{edge: n.edge, reason: fmt.Sprintf("in %s, an edit of %s would not mend it: a later patch may override it", n.in.Path, f.read[e.path].Name)})
			}
		}
	}
	return faults
}

// sideEffect says what is wrong with the change to one dependency of a release, and at which field.
func sideEffect(n need, old *graph.Release, mayAdd bool) (effect, pointer string) {
	was, is := rangesOn(old.Dependencies, n.dependency), rangesOn(n.entries(), n.dependency)
	i := slices.IndexFunc(n.entries(), func(d graph.Edge) bool { return d.ID == n.dependency })
	if i < 0 {
		return fmt.Sprintf("drop the dependency of %s on %s", n.release, n.dependency), annotationPointer
	}
	if !old.DependsOn(n.dependency) && !mayAdd {
		return fmt.Sprintf("make %s depend on %s", n.release, n.dependency), n.entries()[i].Field
	}
	for _, d := range was {
		if !slices.ContainsFunc(is, func(now graph.Edge) bool { return extends(now, d) }) {
			return fmt.Sprintf("drop the range that %s has on %s", n.release, n.dependency), annotationPointer
		}
	}
	for _, d := range is {
		switch declared := n.declared(); {
		case slices.ContainsFunc(was, func(old graph.Edge) bool { return extends(d, old) }):
		case !declared.Known():
			return fmt.Sprintf("hold %s to a range on %s, whose version is unknown there: %s", n.release, n.dependency, declared.Reason()), d.Field
		case !declared.Set().SubsetOf(d.Range.Set()):
			return fmt.Sprintf("hold %s to %s %s, which is declared at %s there", n.release, n.dependency, d.Range, declared), d.Field
		}
	}
	return "", ""
}

func rangesOn(entries []graph.Edge, id graph.ID) []graph.Edge {
	return slices.DeleteFunc(slices.Clone(entries), func(d graph.Edge) bool { return d.ID != id || d.Range == nil })
}

// extends reports whether a range is an older one, or that with further alternatives.
func extends(now, old graph.Edge) bool {
	return strings.HasPrefix(now.Range.String()+or, old.Range.String()+or)
}

func newErrors(before, after *state) (faults []fault) {
	key := func(f check.Finding) string { return fmt.Sprint(f.Rule, " ", f.Object, f.Related) }
	for i, errors := range after.errors {
		known := map[string]int{}
		for _, f := range before.errors[i] {
			known[key(f)]++
		}
		for _, f := range errors {
			if known[key(f)]--; known[key(f)] >= 0 {
				continue
			}
			message, _, _ := strings.Cut(f.Message, "\n")
			e := edge{cluster: i, release: f.Object.ID}
			if len(f.Related) > 0 {
				e.dependency = f.Related[0]
			}
			effect := "cause an error"
			if f.Rule == policy.StaleGates {
				effect = "leave behind gates that are written elsewhere"
			} else if isDuplicate(f) {
				effect = "reach only one of two copies"
			}
			faults = append(faults, fault{e, f.Position.File, fmt.Sprintf("in %s, the edit would %s: %s [%s]", after.clusters[i].Path, effect, strings.TrimSuffix(message, ":"), f.Rule)})
		}
	}
	return faults
}

// clue is something that a fault has in common with the edit that caused it.
type clue struct {
	edge
	path, dependencyName string
}

// cluesOf returns the most telling first. The last is common to all.
func cluesOf(e edge, path string) []clue {
	return []clue{
		{edge: e},
		{path: path, dependencyName: e.dependency.Name},
		{edge: edge{cluster: e.cluster, release: e.release}},
		{edge: edge{cluster: e.cluster, release: e.dependency}},
		{path: path},
		{},
	}
}

// blame refuses, for each fault, the edits that have the most to do with it.
func blame(faults []fault, edits []*edit) {
	suspects := map[clue][]*edit{}
	for _, e := range edits {
		for _, n := range e.needs {
			for _, c := range cluesOf(n.edge, e.path) {
				suspects[c] = append(suspects[c], e)
			}
		}
	}
	for _, f := range faults {
		clues := cluesOf(f.edge, config.Real(f.file))
		best := clues[slices.IndexFunc(clues, func(c clue) bool { return len(suspects[c]) > 0 })]
		for _, e := range suspects[best] {
			e.refusal = cmp.Or(e.refusal, f.reason)
		}
	}
}
