package policy

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

// A cluster that lacks more namespaces than it declares, and more than maxLacking, is taken to create them elsewhere.
const maxLacking = 3

// missingNamespaces reports the namespaces that nothing creates, in a cluster whose manifests create the others.
func missingNamespaces(st *state) (findings []Finding) {
	var declared []string
	var lacking []graph.Namespace
	for _, n := range st.Graph.Namespaces {
		if len(n.Creators) > 0 {
			declared = append(declared, n.Name)
		} else if !st.externalNamespace(n) {
			lacking = append(lacking, n)
		}
	}
	for _, name := range declared {
		if st.undecided(name) {
			pattern := template(graph.ID{Name: name})
			lacking = slices.DeleteFunc(lacking, func(n graph.Namespace) bool { return pattern.MatchString(n.Name) })
		}
	}
	if len(declared) == 0 || len(lacking) > max(len(declared), maxLacking) {
		return nil
	}
	for _, n := range lacking {
		ref := graph.Ref{Kind: flux.KindNamespace, ID: graph.ID{Name: n.Name}}
		// The namespace may be in a part that failed to build or, if no file shows a slip, in an unread part beside an object that uses it.
		if st.Inventory.MayHave(ref, inventory.Failed) || st.unappliedFile(ref) == "" && slices.ContainsFunc(n.Uses, func(u graph.NamespaceUse) bool {
			o := st.Inventory.Get(u.Object)
			return o != nil && st.Inventory.Gap(o.Owner) == inventory.Unread
		}) {
			continue
		}
		fix, certain := "create it or, if a chart does, run with --charts. "+externalNamespaceFix(n.Name), false
		if file := st.unappliedFile(ref); file != "" {
			fix, certain = unappliedFix(file, st.mayComeFromElsewhere(ref)), !st.mayComeFromElsewhere(ref) && !st.mayBeUnread(ref)
		} else if st.affords(guessWork(ref.Kind), n.Name, len(declared)) {
			if near := suggest.Nearest(n.Name, declared); near != "" {
				fix = fmt.Sprintf("%s If not, %s", suggest.Ask(near), fix)
			}
		}
		for _, use := range n.Uses {
			f := Finding{Object: use.Object, Field: use.Field, Subject: ref.String(), SharedCause: ref.String(), Fix: fix, Advisory: !certain}
			f.Message = fmt.Sprintf("%s needs the namespace %s, which nothing creates", use.Object, n.Name)
			if o := st.Inventory.Get(use.Object); o != nil && o.Is(graph.KindRelease) && o.Namespace == n.Name {
				if _, creates := flux.TargetOf(o.JSON); creates {
					f.Fix = "createNamespace does not create the namespace that the HelmRelease itself is in: " + fix
				}
			}
			findings = append(findings, f)
		}
	}
	return findings
}

func externalNamespaceFix(name string) string {
	return fmt.Sprintf("If it is created outside these manifests, a HelmReleasePolicy can list %s/* as external", name)
}
