// Package rollout tells from a Snapshot of Flux's objects how far a release has rolled out, what it
// waits for, and whether that can still change.
package rollout

import (
	"fmt"
	"slices"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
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
	if s.Outcome = outcome; outcome == Suspended {
		s.Fix = fluxCommand("resume", s.Ref)
	}
	return s.in(Phase(outcome), reason, message)
}

// blockedIf ends s as blocked if its trouble is for good.
func (s *Status) blockedIf(forGood bool) *Status {
	if forGood {
		s.Phase, s.Outcome = Phase(Blocked), Blocked
	}
	return s
}

// stall ends an object that its controller has given up on.
func (s *Status) stall(stalled metav1.Condition) *Status {
	if stalled.Reason == meta.InvalidCELExpressionReason {
		return s.end(Failed, "has a readyExpr or a health check expression that Flux cannot compile", stalled.Message)
	}
	return s.end(Failed, "is stalled, and Flux will not try again", stalled.Message)
}

func (s *Status) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(s.Notes, note) {
		s.Notes = append(s.Notes, note)
	}
}

// fluxCommand returns such as "flux resume helmrelease db -n apps", or "" for a kind that the flux command lacks.
func fluxCommand(verb string, ref graph.Ref) string {
	noun, known := map[graph.Kind]string{
		graph.KindRelease: "helmrelease", graph.KindKustomization: "kustomization",
		graph.KindOCIRepository: "source oci", graph.KindHelmChart: "source chart",
		flux.KindGitRepository: "source git", flux.KindHelmRepository: "source helm", flux.KindBucket: "source bucket",
	}[ref.Kind]
	if !known {
		return ""
	}
	return fmt.Sprintf("flux %s %s %s -n %s", verb, noun, ref.Name, ref.Namespace)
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
