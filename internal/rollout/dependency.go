package rollout

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/celrule"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/live"
)

// judgeHeld explains a release that waits for its dependencies. Flux names only the first of
// them, in words that may be half a minute old, so each is judged afresh.
func judgeHeld(c *Snapshot, s *Status, r *live.Release) *Status {
	var waits []Wait
	message := r.Failure(meta.ReadyCondition)
	for _, id := range r.Needs() {
		// With its gates off, a release has no entry for a versioned dependency, and does not wait for it.
		entries := slices.DeleteFunc(slices.Clone(r.Entries), func(e live.Entry) bool { return e.On.ID != id })
		if len(entries) == 0 {
			continue
		}
		dep := absentForGood(c, c.status(releaseRef(id)), graph.Ref{})
		if _, readable := read[*live.Release](c, dep.Ref); !readable {
			dep = unreadDependency(dep, live.PlainVersion(flux.FoundByGate(id, message)))
			s.note("to be told when %s fails or is rolled back, ask for the right to get %s", id, dep.Ref)
		}
		if unmet := unmetRanges(r, id, dep.Running); unmet != "" && slices.ContainsFunc(entries, live.Entry.IsGate) {
			waits = append(waits, Wait{Verb: "needs", On: outOfRange(c, r, dep, false), Range: unmet})
			continue
		}
		for _, e := range entries {
			if e.IsGate() {
				e.ReadyExpr = "" // Beside the version, all that a gate asks for is Ready.
			}
			if on := obstacle(c, r.Name, e, dep); on != nil {
				waits = append(waits, waitsFor(on))
				break
			}
		}
	}
	if len(waits) > 0 {
		return s.wait(waits...)
	}
	for _, e := range r.Entries {
		if e.IsGate() && !hasRange(r, e.On.ID) && obstacle(c, r.Name, e, c.status(e.On)) != nil {
			return s.in(Waiting, "is held by a gate that is left over from a range it no longer has", message)
		}
	}
	return s.in(Pending, "waits for Flux to notice that its dependencies are ready", "")
}

// obstacle returns nil if a dependsOn entry of holder lets it go on, and otherwise what to say of the dependency.
func obstacle(c *Snapshot, holder string, e live.Entry, dep *Status) *Status {
	met, message := dep.ready, ""
	// An expression replaces the Ready check. The compiler cannot be stopped, so one that is too complex leaves it in place.
	if stored := get[live.Dependency](c, e.On); stored != nil && e.ReadyExpr != "" && (e.IsIntactGate() || !math.IsInf(celrule.Weight(e.ReadyExpr), 1)) {
		var err error
		if met, err = e.Evaluate(stored); err != nil {
			message = err.Error()
		}
	}
	switch {
	case met:
		return nil
	case !dep.ready:
		return dep
	}
	on := &Status{Ref: dep.Ref, Running: dep.Running, Wanted: dep.Wanted}
	return on.in(dep.Phase, "is ready, but does not meet the readyExpr that "+holder+" has for it", message)
}

// unreadDependency adds the version that a gate has found, if any, to the status of a release that the user may not read.
func unreadDependency(dep *Status, found string) *Status {
	if found == "" {
		return dep
	}
	s := &Status{Ref: dep.Ref, Running: found, Fix: fmt.Sprintf("ask the owners of %s for a version in the range, or change the range", dep.ID)}
	return s.in(Pending, "ran "+found+" when Flux last looked, and "+dep.Reason, "")
}

// absentForGood ends the status of an object that held waits for, if it is missing and the commit is applied.
func absentForGood(c *Snapshot, s *Status, held graph.Ref) *Status {
	if s.Phase != Missing || moreToCome(c, held) {
		return s
	}
	ended := *s
	ended.Waits, ended.Outcome = nil, Blocked
	return &ended
}

// withoutCEL cuts the expression out of a message of Flux's, and keeps the error that follows it.
func withoutCEL(message string) string {
	_, rest, found := strings.Cut(message, "the CEL expression '")
	if !found {
		return message
	}
	if _, compiler, ok := strings.Cut(rest, "': ERROR: <input>:"); ok {
		// The compiler's first line is "1:5: what is wrong". The others quote the expression.
		line, _, _ := strings.Cut(compiler, "\n")
		_, problem, _ := strings.Cut(line, ": ")
		return strings.TrimSuffix(problem, " (in container '')")
	}
	if i := strings.LastIndex(rest, "': "); i >= 0 {
		return rest[i+len("': "):]
	}
	return ""
}
