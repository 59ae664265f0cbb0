package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// maxUsersRead is how many users of CRDs the webhook reads live to confirm a denial. If none of them confirms it, it reads the next.
const maxUsersRead = 16

// lossesOfWrite goes by the inventories in the statuses, since admission renders no chart.
func lossesOfWrite(in input) []Finding {
	u, ok := uninstallBy(in)
	if !ok || u.installed == nil {
		return nil
	}
	return slices.Concat(u.lostClaims(), u.lostCRDs(), u.unknownLoss())
}

// usersOfKind returns the stored objects whose inventories list a kind or, with "", any kind of the group. One may come several times.
func (st *state) usersOfKind(kind, group string) []graph.Object {
	const anyKind = "*" // An inventory that was not kept whole may list any.
	if st.kindUsers == nil {
		st.kindUsers = map[string][]graph.Object{}
		add := func(key string, o graph.Object) { st.kindUsers[key] = append(st.kindUsers[key], o) }
		for o := range st.Graph.All() {
			apis := cmp.Or(o.Common().APIs, &graph.APIs{})
			if apis.Cut {
				add(anyKind, o)
			}
			for _, qualified := range apis.Kinds {
				_, group, _ := strings.Cut(qualified, ".")
				add(qualified, o)
				add("."+group, o)
			}
		}
	}
	return slices.Concat(st.kindUsers[anyKind], st.kindUsers[kind+"."+group])
}

// hidden is true of a claim in a namespace that the writer may not read. A tenant can write an
// inventory, and must not learn from the verdict what another namespace has.
func (u uninstall) hidden(ref graph.Ref) bool {
	return ref.Kind == graph.KindVolumeClaim && u.unreadable(u.release, ref)
}

// deleted returns the claims or CRDs that the uninstall deletes, and those whose metadata have not been read.
func (u uninstall) deleted(kind graph.Kind) (refs []graph.Ref) {
	own := graph.ID{Namespace: u.installed.Namespace, Name: u.installed.Storage.Name}
	for i, ref := range u.installed.Holds {
		if ref.Kind != kind {
			continue
		}
		h, read := u.Held[ref]
		// Helm deletes what its manifest has, whoever owns it by now. The inventory also lists the CRDs of crds/, which stay.
		inManifest := kind == graph.KindVolumeClaim || h.Owner == own || h.Owner.Name != "" && i < u.installed.Templated
		if u.hidden(ref) || !read || inManifest && !h.Gone && (!h.Keep || h.KeepByHand) {
			refs = append(refs, ref)
		}
	}
	return refs
}

func (u uninstall) lostClaims() []Finding {
	claims := u.deleted(graph.KindVolumeClaim)
	if len(claims) == 0 || u.meant() {
		return nil
	}
	var names []string
	for _, ref := range claims {
		if u.hidden(ref) {
			names = append(names, "in another namespace")
		} else {
			names = append(names, ref.ID.String())
		}
	}
	f := u.loss("claims", fmt.Sprintf("%s %s", plural("the PersistentVolumeClaim", len(claims)), few(slices.Compact(names))), u.keepDataFix(claims))
	u.restOn(&f, claims)
	return []Finding{f}
}

func (u uninstall) lostCRDs() []Finding {
	var crds []graph.Ref
	var users []graph.Object
	seen := map[graph.Object]bool{}
	for _, crd := range u.deleted(graph.KindCRD) {
		_, group, _ := strings.Cut(crd.Name, ".")
		used := false
		for _, user := range u.usersOfKind(u.Held[crd].Defines, group) {
			if u.loses(user) {
				if used = true; !seen[user] {
					seen[user], users = true, append(users, user)
				}
			}
		}
		if used {
			crds = append(crds, crd)
		}
	}
	if len(crds) == 0 {
		return nil
	}
	slices.SortFunc(users, func(a, b graph.Object) int { return a.Ref().Compare(b.Ref()) })
	fix := "remove those users first; or, " + u.keepDataFix(crds)
	staying := slices.DeleteFunc(slices.Clone(users), terminating)
	if len(staying) > 0 {
		users = staying
	}
	var crdNames, userNames []string
	for _, crd := range crds {
		crdNames = append(crdNames, crd.Name)
	}
	for _, user := range users {
		userNames = append(userNames, u.userName(user))
	}
	f := u.loss("crds", fmt.Sprintf("%s %s, and so the objects of %s", plural("the CRD", len(crds)), few(crdNames),
		few(slices.Compact(slices.Sorted(slices.Values(userNames))))), fix)
	if len(staying) == 0 { // Their data goes anyway, but a prune would leave their uninstalls stuck.
		f.Message += ", whose uninstall is under way and needs them"
		f.Fix, f.Advisory = "retry once that is done "+flux.TransientMark, !u.write.Batch
	}
	u.restOn(&f, crds)
	for _, user := range users[:min(len(users), maxUsersRead)] {
		if user.Ref().Kind != graph.KindResourceSet { // The webhook may only list those.
			f.Sources = append(f.Sources, user.Ref())
		}
	}
	return []Finding{f}
}

