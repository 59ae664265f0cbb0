package policy

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/namehash"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

// guessWork counts the names of one kind that "did you mean" compares.
func guessWork(kind graph.Kind) budget { return budget{"names of " + string(kind), 100_000, 5_000_000} }

// kindNames finds the objects of one kind by a part of their ID.
type kindNames struct {
	namespacesOf, namesIn map[string][]string
	// hashed gives the names that end in kustomize's hash, by the ID without it.
	hashed map[graph.ID]string
	// templates match the IDs that objects with a variable in theirs could get.
	templates []*regexp.Regexp
}

// namesOfKind indexes all kinds when the first object is found missing.
func (st *state) namesOfKind(kind graph.Kind) *kindNames {
	if st.names == nil {
		st.names = map[graph.Kind]*kindNames{}
		for _, ref := range st.present() {
			st.addName(ref)
		}
	}
	return cmp.Or(st.names[kind], &kindNames{})
}

func (st *state) addName(ref graph.Ref) {
	c := st.names[ref.Kind]
	if c == nil {
		c = &kindNames{namespacesOf: map[string][]string{}, namesIn: map[string][]string{}, hashed: map[graph.ID]string{}}
		st.names[ref.Kind] = c
	}
	if st.undecided(ref.Namespace) || st.undecided(ref.Name) {
		c.templates = append(c.templates, template(ref.ID))
	} else {
		c.namespacesOf[ref.Name] = append(c.namespacesOf[ref.Name], ref.Namespace)
		c.namesIn[ref.Namespace] = append(c.namesIn[ref.Namespace], ref.Name)
	}
	if name, ok := namehash.Cut(ref.Name); ok {
		c.hashed[graph.ID{Namespace: ref.Namespace, Name: name}] = ref.Name
	}
}

// lookalikes is what the cluster has in place of an absent object, as far as the reader may be told.
type lookalikes struct {
	// namespaces have an object of that name, and hint asks whether one of those, or a similar name, is meant.
	namespaces []string
	hint       suggest.Hint
	// elsewhere is true if another namespace has the name, even one that the reader may not be told of.
	elsewhere bool
	// hashed is the name with kustomize's hash, if that exists.
	hashed string
}

func (in input) lookalikes(target graph.Ref) (found lookalikes) {
	known, own := in.namesOfKind(target.Kind), in.object.Ref()
	inNamespace := func(namespace string) graph.Ref {
		return graph.Ref{Kind: target.Kind, ID: graph.ID{Namespace: namespace, Name: target.Name}}
	}
	namespaces, names := known.namespacesOf[target.Name], known.namesIn[target.Namespace]
	if !in.affords(guessWork(target.Kind), own.Namespace, len(namespaces)+len(names)) {
		namespaces, names = nil, nil
	}
	for _, namespace := range namespaces {
		if other := inNamespace(namespace); other != own && other != target && !in.hides(in.object, other) {
			if found.elsewhere = true; !in.unreadable(in.object, other) {
				found.namespaces = append(found.namespaces, namespace)
			}
		}
	}
	found.hashed = known.hashed[target.ID]
	if in.conceals(in.object, graph.Ref{Kind: target.Kind, ID: graph.ID{Namespace: target.Namespace}}) {
		if names = nil; found.hashed != "" {
			found.hashed = target.Name + "-HASH"
		}
	}
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return name == target.Name || own == graph.Ref{Kind: target.Kind, ID: graph.ID{Namespace: target.Namespace, Name: name}}
	})
	found.hint = suggest.Object(target.Namespace, target.Name, found.namespaces, names)
	return found
}
