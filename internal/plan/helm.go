package plan

import (
	"cmp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
)

// helmStep is what Helm does to the objects of a release of the base.
type helmStep struct {
	added   []*inventory.Object
	deleted []Deletion
	refused []Refusal
}

// compareCharts looks only at the releases that change, or that may be deleted.
func (p *Plan) compareCharts() {
	parallel.Each(len(p.Changes), func(i int) { // Renderings are kept, so these are made here.
		if change := p.Changes[i]; change.InPlace() {
			p.upgraded(change)
		}
	})
	changed := map[graph.ID]bool{}
	for _, change := range p.Changes {
		if id := cmp.Or(change.Before, change.ID); change.Action != Install {
			step := p.helmStep(id)
			changed[id] = true
			p.Added, p.Deleted, p.Refused = append(p.Added, step.added...), append(p.Deleted, step.deleted...), append(p.Refused, step.refused...)
		}
		if change.Action == Install || change.Action == Reinstall {
			p.Added = append(p.Added, slices.DeleteFunc(slices.Clone(p.now.Charts[change.ID].Objects), func(o *inventory.Object) bool { return o.Hook != nil })...)
		}
	}
	for _, old := range p.base.Graph.Releases() {
		if !changed[old.ID] && p.TakenAlong(old.Ref()) != nil {
			p.Deleted = append(p.Deleted, p.helmStep(old.ID).deleted...)
		}
	}
}

// upgraded returns the objects before and after an upgrade. A chart that cannot be rendered as one here gives those of an install.
func (c *comparison) upgraded(change Change) (before, after []*inventory.Object, asUpgrade bool) {
	was, is := c.base.Charts[change.Before], c.now.Charts[change.ID]
	if !was.Rendered || !is.Rendered {
		return nil, nil, false
	}
	before, renderedBefore := was.Upgrade(BaseRevision)
	after, asUpgrade = is.Upgrade(NextRevision)
	switch {
	case !asUpgrade:
		return was.Objects, is.Objects, false
	case !renderedBefore:
		return was.Objects, after, true
	}
	return before, after, true
}

func (c *comparison) helmStep(id graph.ID) *helmStep {
	if c.helmSteps[id] != nil {
		return c.helmSteps[id]
	}
	step, old := &helmStep{}, c.base.Graph.Release(id)
	if c.helmSteps[id] = step; old == nil {
		return step
	}
	r, chart := c.successor(old), c.base.Charts[id]
	doubt := cmp.Or(chart.doubt(), c.doubtBuilds(c.base.Inventory.Get(old.Ref()), c.now.Inventory.Get(old.Ref())))
	var change *Change
	if r != nil {
		change = c.Of(r.ID)
	}
	along := c.TakenAlong(old.Ref())
	switch {
	case r == nil && c.uninstalls(old):
		step.deleted = c.deleteAll(chart.Objects, Uninstalled, doubt)
	case change == nil || old.Storage().Cluster != r.Storage().Cluster:
	case change.Action == Reinstall && change.Reason.Undecided:
		step.deleted = c.deleteAll(chart.Objects, Reinstalled, "a name holds a variable whose value is not known here")
	case change.Action == Reinstall:
		if change.Reason.Along != nil {
			doubt = cmp.Or(doubt, change.Reason.Along.Doubt)
		}
		step.deleted = c.deleteAll(chart.Objects, Reinstalled, doubt)
		step.deleted = append(step.deleted, c.replacedByHooks(chart.Objects, c.now.Charts[r.ID].Objects, r, "install", doubt)...)
	default:
		c.upgrade(step, *change, r, doubt)
	}
	// A release that may be deleted, or that comes back suspended, has no change to say so.
	if along != nil && (r != nil || along.Races) && (change == nil || change.Action != Reinstall) {
		for _, d := range c.deleteAll(chart.Objects, Uninstalled, cmp.Or(doubt, along.Doubt)) {
			d.Along, d.Races = along, along.Races
			step.deleted = append(step.deleted, d)
		}
	}
	return step
}

func (c Chart) doubt() string {
	if c.LacksValues {
		return "not all of the release's values are known here"
	}
	return ""
}