// loses reports whether a user of a CRD's kind has objects that are not the uninstalled release's own.
func (u uninstall) loses(user graph.Object) bool {
	r, isRelease := user.(*graph.Release)
	switch {
	case user.Common().APIs.Cluster != u.storage.Cluster:
		return false
	case !isRelease:
		return true
	case r.ID == u.release.ID || r.Storage() == u.storage:
		return false
	}
	// The uninstall of a chart waits for the deletion of the releases in it.
	return !r.Terminating || !u.nestedIn(r)
}

func (u uninstall) nestedIn(outer *graph.Release) bool {
	const maxNesting = 8
	for r, depth := u.release, 0; r != nil && depth < maxNesting; depth++ {
		parent, _ := flux.AppliedBy(graph.KindRelease, r.Labels)
		if r = u.Graph.Release(parent.ID); r == outer {
			return true
		}
	}
	return false
}

func terminating(o graph.Object) bool {
	r, ok := o.(*graph.Release)
	return ok && r.Terminating
}

func (u uninstall) userName(user graph.Object) string {
	switch ref := user.Ref(); {
	case u.conceals(u.release, ref):
		return "a user in another namespace"
	case user.Common().APIs.Cut:
		return installer(ref) + " (whose inventory is too large to tell)"
	default:
		return installer(ref)
	}
}

func (u uninstall) unknownLoss() []Finding {
	switch {
	case u.installed.Cut:
		return []Finding{u.loss("unknown", "more claims and CRDs than helmlatch can look at", "make sure that none of them is needed, and waive this")}
	case u.installed.NoInventory && !u.meant():
		f := u.loss("unknown", "any PersistentVolumeClaims and CRDs among its templates: helmlatch cannot tell, since Flux has recorded no inventory",
			"look for them with helm get manifest; Flux records an inventory from 2.8 on, at a release's next upgrade")
		f.Advisory = true
		return []Finding{f}
	}
	return nil
}

func (u uninstall) loss(subject, what, fix string) Finding {
	f := u.finding(". That deletes "+what, fix)
	f.Subject, f.Advisory = subject, false // A stored ${variable} is only text.
	return f
}

// restOn has the webhook read the metadata of those objects, which it cannot in another cluster.
func (u uninstall) restOn(f *Finding, refs []graph.Ref) {
	for _, ref := range refs {
		if u.storage.Cluster == "" && !u.hidden(ref) {
			f.Sources = append(f.Sources, ref)
		}
	}
}

// keepDataFix says how to make the write and keep those objects.
func (u uninstall) keepDataFix(refs []graph.Ref) string {
	if u.reason == nil {
		return u.avoid()
	}
	fix := "to keep the data, first have Flux deploy the annotation `helm.sh/resource-policy: keep` on each, from the chart's values or a post-renderer"
	byHand := func(ref graph.Ref) bool { return u.Held[ref].KeepByHand }
	switch {
	case u.storage.Cluster != "" || slices.ContainsFunc(refs, u.hidden):
		fix += ", and then waive this, since the annotation cannot be checked there"
	case slices.ContainsFunc(refs, byHand):
		fix += ", in place of the one that was added by hand, which an uninstall ignores"
	}
	if u.reason.OfChart {
		fix += "; or, on Flux 2.9 or newer and if the new chart renders them too, " + u.avoid()
	}
	return fix
}

func plural(noun string, count int) string {
	if count > 1 {
		return noun + "s"
	}
	return noun
}
