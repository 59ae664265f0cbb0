package policy

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
)

// An edge that leads nowhere is one fault, which missing-dependency reports
// for an entry of dependsOn and missing-reference for any other.

// isDependency is true of the edges that missing-dependency judges. A ResourceSet's dependsOn may name any kind.
func isDependency(e graph.Edge) bool {
	return (e.Reason == graph.DependsOn || e.Reason == graph.NeedsStored) &&
		(e.Kind == graph.KindRelease || e.Kind == graph.KindKustomization || e.Kind == graph.KindResourceSet || isTemplate(e))
}

// onOwnKind is true of the dependencies of releases and Kustomizations, which name their own kind, by default in their own namespace.
func onOwnKind(from graph.Object, e graph.Edge) bool {
	return isDependency(e) && from.Ref().Kind != graph.KindResourceSet
}

func isTemplate(e graph.Edge) bool {
	return strings.Contains(e.Namespace, "<<") || strings.Contains(e.Name, "<<")
}

// edgesTo returns an object's first edge to each target that is absent, or that is undecided.
func edgesTo(wanted presence, st *state, o graph.Object, judged func(graph.Edge) bool) (edges []graph.Edge) {
	seen := map[graph.Ref]bool{}
	for e := range o.Common().Edges() {
		if judged(e) && !seen[e.Ref] && st.lookFor(o, e) == wanted {
			seen[e.Ref], edges = true, append(edges, e)
		}
	}
	return edges
}

// visibleDependencies is a test for edgesTo. cross-namespace reports the dependencies that a release may know nothing about.
func visibleDependencies(in input) func(graph.Edge) bool {
	hidden := in.hiddenFrom(in.object)
	return func(e graph.Edge) bool { return isDependency(e) && (in.release == nil || !hidden(e.ID)) }
}

// slip says whether the manifests point to a mistake that explains an absent object, such as a wrong namespace.
type slip int

const (
	noSlip slip = iota
	// doubtfulSlip is one where an unknown may hold the object all the same.
	doubtfulSlip
	certainSlip
)

// explainAbsence returns the fix for an edge to an absent object, and what the cluster shows.
func explainAbsence(in input, e graph.Edge) (fix string, _ slip) {
	own, near := in.object.Ref(), in.lookalikes(e.Ref)
	ownKind := onOwnKind(in.object, e)
	if ownKind && len(near.namespaces) == 0 {
		if fix := otherKindFix(in, e); fix != "" {
			return fix, certainSlip
		}
	}
	// If a chart or an operator may make the object, its name in another namespace or in an unapplied file is no sign of a mistake.
	made, shown := in.Inventory.MayHave(e.Ref, inventory.Chart, inventory.Operator), certainSlip
	if in.mayBeUnread(e.Ref) || in.mayComeFromElsewhere(e.Ref) {
		shown = doubtfulSlip
	}
	switch file := in.unappliedFile(e.Ref); {
	case own.Kind == graph.KindResourceSet && isTemplate(e):
		return "write the name out: the Flux Operator does not fill in templates in dependsOn", certainSlip
	case e.Namespace == "" && !ownKind:
		return "add its namespace, which Flux does not default here" + near.hint.In(": %s"), certainSlip
	case near.hashed != "":
		return fmt.Sprintf("kustomize named it %s: give its generator disableNameSuffixHash: true, or add a nameReference for this field under configurations", near.hashed), certainSlip
	case made:
	case in.Inventory.MayHave(e.Ref, inventory.ByHand):
		return unappliedFix(file, true), doubtfulSlip
	case file != "":
		return unappliedFix(file, false), shown
	case len(near.namespaces) > 0 && (e.Reason == graph.TakesValues || e.Reason == graph.TakesVariables || own.Kind == graph.KindHelmChart):
		return fmt.Sprintf("it is in the namespace %s, and Flux looks only in %s: create it there", few(near.namespaces), own.Namespace), shown
	case near.elsewhere && !ownKind:
		return cmp.Or(string(near.hint), "correct its namespace, or create it"), shown
	}

	const ifExternal = "If it comes from outside these manifests, a HelmReleasePolicy can list it as external"
	switch {
	case near.hint != "" && in.release != nil && ownKind && in.mayBeUnread(e.Ref):
		return string(near.hint) + " " + ifExternal, noSlip
	case near.hint != "":
		return string(near.hint), noSlip
	case ownKind:
		fix = "create it, or remove the entry"
	default:
		fix = "create it, or correct the reference"
	}
	if !in.final() {
		fix += ". " + ifExternal
	}
	return fix, noSlip
}

// unappliedFix is for a file that defines an absent object.
func unappliedFix(file string, onPurpose bool) string {
	if onPurpose {
		return file + " defines it, and no cluster applies that file: have a Kustomization apply it, unless it is applied by hand"
	}
	return file + " defines it, and nothing applies that file: list it in a kustomization.yaml"
}

// otherKindFix is for a release that names a Kustomization, or the reverse.
func otherKindFix(in input, e graph.Edge) string {
	kind, fix := graph.KindKustomization, "%s is a Kustomization, and a HelmRelease can depend only on HelmReleases: name one that it applies"
	if e.Kind == graph.KindKustomization {
		kind, fix = graph.KindRelease, "%s is a HelmRelease, and a Kustomization can depend only on Kustomizations: name the one that applies it"
	}
	other := graph.Ref{Kind: kind, ID: e.ID}
	if !in.Inventory.Has(other) && in.Graph.Get(other) == nil || in.conceals(in.object, other) {
		elsewhere := in.lookalikes(other).namespaces
		if len(elsewhere) == 0 {
			return ""
		}
		other.Namespace = elsewhere[0]
	}
	return fmt.Sprintf(fix, other.ID)
}
