package policy

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

func missingReferenceRule() rule {
	return rule{
		Rule: Rule{
			ID:      "missing-reference",
			Summary: "a chartRef, sourceRef, valuesFrom, substituteFrom or health check that names nothing",
			Explanation: "An object names a source, a ConfigMap, a Secret or a health check that does not exist, so it never " +
				"becomes Ready. The usual causes are a namespace left out, the hash that kustomize adds to a generated name, and " +
				"a file that no kustomization.yaml lists.",
			Severity: Error,
		},
		checkGraph: missingReferences,
	}
}

func missingReferences(x *run, report func(Finding)) {
	around := x.Graph.Surroundings()
	if around == nil || len(around.Listed) == 0 {
		return
	}
	failed, unrendered := false, map[graph.Ref]bool{}
	for _, f := range x.Reported {
		failed, unrendered[f.Object] = failed || f.Rule == BuildFailed, true
	}
	// A source that is made elsewhere may have thousands of users, and gets one warning, which takes it off this list.
	users := map[graph.Ref]int32{}
	for _, r := range x.absentReferences(around) {
		users[r.Ref]++
	}
	for o, r := range x.absentReferences(around) {
		count := users[r.Ref]
		if count == 0 {
			continue
		}
		fix, certain := x.slip(o, r)
		// A chart or an operator may make any other kind.
		if !certain && !madeByHand(r.Kind) {
			continue
		}
		// What was not built only looks absent, and a health check mostly names what its own path has.
		if !certain && around.Unsure[r.Ref] && (failed || r.Reason == graph.HealthCheck) {
			continue
		}
		// incomplete-input has already reported this sourceRef.
		if !certain && r.Reason == graph.TakesFiles && unrendered[o.Ref()] {
			continue
		}
		f := Finding{
			Object: o.Ref(), Related: []graph.ID{r.ID}, Field: r.Field + "/name", Fix: fix, advisory: !certain || o.Common().Suspended,
			Message: graph.Wait{From: graph.Milestone{Ref: o.Ref()}, To: graph.Milestone{Ref: r.Ref}, Reason: r.Reason}.String() + ", which does not exist",
		}
		if !certain && len(x.settings(missingReferenceRule(), subjectOf(o))) > 0 {
			if delete(users, r.Ref); count > 1 {
				f.Message += fmt.Sprintf(" (%d objects refer to it)", count)
			}
		}
		report(f)
	}
}

// absentReferences yields each object's first reference to each absent object.
func (x *run) absentReferences(around *graph.Surroundings) iter.Seq2[graph.Object, graph.Edge] {
	return func(yield func(graph.Object, graph.Edge) bool) {
		for _, o := range x.Graph.Objects() {
			seen := map[graph.Ref]bool{}
			for r := range o.Common().Edges() {
				if !around.Listed[r.Kind] || isDependency(r) || seen[r.Ref] || !x.lacks(o, r.Ref) {
					continue
				}
				if seen[r.Ref] = true; !yield(o, r) {
					return
				}
			}
		}
	}
}

// madeByHand is true of Flux's kinds, which people write.
func madeByHand(kind graph.Kind) bool {
	return slices.Contains([]graph.Kind{
		graph.KindRelease, graph.KindKustomization, graph.KindResourceSet, graph.KindOCIRepository, graph.KindHelmChart,
		graph.KindHelmRepository, "GitRepository", "Bucket", "ExternalArtifact",
	}, kind)
}

// lacks reports whether what an object refers to is absent, whatever the variables turn out to be.
func (x *run) lacks(o graph.Object, ref graph.Ref) bool {
	if x.Graph.Has(ref) || x.undecided(ref.String()) {
		return false
	}
	return !x.external(subjectOf(o), ref.ID) &&
		!slices.ContainsFunc(x.catalog(ref.Kind).templates, func(t *regexp.Regexp) bool { return t.MatchString(ref.ID.String()) })
}

// subjectOf returns what policies match an object as: of another kind than a release, they see the namespace.
func subjectOf(o graph.Object) *graph.Release {
	if r, ok := o.(*graph.Release); ok {
		return r
	}
	return &graph.Release{Node: graph.Node{ID: o.Ref().ID}}
}

