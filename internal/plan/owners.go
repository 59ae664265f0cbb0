package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// copies returns an object of the graph once for each of its owners. If the inventory lacks it, they are made from the graph.
func (s *Side) copies(ref graph.Ref) []*inventory.Object {
	copies := s.Inventory.Copies(ref)
	if len(copies) > 0 || s.Graph.Get(ref) == nil {
		return copies
	}
	owners := s.waits().Appliers(ref)
	if len(owners) == 0 {
		owners = []graph.Ref{{}}
	}
	for _, owner := range owners {
		copies = append(copies, &inventory.Object{APIVersion: flux.APIVersion(ref.Kind), Kind: string(ref.Kind), Namespace: ref.Namespace, Name: ref.Name, Owner: owner})
	}
	return copies
}

// around returns the plan of the cluster that has an object's owner, or nil.
func (p *Plan) around(o *inventory.Object) *Plan {
	if o.RemoteOwner {
		return p.home
	}
	return p
}

// applies reports whether an object of the commit reaches the cluster as it is written.
func (p *Plan) applies(o *inventory.Object) bool {
	around := p.around(o)
	if around == nil {
		return true
	}
	owner := around.now.Graph.Get(o.Owner)
	if owner != nil && p.paused(owner) {
		return false
	}
	return !around.now.marked(o, "ssa", "IfNotPresent") || !p.base.Inventory.Has(o.Ref())
}

// Deletes reports whether Flux deletes a Flux object of the base, whichever controller comes first.
func (p *Plan) Deletes(ref graph.Ref) bool {
	d := p.deletion(ref)
	return d != nil && !d.Races
}

// deletion returns that of a Flux object of the base, or nil. One that stays in Git may be deleted on its way to another owner.
func (p *Plan) deletion(ref graph.Ref) *Deletion {
	if _, known := p.deleted[ref]; !known {
		p.deleted[ref] = nil // A Kustomization may apply itself.
		var found *Deletion
		for _, o := range p.base.copies(ref) {
			for _, d := range p.deletionsOf(o) {
				if found == nil || found.Races && !d.Races {
					found = &d
				}
			}
		}
		p.deleted[ref] = found
	}
	return p.deleted[ref]
}

// deletionsOf returns what its owner does to one copy of a Flux object.
func (p *Plan) deletionsOf(o *inventory.Object) (deletions []Deletion) {
	ref := o.Ref()
	copies := p.now.copies(ref)
	switch node := p.base.Graph.Get(ref); {
	case len(copies) == 0 && p.now.Inventory.Has(ref): // Flux is told to leave it alone.
	case o.Owner.Kind == graph.KindRelease && !o.RemoteOwner:
		for _, d := range p.helmStep(o.Owner.ID).deleted {
			if d.Object.Ref() == ref && (len(copies) == 0 || d.Cause == Reinstalled || d.Along != nil || d.MovesTo != graph.Ref{}) {
				deletions = append(deletions, d)
			}
		}
	case o.Owner.Kind != graph.KindRelease && (node == nil || !node.Common().NeverPruned):
		if d, pruned := p.prune(o, copies); pruned {
			deletions = append(deletions, d)
		}
	}
	return deletions
}

// cleansUp reports whether the deletion of a Kustomization, a ResourceSet or a release deletes its objects.
func cleansUp(owner graph.Object) bool {
	k, isKustomization := owner.(*graph.Kustomization)
	return !owner.Common().Suspended && (!isKustomization || k.PrunesWhenDeleted)
}

// TakenAlong returns the first deletion in the chain that ends with that of an owner, if that deletes its objects, or nil.
func (p *Plan) TakenAlong(owner graph.Ref) *Deletion {
	if old := p.base.Graph.Get(owner); old != nil && cleansUp(old) {
		if d := p.deletion(owner); d != nil {
			return cmp.Or(d.Along, d)
		}
	}
	return nil
}

// stopsPruningLate reports whether the commit itself turns off the prune of a Kustomization. The new
// revision starts that one too, which may build the same path before its own owner has given it the new spec.
func (p *Plan) stopsPruningLate(owner graph.Ref) bool {
	old, _ := p.base.Graph.Get(owner).(*graph.Kustomization)
	now, _ := p.now.Graph.Get(owner).(*graph.Kustomization)
	if old == nil || now == nil || !old.Prune || old.Suspended || now.Prune && !now.Suspended || old.Source() != now.Source() {
		return false
	}
	return same(field.At(p.base.whole(owner), "/spec/path"), field.At(p.now.whole(owner), "/spec/path")) &&
		!slices.ContainsFunc(p.now.copies(owner), func(o *inventory.Object) bool { return p.waitsForCommit(owner, o.Owner) })
}

// cannotRun reports whether an owner does not build in the commit or has no source, and so prunes nothing.
func (p *Plan) cannotRun(owner graph.Ref) bool {
	gap := p.now.Inventory.Gap(owner)
	return gap != 0 && gap != inventory.Unread
}

// hides reports whether an owner has a part that is newly unread, so that its objects may only look deleted.
func (p *Plan) hides(owner graph.Ref) bool {
	return p.now.Inventory.Gap(owner) == inventory.Unread && p.base.Inventory.Gap(owner) != inventory.Unread
}

