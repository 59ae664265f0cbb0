package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmlatch/helmlatch/internal/flux/drift"
	"github.com/helmlatch/helmlatch/internal/flux/live"
)

const withoutPostRenderers = " without the post-renderers of its spec"

// failByPostRenderers ends a release that runs, but not as its post-renderers would have it.
func (s *Status) failByPostRenderers(clause, message string) *Status {
	s.Fix, s.byPostRenderers = "correct the patch; helmlatch drift shows what each one has done", true
	return s.end(Failed, "runs "+s.Running+clause, message)
}

// unappliedPostRenderers says why a Ready release lacks its post-renderers, and is empty if it has them.
func unappliedPostRenderers(r *live.Release) string {
	switch {
	case r.Drift == drift.NotApplied:
		return r.DriftReason
	case r.Drift == drift.Unstamped && r.HasPostRenderers && upgradeMadeNoRevision(r):
		return "the last upgrade failed and made no Helm revision, although Flux reports success"
	}
	return ""
}

// upgradeMadeNoRevision reads from the status alone what the webhook's stamp tells for certain: an
// attempt at this generation failed, and the newest revision is not from the last attempt.
func upgradeMadeNoRevision(r *live.Release) bool {
	const slack = time.Minute
	if r.Status.Failures == 0 || r.Status.LastAttemptedReleaseAction != helmv2.ReleaseActionUpgrade || len(r.Status.History) == 0 {
		return false
	}
	latest, took := r.Status.History[0], r.Status.LastAttemptedReleaseActionDuration
	return latest.Version == 1 || latest.Action != "" && latest.Action != helmv2.ReleaseActionUpgrade ||
		took != nil && r.Condition(helmv2.ReleasedCondition).LastTransitionTime.After(latest.LastDeployed.Add(took.Duration+slack))
}

// inspected returns a copy of a release's status, corrected by what its post-renderers have really done.
func inspected(c *Snapshot, s Status) *Status {
	r := get[*live.Release](c, s.Ref)
	if c.Inspector == nil || r == nil || !r.HasPostRenderers || len(r.Status.History) == 0 {
		return &s
	}
	if s.Outcome == RolledOut {
		found, err := c.Inspector.Inspect(r)
		if err != nil {
			c.err = cmp.Or(c.err, fmt.Errorf("inspecting %s: %w", s.ID, err))
		}
		s.Notes = slices.Concat(s.Notes, found.Unchecked)
		detail := found.Reason
		if len(found.Effects) > 0 {
			detail = found.Effects[0].Message
		}
		switch found.State {
		case drift.Overridden: // That is no fault of the rollout.
			s.note("a live object has lost a patch: %s", detail)
		case drift.NoEffect:
			s.failByPostRenderers(", but a post-renderer does nothing", detail)
		case drift.NotApplied:
			s.failByPostRenderers(withoutPostRenderers, detail)
		}
	}
	if s.byPostRenderers {
		failure, _ := c.Inspector.LastFailure(r) // Without it, the status says the same in less detail.
		s.Message = cmp.Or(failure.Message, s.Message)
	}
	return &s
}