// slip returns the fix for a reference to an absent object, and whether the cluster shows what went wrong.
func (x *run) slip(o graph.Object, r graph.Edge) (fix string, certain bool) {
	known, around, own := x.catalog(r.Kind), x.Graph.Surroundings(), o.Ref().Namespace
	if around == nil {
		around = &graph.Surroundings{}
	}
	hidden := x.hiddenFrom(&graph.Release{Node: graph.Node{ID: o.Ref().ID}})
	var namespaces, names []string
	if !x.exhausted(namesCompared, own) {
		namespaces, names = known.namespacesOf[r.Name], known.namesIn[r.Namespace]
		x.spend(namesCompared, own, len(namespaces)+len(names))
		namespaces = slices.DeleteFunc(slices.Clone(namespaces), func(namespace string) bool {
			other := graph.Ref{Kind: r.Kind, ID: graph.ID{Namespace: namespace, Name: r.Name}}
			return other == o.Ref() || hidden(other.ID)
		})
	}
	// What the reader may not be told still shows that the reference is wrong.
	elsewhere := len(namespaces) > 0
	namespaces = slices.DeleteFunc(namespaces, func(namespace string) bool {
		return x.unreadable(o, graph.Ref{Kind: r.Kind, ID: graph.ID{Namespace: namespace, Name: r.Name}})
	})
	hashed, isHashed := known.hashed[r.ID]
	if hidden(r.ID) || x.unreadable(o, graph.Ref{Kind: r.Kind, ID: graph.ID{Namespace: r.Namespace}}) {
		names, hashed = nil, r.Name+"-HASH"
	}
	hint := string(suggest.Object(r.Namespace, r.Name, namespaces, names))
	switch file := around.Unapplied[r.Ref]; {
	case r.Namespace == "":
		return "add its namespace, which Flux does not default here" + suggest.Hint(hint).In(": %s"), true
	case isHashed:
		return fmt.Sprintf("kustomize named it %s: give its generator disableNameSuffixHash: true, or add a nameReference for this field under configurations", hashed), true
	case file != "":
		return fmt.Sprintf("%s defines it, and nothing applies that file: list it in a kustomization.yaml", file), !around.Unsure[r.Ref]
	case around.Unsure[r.Ref]:
	case len(namespaces) > 0 && (r.Reason == graph.TakesValues || r.Reason == graph.TakesVariables || o.Ref().Kind == graph.KindHelmChart):
		return fmt.Sprintf("it is in the namespace %s, and Flux looks only in %s: create it there", few(namespaces), own), true
	case elsewhere:
		return cmp.Or(hint, "correct its namespace, or create it"), true
	}
	if hint != "" {
		return hint, false
	}
	if fix = "create it, or correct the reference"; !x.final() {
		fix += ". If it comes from outside these manifests, a HelmReleasePolicy can list it as external"
	}
	return fix, false
}

// catalog finds the objects of one kind by a part of their ID.
type catalog struct {
	namespacesOf, namesIn map[string][]string
	// hashed gives the names that end in kustomize's hash, by the ID without it.
	hashed map[graph.ID]string
	// templates match the IDs that objects with a variable in theirs could get.
	templates []*regexp.Regexp
}

// catalog is built for the first object that is missing.
func (x *run) catalog(kind graph.Kind) catalog {
	if x.catalogs != nil {
		return x.catalogs[kind]
	}
	all := map[graph.Ref]bool{}
	if around := x.Graph.Surroundings(); around != nil {
		maps.Copy(all, around.Present)
		maps.Copy(all, around.ByHand)
	}
	for o := range x.Graph.All() {
		all[o.Ref()] = true
	}
	x.catalogs = map[graph.Kind]catalog{}
	for _, ref := range slices.SortedFunc(maps.Keys(all), graph.Ref.Compare) {
		c, started := x.catalogs[ref.Kind]
		if !started {
			c = catalog{namespacesOf: map[string][]string{}, namesIn: map[string][]string{}, hashed: map[graph.ID]string{}}
		}
		if x.undecided(ref.Namespace) || x.undecided(ref.Name) {
			c.templates = append(c.templates, template(ref.ID))
		} else {
			c.namespacesOf[ref.Name] = append(c.namespacesOf[ref.Name], ref.Namespace)
			c.namesIn[ref.Namespace] = append(c.namesIn[ref.Namespace], ref.Name)
		}
		// kustomize writes ten hexadecimal digits, with letters in place of five of the sixteen.
		if dash := len(ref.Name) - len("-") - 10; dash > 0 && ref.Name[dash] == '-' && strings.Trim(ref.Name[dash+1:], "2456789bcdfghkmt") == "" {
			c.hashed[graph.ID{Namespace: ref.Namespace, Name: ref.Name[:dash]}] = ref.Name
		}
		x.catalogs[ref.Kind] = c
	}
	return x.catalogs[kind]
}
