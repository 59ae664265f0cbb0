package audit

import (
	"fmt"
	"strings"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux/drift"
	"github.com/helmlatch/helmlatch/internal/flux/stamp"
	"github.com/helmlatch/helmlatch/policy"
)

// result is what one audit found.
type result struct {
	time     time.Time
	findings []policy.Finding
	drifts   []drifted
	// staleGates lists the releases whose gates are not those of their ranges.
	staleGates []graph.Ref
}

// drifted is the post-renderer state of a release.
type drifted struct {
	ref    graph.Ref
	state  drift.State
	reason string
}

func examine(state *cluster.State, now time.Time) result {
	in := state.Input(now)
	in.Graph, in.Inventory = state.Whole()
	// Whoever may read a namespace's Events may have no right to read any other namespace.
	in.MayRead = func(graph.Kind, string) bool { return false }
	r := result{time: now, findings: policy.Check(in)}
	for ref, o := range state.Objects() {
		if o.Release() == nil || o.Terminating {
			continue
		}
		if s, reason := drift.Of(o); s != drift.InSync || o.PostRendering.Digest != "" {
			r.drifts = append(r.drifts, drifted{ref, s, reason})
		}
		if !stamp.GatesMatch(o) {
			r.staleGates = append(r.staleGates, ref)
		}
	}
	return r
}

// noticeKey tells a fault on one object from any other. The wording may change under it.
type noticeKey struct{ uid, fault string }

// notice is a fault that an object's Events tell of.
type notice struct {
	object graph.Ref
	// topic is a rule, or what is wrong with the gates or the post-renderers.
	topic, message, fix string
	grave               bool
	// passing is true while a rollout may be about to end it.
	passing bool
	// unlisted is the Unlisted of its finding.
	unlisted map[graph.Ref]int
}

func (r result) notices(state *cluster.State) map[noticeKey]notice {
	notices := map[noticeKey]notice{}
	add := func(fault string, n notice) {
		if o := state.Get(n.object); o != nil && !o.Terminating {
			notices[noticeKey{o.UID, fault}] = n
		}
	}
	for _, f := range r.findings {
		add(f.Key()+" "+string(f.Severity), notice{f.Object, f.Rule, f.Message, f.Fix, f.Severity == policy.Error, inLockstep(state, f), f.Unlisted})
	}
	for _, ref := range r.staleGates {
		add("stale-gates", notice{ref, "stale-gates", fmt.Sprintf("the gates of %s are not those of its version ranges", ref.ID),
			"run helmlatch stamp --cluster; gates need Flux 2.7 or newer", true, false, nil})
	}
	for _, d := range r.drifts {
		n := notice{object: d.ref, topic: "post-renderers-" + string(d.state), grave: true}
		n.message = fmt.Sprintf("the post-renderers of %s are %s: %s", d.ref.ID, d.state, d.reason)
		switch d.state {
		case drift.NotApplied:
			n.fix = "correct the patch; helm-controller's log has the error"
		case drift.Unstamped:
			n.fix = "run helmlatch stamp --cluster"
		default: // Pending is a part of every change.
			continue
		}
		add(n.topic+" "+state.Get(d.ref).PostRendering.Digest, n)
	}
	return notices
}

// reason returns the topic as Kubernetes writes reasons: MissingDependency.
func (n notice) reason() string {
	var reason strings.Builder
	for word := range strings.FieldsFuncSeq(n.topic, func(r rune) bool { return r == '-' }) {
		reason.WriteString(strings.ToUpper(word[:1]) + word[1:])
	}
	return reason.String()
}
