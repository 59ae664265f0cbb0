package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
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
	// Hooked is one that Helm deletes in order to create it as a hook.
	Hooked
)

// Deletion is an object of the base that Flux deletes.
type Deletion struct {
	Object *inventory.Object
	Cause  Cause
	// MovesTo is another owner that applies it in the commit, if there is one. It comes back empty.
	MovesTo graph.Ref
	// Races is set if it is spared when another controller comes first, such as that of MovesTo, or if a newly unread part has it.
	Races bool
	// Along is set if it only goes because its owner, or one above that, is deleted on the way. It is that deletion.
	Along *Deletion
	// Doubt, if set, says what is not known and could make it false.
	Doubt string
}

// Clause says why an object that others go Along with is deleted.
func (d *Deletion) Clause() string {
	if d.Cause == Reinstalled {
		return fmt.Sprintf("the chart that renders %s is reinstalled", d.Object.Ref())
	}
	clause := fmt.Sprintf("%s leaves %s, which deletes it", d.Object.Ref(), d.Object.Owner)
	if d.Races && d.MovesTo != (graph.Ref{}) {
		clause += fmt.Sprintf(" unless %s applies it first", d.MovesTo)
	}
	return clause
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

func (s *Side) keyOf(o *inventory.Object) key {
	k := key{o.Kind + "." + o.Group(), o.ID()}
	if strings.Contains(o.Namespace, secret.Mask) || strings.Contains(o.Name, secret.Mask) { // A chart's object is named for messages.
		metadata := field.At(o.Whole(), "/metadata")
		k.ID = graph.ID{Namespace: metadata.Get("namespace").Str, Name: metadata.Get("name").Str}
	}
	if slices.Contains(clusterScoped, o.Kind) {
		k.Namespace = ""
	} else if k.Namespace == "" && o.Owner.Kind == graph.KindRelease {
		if r := s.Graph.Release(o.Owner.ID); r != nil {
			k.Namespace = targetNamespace(r)
		}
	}
	return k
}

func (s *Side) index(objects []*inventory.Object) map[key][]*inventory.Object {
	index := make(map[key][]*inventory.Object, len(objects))
	for _, o := range objects {
		if k := s.keyOf(o); o.Hook == nil {
			index[k] = append(index[k], o)
		}
	}
	return index
}

// stays reports whether the commit still has an object of the base.
func (p *Plan) stays(o *inventory.Object) bool {
	return len(p.now.objects()[p.base.keyOf(o)]) > 0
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
				p.Deleted, pruned[k] = append(p.Deleted, d), d.Along == nil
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
		if around := p.around(o); around != nil && around.now.Forces(o) {
			p.Deleted, p.Added = append(p.Deleted, Deletion{Object: old, Cause: Replaced, Doubt: refusal.Doubt}), append(p.Added, o)
		} else {
			p.Refused = append(p.Refused, refusal)
		}
	}
	p.doubtDeletions()
}

const mayBeUnread = "it may have moved to a part of the cluster that was not read"

// prune returns the deletion of a manifest, given its copies in the commit.
func (p *Plan) prune(o *inventory.Object, copies []*inventory.Object) (Deletion, bool) {
	around := p.around(o)
	if around == nil {
		return Deletion{}, false
	}
	kept := slices.ContainsFunc(copies, func(now *inventory.Object) bool {
		return now.Owner == o.Owner || now.Unmanaged || around.waitsForCommit(o.Owner, now.Owner)
	})
	d := Deletion{Object: o, Cause: Pruned}
	switch along := around.TakenAlong(o.Owner); {
	case !kept && around.prunes(o.Owner):
	case along != nil && (along.Races || around.now.Graph.Get(o.Owner) != nil):
		d.Along, d.Races, d.Doubt = along, along.Races, along.Doubt
	case !kept && around.stopsPruningLate(o.Owner):
		d.Races, d.Doubt = true, o.Owner.String()+" may get its new spec before it sees the rest of the commit"
	default:
		return d, false
	}
	if p.cannotRun(o.Owner) || around.base.marked(o, "prune", "disabled") {
		return d, false
	}
	if p.hides(o.Owner) && d.Along == nil {
		d.Races, d.Doubt = true, mayBeUnread
	}
	if d.Doubt = cmp.Or(d.Doubt, p.doubtBuilds(o, nil)); len(copies) == 0 || d.Along != nil {
		return d, true
	}
	// A prune spares what has lost the pruner's labels, which Helm leaves in place.
	d.MovesTo, d.Races = copies[0].Owner, d.Races || copies[0].Owner.Kind != graph.KindRelease
	// An object that no Kustomization applies has no owner, so it cannot move from one to another.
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
		case d.Cause == Reinstalled || d.Cause == Replaced || d.Cause == Hooked || d.Along != nil || d.MovesTo != graph.Ref{}:
		case addedUndecided[o.Kind] || added[o.Kind] && (isUndecided(o.Namespace) || isUndecided(o.Name)):
			doubt = "a name holds a variable whose value is not known here"
		case leavesGit && (newlyUnread || p.now.Inventory.Gap(o.Owner) != 0 || !o.RemoteOwner && (p.now.Inventory == nil || len(p.now.Inventory.Listed) == 0)):
			doubt = mayBeUnread
		case d.Cause == Pruned && (unrendered[o.Namespace] || o.Kind == "CustomResourceDefinition" && len(unrendered) > 0):
			doubt = "it may have moved to a chart that was not rendered"
		}
		p.Deleted[i].Doubt = cmp.Or(d.Doubt, doubt)
	}
}
