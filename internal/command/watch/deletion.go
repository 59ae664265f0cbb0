package watch

import (
	"cmp"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// uninstall judges a release that the commit deletes.
func (j *Judge) uninstall(t Target) *Status {
	s := &Status{Ref: graph.Ref{Kind: graph.KindRelease, ID: t.ID}}
	o, err := j.reader.Get(s.Ref)
	j.fail(err)
	r, exists := o.(*release)
	if exists {
		s.Running = plainVersion(r.running())
	}
	if waits := j.unpruned(t); len(waits) > 0 {
		return s.wait(waits...)
	}
	if !exists {
		return s.end(RolledOut, "is uninstalled", "")
	}
	if r.DeletionTimestamp != nil {
		return r.deleting(s.in(Uninstalling, "is being uninstalled", ""))
	}
	stays := func(why string) *Status {
		s.Notes = append(s.Notes, "it is gone from the manifests, but "+why)
		return s.end(RolledOut, "stays installed", "")
	}
	owner, applied := flux.AppliedBy(graph.KindKustomization, r.Labels)
	stored, err := j.reader.Get(owner)
	k, _ := stored.(kustomization)
	switch {
	case r.node.NeverPruned:
		return stays("it is marked not to be pruned")
	case !applied || err != nil:
	case stored == nil:
		return stays(owner.String() + " is gone without having pruned it")
	case k.DeletionTimestamp != nil:
	case k.condition(meta.ReadyCondition).Reason == meta.PruneFailedReason:
		return s.wait(waitsFor(j.status(owner)))
	case !k.node.Prune && !t.ownerDeleted:
		return stays(owner.String() + " does not prune")
	case j.revision != "" && !j.behind(k) && !slices.Contains(t.owners, owner) && slices.Contains(k.node.Applies, s.Ref):
		return stays(owner.String() + " applies it")
	}
	return j.withOwner(s.in(Pending, "has not yet been deleted", ""), r)
}

// unpruned returns the Kustomizations that applied a deleted release, and have yet to apply the commit.
func (j *Judge) unpruned(t Target) (waits []Wait) {
	if j.revision != "" && len(t.owners) == 0 {
		return j.unappliedAnywhere()
	}
	for _, owner := range t.owners {
		if k, ok := get[kustomization](j, owner); ok && j.behind(k) && !t.ownerDeleted {
			waits = append(waits, waitsFor(j.status(owner)))
		}
	}
	return waits
}

// deleting adds Helm's error to the status of a release whose uninstall is stuck.
func (r *release) deleting(s *Status) *Status {
	for _, c := range []string{helmv2.ReleasedCondition, meta.ReadyCondition} {
		if failed := r.condition(c); failed.Reason == helmv2.UninstallFailedReason {
			s.Reason, s.Message = s.Reason+", but Helm fails and Flux keeps trying", cmp.Or(s.Message, failed.Message)
			s.Fix = "remove the cause, such as a CRD that went first; or, to leave its objects behind, run: flux suspend helmrelease " + r.Name + " -n " + r.Namespace
			break
		}
	}
	return s
}
