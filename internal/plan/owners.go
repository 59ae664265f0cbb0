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

// copies returns an object of the graph once for each of its owners, which a graph alone tells too.
func (s *side) copies(ref graph.Ref) []*inventory.Object {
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

// around returns the comparison that has an object's owner, or nil.
func (c *comparison) around(o *inventory.Object) *comparison {
	if o.RemoteOwner {
		return c.home
	}
	return c
}

// isApplied reports whether an object of the commit reaches the cluster as it is written.
func (c *comparison) isApplied(ref graph.Ref) bool {
	return slices.ContainsFunc(c.now.copies(ref), c.applies)
}

func (c *comparison) applies(o *inventory.Object) bool {
	around := c.around(o)
	if around == nil {
		return true
	}
	owner := around.now.Graph.Get(o.Owner)
	if owner != nil && owner.Common().Suspended {
		return false
	}
	return !around.now.marked(o, "ssa", "IfNotPresent") || !c.base.Inventory.Has(o.Ref())
}

// Deletes reports whether Flux deletes a Flux object of the base, whichever controller comes first.
func (c *comparison) Deletes(ref graph.Ref) bool {
	d := c.deletion(ref)
	return d != nil && !d.Races
}

// deletion returns that of a Flux object of the base, or nil. One that stays in Git may be deleted on its way to another owner.
func (c *comparison) deletion(ref graph.Ref) *Deletion {
	if _, known := c.deleted[ref]; !known {
		c.deleted[ref] = nil // A Kustomization may apply itself.
		var found *Deletion
		for _, o := range c.base.copies(ref) {
			for _, d := range c.deletionsOf(o) {
				if found == nil || found.Races && !d.Races {
					found = &d
				}
			}
		}
		c.deleted[ref] = found
	}
	return c.deleted[ref]
}

// deletionsOf returns what its owner does to one copy of a Flux object.
func (c *comparison) deletionsOf(o *inventory.Object) (deletions []Deletion) {
	ref := o.Ref()
	copies := c.now.copies(ref)
	switch node := c.base.Graph.Get(ref); {
	case len(copies) == 0 && c.now.Inventory.Has(ref): // Flux is told to leave it alone.
	case o.Owner.Kind == graph.KindRelease && !o.RemoteOwner:
		for _, d := range c.helmStep(o.Owner.ID).deleted {
			if d.Object.Ref() == ref && (len(copies) == 0 || d.Cause == Reinstalled || d.Along != nil || d.MovesTo != graph.Ref{}) {
				deletions = append(deletions, d)
			}
		}
	case o.Owner.Kind != graph.KindRelease && (node == nil || !node.Common().NeverPruned):
		if d, pruned := c.prune(o, copies); pruned {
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
func (c *comparison) TakenAlong(owner graph.Ref) *Deletion {
	if old := c.base.Graph.Get(owner); old != nil && cleansUp(old) {
		if d := c.deletion(owner); d != nil {
			return cmp.Or(d.Along, d)
		}
	}
	return nil
}

// stopsPruningLate reports whether the commit itself turns off the prune of a Kustomization. The new
// revision starts that one too, which may build the same path before its own owner has given it the new spec.
func (c *comparison) stopsPruningLate(owner graph.Ref) bool {
	old, _ := c.base.Graph.Get(owner).(*graph.Kustomization)
	now, _ := c.now.Graph.Get(owner).(*graph.Kustomization)
	if old == nil || now == nil || !old.Prune || old.Suspended || now.Prune && !now.Suspended || old.Source() != now.Source() {
		return false
	}
	return same(field.At(c.base.whole(owner), "/spec/path"), field.At(c.now.whole(owner), "/spec/path")) &&
		!slices.ContainsFunc(c.now.copies(owner), func(o *inventory.Object) bool { return c.waitsForCommit(owner, o.Owner) })
}

// cannotRun reports whether an owner does not build in the commit or has no source, and so prunes nothing.
func (c *comparison) cannotRun(owner graph.Ref) bool {
	gap := c.now.Inventory.Gap(owner)
	return gap != 0 && gap != inventory.Unread
}

// hides reports whether what an owner applied at the base may only look deleted. A part
// that was unread then too cannot be where an object came from.
func (c *comparison) hides(owner graph.Ref) bool {
	return c.now.Inventory.Gap(owner) == inventory.Unread && c.base.Inventory.Gap(owner) != inventory.Unread
}

// prunes reports whether a Kustomization or ResourceSet of the base deletes what it loses in the commit.
// One that is not among the manifests is taken to.
func (c *comparison) prunes(owner graph.Ref) bool {
	old, now := c.base.Graph.Get(owner), c.now.Graph.Get(owner)
	if now != nil {
		k, isKustomization := now.(*graph.Kustomization)
		return !now.Common().Suspended && (!isKustomization || k.Prune) && !c.cannotRun(owner)
	}
	return old == nil || cleansUp(old) && c.Deletes(owner)
}

// waitsForCommit reports whether a Kustomization runs only once another has applied the
// commit, and so has put its own labels on what moves. Flux prunes only what has the pruner's.
func (c *comparison) waitsForCommit(pruner, other graph.Ref) bool {
	k, _ := c.now.Graph.Get(pruner).(*graph.Kustomization)
	first, _ := c.now.Graph.Get(other).(*graph.Kustomization)
	waits := func(d graph.Edge) bool { return d.ID == other.ID && d.KeepsCheck() }
	// An entry that this commit adds may reach the cluster after the prune.
	return k != nil && first != nil && k.Source() == first.Source() &&
		slices.ContainsFunc(c.base.Graph.Dependencies(pruner), waits) && slices.ContainsFunc(k.Dependencies, waits)
}

// marked reports whether a manifest has a label or an annotation that its owner's controller reads. The owner is of this side.
func (s Side) marked(o *inventory.Object, name, value string) bool {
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

func (c *comparison) forces(o *inventory.Object) bool {
	around := c.around(o)
	return around != nil && around.now.Forces(o)
}

// Forces reports whether a manifest is deleted and created again when its update is refused. Its owner is of this side.
func (s Side) Forces(o *inventory.Object) bool {
	owner := s.whole(o.Owner)
	return s.marked(o, "force", "enabled") || field.At(owner, "/spec/force").Bool() ||
		strings.EqualFold(field.At(owner, field.Join("/metadata/annotations", flux.OperatorGroup+"/force")).Str, "enabled")
}

// maxOwners ends the search through owners that apply each other.
const maxOwners = 100

// wasUnread reports whether an object that seems new may have been there at the base. It may be nil.
func (c *comparison) wasUnread(o *inventory.Object) bool {
	for depth := 0; o != nil && depth < maxOwners; o, depth = c.now.Inventory.Get(o.Owner), depth+1 {
		if chart, exists := c.base.Charts[o.Owner.ID]; exists && o.Owner.Kind == graph.KindRelease {
			return !chart.Rendered
		}
		if gap := c.base.Inventory.Gap(o.Owner); gap != 0 || c.base.Inventory.Has(o.Owner) {
			return (gap == inventory.Unread || gap == inventory.Failed) && gap != c.now.Inventory.Gap(o.Owner)
		}
	}
	return false
}

// doubtBuilds says why a manifest may not be as Flux has it, or "". Either may be nil.
func (c *comparison) doubtBuilds(old, now *inventory.Object) string {
	var was, is inventory.Cause
	if old != nil {
		was = c.base.Inventory.Gap(old.Owner)
	}
	if is = was; now != nil {
		is = c.now.Inventory.Gap(now.Owner)
	}
	if was != is || was == inventory.Failed {
		return "what applies it was not built in full"
	}
	return ""
}

// mayIgnore reports whether a rule in the spec.ignore of a manifest's Kustomization has a path to a field, whatever its target.
func (c *comparison) mayIgnore(o *inventory.Object, pointer string) (ignored bool) {
	if around := c.around(o); around != nil {
		field.EachScalar(field.At(around.now.whole(o.Owner), "/spec/ignore"), "", func(at string, path gjson.Result) {
			ignored = ignored || strings.Contains(at, "/paths/") && (strings.HasPrefix(pointer+"/", path.Str+"/") || strings.HasPrefix(path.Str, pointer+"/"))
		})
	}
	return ignored
}