func (c *comparison) upgrade(step *helmStep, change Change, r *graph.Release, doubt string) {
	was, is := c.base.Charts[change.Before], c.now.Charts[change.ID]
	if doubt = cmp.Or(doubt, is.doubt()); was.Unknowns != is.Unknowns {
		doubt = cmp.Or(doubt, "the commit changes values that are not known here")
	} else if c.unpackaged(r) {
		doubt = cmp.Or(doubt, "Flux does not package the edit to the chart")
	}
	before, after, asUpgrade := c.upgraded(change)
	had, has := c.base.index(before), c.now.index(after)
	stays := func(o *inventory.Object) bool { return slices.ContainsFunc(has[c.base.keyOf(o)], inManifest) }
	ofInstall := slices.DeleteFunc(slices.Clone(was.Objects), func(o *inventory.Object) bool {
		return !is.Rendered || !mayHoldData(c.base.keyOf(o)) || had[c.base.keyOf(o)] != nil || stays(o)
	})
	step.deleted = slices.Concat(
		c.deleteAll(slices.DeleteFunc(slices.Clone(before), stays), Upgraded, doubt),
		c.deleteAll(ofInstall, Upgraded, cmp.Or(doubt, "only an install renders it, and an earlier upgrade may have deleted it")),
		c.replacedByHooks(slices.Concat(before, was.Objects), after, r, "upgrade", doubt),
	)
	replacesCRDs := field.At(r.Manifest, "/spec/upgrade/crds").Str == string(helmv2.CreateReplace)
	for _, o := range after {
		old := had[c.now.keyOf(o)]
		if o.Hook == nil && len(old) == 0 {
			step.added = append(step.added, o)
		} else if inManifest(o) || o.InCRDs && replacesCRDs {
			// Helm's force sends the whole object in place of a patch, which is refused all the same.
			if refusal, refused := refusalOf(old[0], o); refused {
				if is.LooksUp && (o.Kind == "Secret" || !asUpgrade) {
					refusal.Doubt = "the chart looks up objects of the cluster, and finds none here"
				}
				refusal.Doubt = cmp.Or(refusal.Doubt, doubt)
				step.refused = append(step.refused, refusal)
			}
		}
	}
}

// replacedByHooks returns the claims that are there when the hooks of an install or an upgrade run, and that those create anew.
// No resource policy keeps them.
func (c *comparison) replacedByHooks(before, after []*inventory.Object, r *graph.Release, action, doubt string) (deleted []Deletion) {
	if field.At(r.Manifest, "/spec/"+action+"/disableHooks").Bool() {
		return nil
	}
	for _, hook := range after {
		k := c.now.keyOf(hook)
		if k.kind != claimKind || !slices.Contains(hook.Hook, "pre-"+action) && !slices.Contains(hook.Hook, "post-"+action) {
			continue
		}
		policy := field.At(hook.Whole(), field.Join("/metadata/annotations", "helm.sh/hook-delete-policy")).Str
		i := slices.IndexFunc(before, func(o *inventory.Object) bool { return c.base.keyOf(o) == k })
		if i >= 0 && (policy == "" || strings.Contains(policy, "before-hook-creation")) {
			deleted = append(deleted, Deletion{Object: before[i], Cause: Hooked, Doubt: doubt})
		}
	}
	return deleted
}

// inManifest reports whether Helm stores an object with the release, and so deletes it one day.
func inManifest(o *inventory.Object) bool { return o.Hook == nil && !o.InCRDs }

// deleteAll returns the deletions of those that Helm does not keep.
func (c *comparison) deleteAll(objects []*inventory.Object, cause Cause, doubt string) (deleted []Deletion) {
	for _, o := range objects {
		if !inManifest(o) {
			continue
		}
		d := Deletion{Object: o, Cause: cause, Doubt: doubt}
		if policy := field.At(o.Whole(), field.Join("/metadata/annotations", KeepAnnotation)); policy.Exists() {
			if HelmKeeps(&policy.Str, cause != Upgraded) {
				continue
			} else if isUndecided(policy.Str) {
				d.Doubt = "its " + KeepAnnotation + " is not known here"
			}
		}
		for _, now := range c.now.objects()[c.base.keyOf(o)] {
			if cause != Reinstalled && !o.RemoteOwner && now.Owner != o.Owner {
				d.MovesTo = now.Owner
			}
		}
		deleted = append(deleted, d)
	}
	return deleted
}

// RenamedTo returns a new release with the chart and values of one that is uninstalled, or the zero ID.
func (p *Plan) RenamedTo(id graph.ID) graph.ID {
	old := p.base.Graph.Release(id)
	for _, change := range p.Changes {
		r := p.now.Graph.Release(change.ID)
		if change.Action == Install && old != nil && (r.Name == old.Name || r.Namespace == old.Namespace) &&
			p.base.Charts[id].Name == p.now.Charts[r.ID].Name && p.reconfigured(old, r) == "" {
			return r.ID
		}
	}
	return graph.ID{}
}
