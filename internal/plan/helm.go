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
	parallel.Each(len(p.Changes), func(i int) { // Renderings are cached, so this saves the loop below from waiting for each.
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
func (p *Plan) upgraded(change Change) (before, after []*inventory.Object, asUpgrade bool) {
	was, is := p.base.Charts[change.Before], p.now.Charts[change.ID]
	if !was.Rendered || !is.Rendered {
		return nil, nil, false
	}
	if after, asUpgrade = is.Upgrade(NextRevision); !asUpgrade {
		return was.Objects, is.Objects, false
	}
	before, rendered := was.Upgrade(BaseRevision)
	if !rendered {
		before = was.Objects
	}
	return before, after, true
}

func (p *Plan) helmStep(id graph.ID) *helmStep {
	if p.helmSteps[id] != nil {
		return p.helmSteps[id]
	}
	step, old := &helmStep{}, p.base.Graph.Release(id)
	if p.helmSteps[id] = step; old == nil {
		return step
	}
	r, chart := p.successor(old), p.base.Charts[id]
	doubt := cmp.Or(chart.doubt(), p.doubtBuilds(p.base.Inventory.Get(old.Ref()), p.now.Inventory.Get(old.Ref())))
	var change *Change
	if r != nil {
		change = p.Of(r.ID)
	}
	along := p.TakenAlong(old.Ref())
	switch {
	case r == nil && p.uninstalls(old):
		step.deleted = p.deleteAll(chart.Objects, Uninstalled, doubt)
	case change == nil || old.Storage().Cluster != r.Storage().Cluster:
	case change.Action == Reinstall && change.Reason.Undecided:
		step.deleted = p.deleteAll(chart.Objects, Reinstalled, "a name holds a variable whose value is not known here")
	case change.Action == Reinstall:
		if change.Reason.Along != nil {
			doubt = cmp.Or(doubt, change.Reason.Along.Doubt)
		}
		step.deleted = p.deleteAll(chart.Objects, Reinstalled, doubt)
		step.deleted = append(step.deleted, p.replacedByHooks(chart.Objects, p.now.Charts[r.ID].Objects, r, "install", doubt)...)
	default:
		p.upgrade(step, *change, r, doubt)
	}
	// A release that may be deleted, or that comes back suspended, has no change to say so.
	if along != nil && (r != nil || along.Races) && (change == nil || change.Action != Reinstall) {
		for _, d := range p.deleteAll(chart.Objects, Uninstalled, cmp.Or(doubt, along.Doubt)) {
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

func (p *Plan) upgrade(step *helmStep, change Change, r *graph.Release, doubt string) {
	was, is := p.base.Charts[change.Before], p.now.Charts[change.ID]
	if doubt = cmp.Or(doubt, is.doubt()); was.Unknowns != is.Unknowns {
		doubt = cmp.Or(doubt, "the commit changes values that are not known here")
	} else if p.unpackaged(r) {
		doubt = cmp.Or(doubt, "Flux does not package the edit to the chart")
	}
	before, after, asUpgrade := p.upgraded(change)
	had, has := p.base.index(before), p.now.index(after)
	stays := func(o *inventory.Object) bool { return slices.ContainsFunc(has[p.base.keyOf(o)], inManifest) }
	ofInstall := slices.DeleteFunc(slices.Clone(was.Objects), func(o *inventory.Object) bool {
		return !is.Rendered || !mayHoldData(p.base.keyOf(o)) || had[p.base.keyOf(o)] != nil || stays(o)
	})
	step.deleted = slices.Concat(
		p.deleteAll(slices.DeleteFunc(slices.Clone(before), stays), Upgraded, doubt),
		p.deleteAll(ofInstall, Upgraded, cmp.Or(doubt, "only an install renders it, and an earlier upgrade may have deleted it")),
		p.replacedByHooks(slices.Concat(before, was.Objects), after, r, "upgrade", doubt),
	)
	replacesCRDs := field.At(r.Manifest, "/spec/upgrade/crds").Str == string(helmv2.CreateReplace)
	for _, o := range after {
		old := had[p.now.keyOf(o)]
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

// replacedByHooks returns the claims and Namespaces that are there when the hooks of an install or an upgrade run, and that those create anew.
// No resource policy keeps them.
func (p *Plan) replacedByHooks(before, after []*inventory.Object, r *graph.Release, action, doubt string) (deleted []Deletion) {
	if field.At(r.Manifest, "/spec/"+action+"/disableHooks").Bool() {
		return nil
	}
	for _, hook := range after {
		k := p.now.keyOf(hook)
		if k.kind != claimKind && k.kind != namespaceKind || !slices.Contains(hook.Hook, "pre-"+action) && !slices.Contains(hook.Hook, "post-"+action) {
			continue
		}
		policy := field.At(hook.Whole(), field.Join("/metadata/annotations", "helm.sh/hook-delete-policy")).Str
		i := slices.IndexFunc(before, func(o *inventory.Object) bool { return p.base.keyOf(o) == k })
		if i >= 0 && (policy == "" || strings.Contains(policy, "before-hook-creation")) {
			deleted = append(deleted, Deletion{Object: before[i], Cause: Hooked, Doubt: doubt})
		}
	}
	return deleted
}

// inManifest reports whether Helm stores an object with the release, and so deletes it one day.
func inManifest(o *inventory.Object) bool { return o.Hook == nil && !o.InCRDs }

// deleteAll returns the deletions of those that Helm does not keep.
func (p *Plan) deleteAll(objects []*inventory.Object, cause Cause, doubt string) (deleted []Deletion) {
	for _, o := range objects {
		if !inManifest(o) {
			continue
		}
		d := Deletion{Object: o, Cause: cause, Doubt: doubt}
		if policy := field.At(o.Whole(), field.Join("/metadata/annotations", KeepAnnotation)); policy.Exists() {
			// An uninstall passes over an object with any policy. An upgrade heeds only "keep", as it is written.
			if cause != Upgraded || policy.Str == "keep" {
				continue
			} else if isUndecided(policy.Str) {
				d.Doubt = "its " + KeepAnnotation + " is not known here"
			}
		}
		for _, now := range p.now.objects()[p.base.keyOf(o)] {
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