// prunes reports whether a Kustomization or ResourceSet of the base deletes what it loses in the commit.
// One that is not among the manifests is taken to.
func (p *Plan) prunes(owner graph.Ref) bool {
	old, now := p.base.Graph.Get(owner), p.now.Graph.Get(owner)
	if now != nil {
		k, isKustomization := now.(*graph.Kustomization)
		return !p.paused(now) && (!isKustomization || k.Prune) && !p.cannotRun(owner)
	}
	return old == nil || cleansUp(old) && p.Deletes(owner)
}

// waitsForCommit reports whether a Kustomization runs only once another has applied the
// commit, and so has put its own labels on what moves. Flux prunes only what has the pruner's.
func (p *Plan) waitsForCommit(pruner, other graph.Ref) bool {
	k, _ := p.now.Graph.Get(pruner).(*graph.Kustomization)
	first, _ := p.now.Graph.Get(other).(*graph.Kustomization)
	waits := func(d graph.Edge) bool { return d.ID == other.ID && d.KeepsCheck() }
	// An entry that this commit adds may reach the cluster after the prune.
	return k != nil && first != nil && k.Source() == first.Source() &&
		slices.ContainsFunc(p.base.Graph.Dependencies(pruner), waits) && slices.ContainsFunc(k.Dependencies, waits)
}

// marked reports whether a manifest has a label or an annotation that its owner's controller reads. The owner is of this side.
func (s *Side) marked(o *inventory.Object, name, value string) bool {
	if o.Owner.Kind == graph.KindRelease {
		return false
	}
	name = markPrefix(o.Owner) + name
	common, whole := field.At(s.whole(o.Owner), "/spec/commonMetadata").Raw, o.JSON
	if whole == nil {
		whole = o.Whole()
	}
	for _, metadata := range []string{common, field.At(whole, "/metadata").Raw} {
		for _, parent := range []string{"/annotations", "/labels"} {
			if strings.Contains(metadata, name) && strings.EqualFold(field.At([]byte(metadata), field.Join(parent, name)).Str, value) {
				return true
			}
		}
	}
	return false
}

func markPrefix(owner graph.Ref) string {
	if owner.Kind == graph.KindResourceSet {
		return flux.OperatorGroup + "/"
	}
	return flux.KustomizeGroup + "/"
}

// KeepMark returns the annotation, with its value, that keeps an owner from deleting an object.
func KeepMark(owner graph.Ref) string {
	if owner.Kind == graph.KindRelease {
		return KeepAnnotation + ": keep"
	}
	return markPrefix(owner) + "prune: disabled"
}

// ForceMark returns the annotation, with its value, that has a Kustomization or ResourceSet replace an object.
func ForceMark(owner graph.Ref) string { return markPrefix(owner) + "force: enabled" }

// Forces reports whether a manifest is deleted and created again when its update is refused. Its owner is of this side.
func (s *Side) Forces(o *inventory.Object) bool {
	owner := s.whole(o.Owner)
	return s.marked(o, "force", "enabled") || field.At(owner, "/spec/force").Bool() ||
		strings.EqualFold(field.At(owner, field.Join("/metadata/annotations", flux.OperatorGroup+"/force")).Str, "enabled")
}

// maxOwners ends the search through owners that apply each other.
const maxOwners = 100

// wasUnread reports whether an object that seems new may have been there at the base. It may be nil.
func (p *Plan) wasUnread(o *inventory.Object) bool {
	for depth := 0; o != nil && depth < maxOwners; o, depth = p.now.Inventory.Get(o.Owner), depth+1 {
		if chart, exists := p.base.Charts[o.Owner.ID]; exists && o.Owner.Kind == graph.KindRelease {
			return !chart.Rendered
		}
		if gap := p.base.Inventory.Gap(o.Owner); gap != 0 || p.base.Inventory.Has(o.Owner) {
			return (gap == inventory.Unread || gap == inventory.Failed) && gap != p.now.Inventory.Gap(o.Owner)
		}
	}
	return false
}

// doubtBuilds says why a manifest may not be as Flux has it, or "". Either may be nil.
func (p *Plan) doubtBuilds(old, now *inventory.Object) string {
	var was, is inventory.Cause
	if old != nil {
		was = p.base.Inventory.Gap(old.Owner)
	}
	if is = was; now != nil {
		is = p.now.Inventory.Gap(now.Owner)
	}
	if was != is || was == inventory.Failed {
		return "what applies it was not built in full"
	}
	return ""
}

// mayIgnore reports whether a rule in the spec.ignore of a manifest's Kustomization has a path to a field, whatever its target.
func (p *Plan) mayIgnore(o *inventory.Object, pointer string) (ignored bool) {
	if around := p.around(o); around != nil {
		field.EachScalar(field.At(around.now.whole(o.Owner), "/spec/ignore"), "", func(at string, path gjson.Result) {
			ignored = ignored || strings.Contains(at, "/paths/") && (strings.HasPrefix(pointer+"/", path.Str+"/") || strings.HasPrefix(path.Str, pointer+"/"))
		})
	}
	return ignored
}
