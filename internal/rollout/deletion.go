package rollout

import (
	"cmp"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/live"
)

// judgeDeletion judges a release that the commit deletes.
func judgeDeletion(c *Snapshot, t Target) *Status {
	s := &Status{Ref: releaseRef(t.ID)}
	o, err := c.reader.Get(s.Ref)
	c.err = cmp.Or(c.err, err)
	r, exists := o.(*live.Release)
	if exists {
		s.Running = r.Running()
	}
	switch waits := unpruned(c, s, t.Deleted); {
	case len(waits) > 0:
		return s.wait(waits...)
	case !exists:
		return s.end(RolledOut, "is uninstalled", "")
	case r.Terminating:
		return withUninstallFailure(s.in(Uninstalling, "is being uninstalled", ""), r)
	}
	stays := func(why string) *Status {
		s.note("it is gone from the manifests, but %s", why)
		return s.end(RolledOut, "stays installed", "")
	}
	owner, applied := flux.AppliedBy(graph.KindKustomization, r.Labels)
	switch k, readable := read[*live.Kustomization](c, owner); {
	case r.NeverPruned:
		return stays("it is marked not to be pruned")
	case !applied || !readable:
	case k == nil:
		return stays(owner.String() + " is gone without having pruned it")
	case k.Terminating:
	case k.Condition(meta.ReadyCondition).Reason == meta.PruneFailedReason:
		return s.wait(waitsFor(c.status(owner)))
	case !k.Prune && !t.Deleted.OwnerDeleted:
		return stays(owner.String() + " does not prune")
	case c.Commit != "" && !behind(c, k) && !slices.Contains(t.Deleted.Owners, owner) && slices.Contains(k.Applies, s.Ref):
		return stays(owner.String() + " applies it")
	}
	return withOwner(c, s.in(Pending, "has not yet been deleted", ""))
}

// unpruned returns the Kustomizations that applied a deleted release, and have yet to apply the commit.
func unpruned(c *Snapshot, s *Status, d *Deleted) (waits []Wait) {
	if c.Commit != "" && len(d.Owners) == 0 {
		return appliersBehind(c, s)
	}
	for _, owner := range d.Owners {
		if k := get[*live.Kustomization](c, owner); k != nil && behind(c, k) && !d.OwnerDeleted {
			waits = append(waits, waitsFor(c.status(owner)))
		}
	}
	return waits
}

// withUninstallFailure adds Helm's error to the status of a release whose uninstall is stuck.
func withUninstallFailure(s *Status, r *live.Release) *Status {
	if s.Message = r.UninstallFailure(); s.Message != "" {
		s.Reason += ", but Helm fails and Flux keeps trying"
		s.Fix = "remove the cause, such as a CRD that went first; or, to leave its objects behind, run: " + fluxCommand("suspend", s.Ref)
	}
	return s
}
