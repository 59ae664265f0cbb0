package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// awaitingDependencies explains a release that waits for its dependencies. Flux names only the first of
// them, in words that may be half a minute old, so each is judged afresh.
func (j *Judge) awaitingDependencies(s *Status, r *release, message string) *Status {
	var waits []Wait
	for _, id := range r.node.Needs() {
		if w, blocks := j.dependency(r, id, message); blocks {
			waits = append(waits, w)
		}
	}
	if len(waits) == 0 {
		if strings.Contains(message, "found version") && !slices.ContainsFunc(r.node.Dependencies, func(d graph.Edge) bool { return d.Range != nil }) {
			return s.in(Waiting, "is held by a gate that is left over from a range it no longer has", message)
		}
		return s.in(Pending, "waits for Flux to notice that its dependencies are ready", "")
	}
	return s.wait(waits...)
}

func (j *Judge) dependency(r *release, id graph.ID, message string) (w Wait, blocks bool) {
	entries := 0
	gated := false
	for _, d := range r.Spec.DependsOn {
		if d.Name == id.Name && cmp.Or(d.Namespace, r.Namespace) == id.Namespace {
			entries++
			gated = gated || strings.HasPrefix(d.ReadyExpr, flux.GatePrefix)
		}
	}
	// With its gates off, a release does not wait for a versioned dependency.
	if entries == 0 {
		return Wait{}, false
	}

	dep := j.absentForGood(j.Release(id), graph.Ref{})
	if _, err := j.reader.Get(dep.Ref); err != nil && foundByGate(id, message) != "" {
		dep = &Status{Ref: dep.Ref, Running: foundByGate(id, message)}
		dep.in(Pending, "ran "+dep.Running+" when Flux last looked, and cannot be read with these credentials", "")
		dep.Fix = fmt.Sprintf("ask the owners of %s for a version in the range, or change the range", id)
	}
	var unmet []string
	needsReady, unmetExpr := gated, false
	for _, d := range r.node.Dependencies {
		switch {
		case d.ID != id:
		case d.Range != nil && gated && !admits(d.Range.Set(), dep.Running):
			unmet = append(unmet, d.Range.String())
		case d.ReadyExpr != "":
			// An expression replaces the Ready check, so only Flux's message tells whether it is true.
			unmetExpr = unmetExpr || strings.Contains(message, "'"+id.String()+"'") || strings.Contains(message, d.ReadyExpr)
		default:
			needsReady = true
		}
	}
	switch {
	case len(unmet) > 0:
		return Wait{Verb: "needs", On: j.outOfRange(r, dep, false), Range: strings.Join(unmet, ", ")}, true
	case !dep.ready && (needsReady || unmetExpr || dep.Phase == Missing):
		return waitsFor(dep), true
	case unmetExpr:
		on := &Status{Ref: dep.Ref, Running: dep.Running, Wanted: dep.Wanted}
		if !strings.Contains(message, "CEL expression") {
			message = ""
		}
		return waitsFor(on.in(dep.Phase, "is ready, but does not meet the readyExpr that "+r.Name+" has for it", message)), true
	}
	return Wait{}, false
}

// foundByGate returns the version of a dependency that r's gate has refused, as Flux's message has it, or "".
func foundByGate(id graph.ID, message string) string {
	_, rest, _ := strings.Cut(withoutCEL(message), "needs "+id.String()+" ")
	_, version, _ := strings.Cut(rest, ", found version ")
	return plainVersion(version)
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
