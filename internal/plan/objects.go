package plan

import (
	"cmp"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
)

// Cause says how an object comes to be deleted.
type Cause int

// The causes.
const (
	// Pruned is an object that leaves a Kustomization or ResourceSet, or goes with it.
	Pruned Cause = iota + 1
	// Replaced is one whose update is refused, and forced.
	Replaced
	// Upgraded is one that leaves the manifest of a Helm release.
	Upgraded
	// Reinstalled and Uninstalled are one that goes with its Helm release.
	Reinstalled
	Uninstalled
)

// Deletion is an object of the base that Flux deletes.
type Deletion struct {
	Object *inventory.Object
	Cause  Cause
	// MovesTo is another owner that applies it in the commit, if there is one. It comes back empty,
	// unless Races is set and that owner comes first.
	MovesTo graph.Ref
	Races   bool
	// Doubt, if set, says what is not known and could make it false.
	Doubt string
}

// key tells objects apart as an API server does, whether or not a chart spells out the namespace.
type key struct {
	kind string
	graph.ID
}

var clusterScoped = []string{
	"Namespace", "PersistentVolume", "CustomResourceDefinition", "APIService", "ClusterRole", "ClusterRoleBinding", "StorageClass", "CSIDriver",
	"PriorityClass", "IngressClass", "RuntimeClass", "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration",
}

func (s *side) keyOf(o *inventory.Object) key {
	k := key{o.Kind + "." + o.Group(), o.ID()}
	if slices.Contains(clusterScoped, o.Kind) {
		k.Namespace = ""
	} else if k.Namespace == "" && o.Owner.Kind == graph.KindRelease {
		if r := s.Graph.Release(o.Owner.ID); r != nil {
			k.Namespace = targetNamespace(r)
		}
	}
	return k
}

func (s *side) index(objects []*inventory.Object) map[key][]*inventory.Object {
	index := make(map[key][]*inventory.Object, len(objects))
	for _, o := range objects {
		if k := s.keyOf(o); o.Hook == nil {
			index[k] = append(index[k], o)
		}
	}
	return index
}

// Stays reports whether the commit still has an object of the base.
func (c *comparison) Stays(o *inventory.Object) bool {
	return len(c.now.objects()[c.base.keyOf(o)]) > 0
}

func isManifest(o *inventory.Object) bool {
	return !o.Unmanaged && o.Name != "" && o.Owner.Kind != graph.KindRelease
}

// compareManifests adds what happens to the objects that no chart renders.
func (p *Plan) compareManifests() {
	pruned := map[key]bool{}
	for _, o := range p.base.Inventory.All() {
		if k := p.base.keyOf(o); isManifest(o) && !pruned[k] {
			if d, ok := p.prune(o, p.now.objects()[k]); ok {
				p.Deleted, pruned[k] = append(p.Deleted, d), true
			}
		}
	}
	for _, o := range p.now.Inventory.All() {
		k := p.now.keyOf(o)
		if !isManifest(o) || p.now.objects()[k][0] != o || pruned[k] {
			continue
		}
		before := p.base.objects()[k]
		if len(before) == 0 {
			if !p.wasUnread(o) && p.applies(o) {
				p.Added = append(p.Added, o)
			}
			continue
		}
		// Two owners may have copies that differ, so it is held against its own owner's.
		old := before[max(0, slices.IndexFunc(before, func(old *inventory.Object) bool { return old.Owner == o.Owner }))]
		refusal, refused := refusalOf(old, o)
		if !refused || old.Unmanaged || !p.applies(o) {
			continue
		}
		if refusal.Doubt = cmp.Or(refusal.Doubt, p.doubtBuilds(old, o)); p.mayIgnore(o, refusal.Field) {
			refusal.Doubt = "its Kustomization may ignore the field"
		}
		if p.forces(o) {
			p.Deleted, p.Added = append(p.Deleted, Deletion{Object: old, Cause: Replaced, Doubt: refusal.Doubt}), append(p.Added, o)
		} else {
			p.Refused = append(p.Refused, refusal)
		}
	}
	p.doubtDeletions()
}

// prune returns the deletion of a manifest, given its copies in the commit.
func (c *comparison) prune(o *inventory.Object, copies []*inventory.Object) (Deletion, bool) {
	kept := slices.ContainsFunc(copies, func(now *inventory.Object) bool {
		return now.Owner == o.Owner || now.Unmanaged || c.around(o) != nil && c.around(o).WaitsForCommit(o.Owner, now.Owner)
	})
	if kept || !c.isPruned(o) {
		return Deletion{}, false
	}
	d := Deletion{Object: o, Cause: Pruned, Doubt: c.doubtBuilds(o, nil)}
	if len(copies) == 0 {
		return d, true
	}
	// A prune spares what has lost the pruner's labels, which Helm leaves in place.
	d.MovesTo, d.Races = copies[0].Owner, copies[0].Owner.Kind != graph.KindRelease
	// What an argument holds itself has no owner by which to tell a move.
	return d, o.Owner != graph.Ref{} && d.MovesTo != graph.Ref{}
}

// doubtDeletions marks those whose object may still be in the commit, where it cannot be seen.
func (p *Plan) doubtDeletions() {
	added, addedUndecided := map[string]bool{}, map[string]bool{}
	for _, o := range p.Added {
		added[o.Kind], addedUndecided[o.Kind] = true, addedUndecided[o.Kind] || isUndecided(o.Namespace) || isUndecided(o.Name)
	}
	newlyUnread := slices.ContainsFunc(p.now.Inventory.Unknowns(), func(u inventory.Unknown) bool {
		return u.Cause == inventory.NoEntryPoint || (u.Cause == inventory.Unread || u.Cause == inventory.Failed) && p.base.Inventory.Gap(u.Owner) == 0
	})
	unrendered := map[string]bool{}
	for _, change := range p.Changes {
		if r := p.now.Graph.Release(change.ID); r != nil && !p.now.Charts[r.ID].Rendered {
			unrendered[targetNamespace(r)] = true
		}
	}
	for i, d := range p.Deleted {
		o, doubt := d.Object, ""
		leavesGit := d.Cause == Pruned || d.Cause == Uninstalled
		switch {
		case d.Cause == Reinstalled || d.Cause == Replaced || d.MovesTo != graph.Ref{}:
		case addedUndecided[o.Kind] || added[o.Kind] && (isUndecided(o.Namespace) || isUndecided(o.Name)):
			doubt = "a name holds a variable whose value is not known here"
		case leavesGit && (newlyUnread || p.now.Inventory.Gap(o.Owner) != 0 || !o.RemoteOwner && (p.now.Inventory == nil || len(p.now.Inventory.Listed) == 0)):
			doubt = "it may have moved to a part of the cluster that was not read"
		case d.Cause == Pruned && (unrendered[o.Namespace] || o.Kind == "CustomResourceDefinition" && len(unrendered) > 0):
			doubt = "it may have moved to a chart that was not rendered"
		}
		p.Deleted[i].Doubt = cmp.Or(d.Doubt, doubt)
	}
}
