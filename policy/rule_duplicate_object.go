package policy

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/plan"
)

// DuplicateObject is the rule for an object with two owners.
const DuplicateObject = "duplicate-object"

var duplicateObjectRule = &Rule{
	ID:      DuplicateObject,
	Summary: "an object that two Kustomizations, ResourceSets or charts apply, each in its own way",
	Explanation: "Two owners apply different copies of one object, so each undoes the other's, and removing either can " +
		"delete it. Apply it once.",
	Severity: Error,
	checkCluster: func(st *state) (findings []Finding) {
		for o := range st.Inventory.Manifests() {
			if len(st.Inventory.Namesakes(o.Ref())) > 1 && o.Name != "" && !st.undecided(o.ID().String()) {
				findings = append(findings, contest(st, o.Ref())...)
			}
		}
		return findings
	},
}

// contest returns one finding for an object, however many owners it has.
func contest(st *state, ref graph.Ref) []Finding {
	for _, copies := range st.Inventory.Rivals(ref) {
		copies = slices.DeleteFunc(copies, func(o *inventory.Object) bool {
			owner := st.Graph.Get(o.Owner)
			return owner != nil && owner.Common().Suspended
		})
		for i := 1; i < len(copies); i++ {
			if pointer, differ := copies[0].Conflict(copies[i]); differ && !shareStorage(st, copies[0].Owner, copies[i].Owner) {
				return []Finding{duplicateObject(st, copies[0], copies[i], pointer)}
			}
		}
	}
	return nil
}

// shareStorage is true of the releases that duplicate-release reports.
func shareStorage(st *state, a, b graph.Ref) bool {
	one, _ := st.Graph.Get(a).(*graph.Release)
	other, _ := st.Graph.Get(b).(*graph.Release)
	return one != nil && other != nil && one.Storage() == other.Storage()
}

func duplicateObject(st *state, first, second *inventory.Object, pointer string) Finding {
	owners := []graph.Ref{first.Owner, second.Owner}
	slices.SortFunc(owners, graph.Ref.Compare)
	both := fmt.Sprintf("%s and %s both apply", owners[0], owners[1])
	f := Finding{
		Object: graph.Ref{Kind: graph.Kind(first.Kind), ID: first.ID()}, Field: cmp.Or(pointer, "/metadata/name"), Subject: first.Group(), Advisory: true,
		Message: fmt.Sprintf("%s %s %s", both, first.Kind, first.ID()), Fix: "apply it from only one of them",
	}
	side := plan.Side{Graph: st.Graph, Inventory: st.Inventory}
	switch refused, immutable := refusedOwner(st, first.Owner, second.Owner), plan.Irreconcilable(first, second); {
	case immutable != "" && !side.Forces(first) && !side.Forces(second):
		f.Field, f.Message = immutable, f.Message+fmt.Sprintf(", with a different %s, which no update may change", field.Path(immutable))
		f.Advisory = first.UnknownValues+second.UnknownValues != ""
	case refused != "":
		f.Message += ", and " + refused + " has disableTakeOwnership, so Helm refuses to install it"
		f.Advisory = first.UnknownValues+second.UnknownValues != ""
	case pointer == "":
		f.Message += ", so each takes it from the other, and removing either can delete it"
	default:
		// A deeper key is the user's own, and may be the value of a Secret.
		depth, steps := 2, slices.Collect(jsontext.Pointer(pointer).Tokens())
		if len(first.Secrets)+len(second.Secrets) > 0 && steps[0] != "spec" && steps[0] != "metadata" {
			depth = 1
		}
		path := hiddenPath(steps[:min(depth, len(steps))], slices.Concat(first.Secrets, second.Secrets))
		f.Message += fmt.Sprintf(", with a different %s, so each undoes the other's", path)
		f.Fix += ", or make the copies the same"
	}
	f.SharedCause = both
	return f
}

// refusedOwner names the one of two owners that finds the object there and may not take it, or returns "".
func refusedOwner(st *state, a, b graph.Ref) string {
	refuses := func(owner graph.Ref) bool {
		o := st.Inventory.Get(owner)
		return o != nil && owner.Kind == graph.KindRelease && field.At(o.JSON, "/spec/install/disableTakeOwnership").Bool()
	}
	switch {
	case refuses(a) && refuses(b):
		return "whichever comes second"
	case refuses(a) && st.waits().Follows(a)(b):
		return a.ID.String()
	case refuses(b) && st.waits().Follows(b)(a):
		return b.ID.String()
	}
	return ""
}
