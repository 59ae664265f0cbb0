package watch

import (
	"cmp"
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
	driftcmd "github.com/helmlatch/helmlatch/internal/command/drift"
	"github.com/helmlatch/helmlatch/internal/flux/drift"
)

// failByPostRenderers ends a release that runs, but not as its post-renderers would have it.
func (s *Status) failByPostRenderers(clause, message string) *Status {
	s.Fix, s.byPostRenderers = "correct the patch; helmlatch drift shows what each one has done", true
	return s.end(Failed, "runs "+s.Running+clause, message)
}

const withoutPostRenderers = " without the post-renderers of its spec"

// inspection names what an Inspector has looked at, which it need not do again.
type inspection struct {
	graph.ID
	generation int64
	revision   int
}

// inspected returns a release's status, corrected by what its post-renderers have really done.
func (j *Judge) inspected(judged *Status) *Status {
	r, ok := get[*release](j, judged.Ref)
	if j.inspector == nil || !ok || len(r.Spec.PostRenderers) == 0 || len(r.Status.History) == 0 {
		return judged
	}
	s, stored := *judged, driftcmd.NewStored(r.HelmRelease, r.node)
	if s.Outcome == RolledOut {
		key := inspection{s.ID, r.Generation, r.Status.History[0].Version}
		found, known := j.inspections[key]
		if !known {
			var err error
			if found, err = j.inspector.Inspect(stored); err != nil {
				j.fail(fmt.Errorf("inspecting %s: %w", s.ID, err))
				return judged
			}
			j.inspections[key] = found
		}
		s.Notes = append(s.Notes[:len(s.Notes):len(s.Notes)], found.Unchecked...)
		detail := found.Reason
		if len(found.Effects) > 0 {
			detail = found.Effects[0].Message
		}
		switch found.State {
		case drift.Overridden: // That is no fault of the rollout.
			s.Notes = append(s.Notes, "a live object has lost a patch: "+detail)
		case drift.NoEffect:
			s.failByPostRenderers(", but a post-renderer does nothing", detail)
		case drift.NotApplied:
			s.failByPostRenderers(withoutPostRenderers, detail)
		}
	}
	if s.byPostRenderers {
		failure, _ := j.inspector.LastFailure(stored) // Without it, the status says the same in less detail.
		s.Message = cmp.Or(failure.Message, s.Message)
	}
	return &s
}
