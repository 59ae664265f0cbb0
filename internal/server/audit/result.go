package audit

import (
	"strings"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux/drift"
	"github.com/helmlatch/helmlatch/policy"
)

// result is what one audit found.
type result struct {
	time     time.Time
	findings []policy.Finding
	// drifts counts the releases that have post-renderers.
	drifts map[driftLabels]int
}

func examine(state *cluster.State, now time.Time) result {
	in := state.Input(now)
	in.Graph, in.Inventory = state.Whole()
	// Whoever may read a namespace's Events may have no right to read any other namespace.
	in.MayRead = func(graph.Kind, string) bool { return false }
	r := result{time: now, findings: policy.Check(in), drifts: map[driftLabels]int{}}
	for ref, o := range state.Objects() {
		if o.Release() == nil || o.Terminating {
			continue
		}
		s, _ := drift.Of(o)
		if s != drift.InSync {
			r.drifts[driftLabels{s, ref.Namespace}]++
		} else if o.PostRendering.Digest != "" {
			r.drifts[driftLabels{deployed, ref.Namespace}]++
		}
	}
	return r
}

// noticeKey tells a fault on one object from any other. The wording may change under it.
type noticeKey struct{ uid, fault string }

// notice is a fault that an object's Events tell of.
type notice struct {
	object graph.Ref
	// topic is a rule.
	topic, message, fix string
	grave               bool
	// passing is true while a rollout may be about to end it.
	passing bool
	// unlisted is the Unlisted of its finding.
	unlisted map[graph.Ref]int
}

func (r result) notices(state *cluster.State) map[noticeKey]notice {
	notices := map[noticeKey]notice{}
	for _, f := range r.findings {
		if o := state.Get(f.Object); o != nil && !o.Terminating {
			key := noticeKey{o.UID, f.Key() + " " + string(f.Severity)}
			notices[key] = notice{f.Object, f.Rule, f.Message, f.Fix, f.Severity == policy.Error, inLockstep(state, f), f.Unlisted}
		}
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
