// Package watch tells from Flux's objects how far a release has rolled out, what it waits for, and
// whether that can still change. It reads a cluster only through the Reader that it is given.
package watch

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// Phase is one word for where an object stands.
type Phase string

// A release passes through these. Once it has an outcome, that is its phase too.
const (
	Pending      Phase = "pending"
	Waiting      Phase = "waiting"
	Installing   Phase = "installing"
	Upgrading    Phase = "upgrading"
	Testing      Phase = "testing"
	RollingBack  Phase = "rolling-back"
	Retrying     Phase = "retrying"
	Starting     Phase = "starting"
	Verifying    Phase = "verifying"
	Uninstalling Phase = "uninstalling"
	Missing      Phase = "missing"
)

// Outcome is how a rollout ended. It is empty while Flux may still change it.
type Outcome string

// The outcomes are part of the output of "watch -o json".
const (
	RolledOut  Outcome = "rolled-out"
	Failed     Outcome = "failed"
	RolledBack Outcome = "rolled-back"
	Blocked    Outcome = "blocked"
	Suspended  Outcome = "suspended"
	TimedOut   Outcome = "timed-out"
)

// Bad reports whether the rollout has ended, and not well.
func (o Outcome) Bad() bool { return o != "" && o != RolledOut }

// Status is the judgement of a release, or of a source, Kustomization or workload that one waits for.
type Status struct {
	graph.Ref
	Phase   Phase
	Outcome Outcome
	// Reason is a clause with the object as its subject: "is being upgraded to 2.0.0". It is empty
	// when Waits says all. Message is what Flux or Helm adds.
	Reason, Message string
	// Waits lists what the object waits for, with what can no longer recover first.
	Waits []Wait

	// Running is the chart version that Helm has deployed, and Wanted the one that is asked for.
	// Previous is what ran when a watch began.
	Previous, Running, Wanted string
	Workloads                 []*Workload
	// OutOfRetries marks a failure that only a change or a reset will make Flux try again.
	OutOfRetries bool
	// Fix says what to do, where this object is the root cause.
	Fix string
	// Notes say what could not be checked.
	Notes []string

	// ready is what Flux sees when it checks the object as a dependency.
	ready bool
	// byPostRenderers marks a failure that is theirs.
	byPostRenderers bool
}

// Wait links an object to one that it waits for.
type Wait struct {
	// Verb stands between the two: "waits for", "needs".
	Verb string
	On   *Status
	// Range is set when the version of On is the obstacle.
	Range string
}

func waitsFor(s *Status) Wait { return Wait{Verb: "waits for", On: s} }

// in sets a phase that may still pass.
func (s *Status) in(phase Phase, reason, message string) *Status {
	s.Phase, s.Reason, s.Message = phase, reason, withoutCEL(message)
	return s
}

// end sets an outcome.
func (s *Status) end(outcome Outcome, reason, message string) *Status {
	s.Outcome = outcome
	return s.in(Phase(outcome), reason, message)
}

// wait makes s wait, and ends it as blocked if one of the causes is for good.
func (s *Status) wait(waits ...Wait) *Status {
	s.Phase, s.Waits = Waiting, waits
	if i := slices.IndexFunc(waits, func(w Wait) bool { return w.On.Outcome.Bad() }); i >= 0 {
		s.Waits = slices.Concat(waits[i:i+1], waits[:i], waits[i+1:])
		s.Phase, s.Outcome = Phase(Blocked), Blocked
	}
	return s
}
