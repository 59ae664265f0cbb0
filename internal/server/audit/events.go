package audit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/policy"
)

const (
	// eventsPerAudit spreads a flood, such as a new policy's, over many audits.
	eventsPerAudit   = 100
	maxMessageLength = 1024
)

var errBacklog = errors.New("more Events are due")

// recorder writes an Event when a finding appears or clears. client-go's would
// drop those beyond 25 on one object, and repeat all in the next elected replica.
type recorder struct {
	events typedcorev1.EventsGetter
	client *cluster.Client
	// faults has those that stand, and those whose Resolved Event is due. It is nil before the first audit.
	faults map[faultKey]*fault
}

// faultKey tells a fault on one object from any other, even if its message changes.
type faultKey struct{ uid, finding string }

// fault is a finding, followed from one audit to the next.
type fault struct {
	policy.Finding
	key   faultKey
	since time.Time
	// inherited is true if the first audit found it, so that another replica may have written its Event.
	inherited         bool
	reported, cleared bool
	// turn is its place among the due Events of its namespace.
	turn int
}

// record brings the Events up to date. What it could not write stays due.
func (r *recorder) record(ctx context.Context, state *cluster.State, findings []policy.Finding) error {
	r.update(state, findings)
	due := r.due(state)
	var firstErr error
	for _, f := range due[:min(len(due), eventsPerAudit)] {
		if err := r.write(ctx, f); err != nil {
			firstErr = cmp.Or(firstErr, fmt.Errorf("writing an Event on %s: %w", f.Object, err))
		} else if f.cleared {
			delete(r.faults, f.key)
		} else {
			f.reported, f.inherited = true, false
		}
	}
	if firstErr == nil && len(due) > eventsPerAudit {
		return errBacklog
	}
	return firstErr
}

// update adds the faults that have appeared, and marks the reported ones that have cleared.
func (r *recorder) update(state *cluster.State, findings []policy.Finding) {
	type ruleOn struct {
		rule   string
		object graph.Ref
	}
	// A finding that is only counted, past the limit on those listed, has not cleared.
	unlisted := map[ruleOn]bool{}
	previous := r.faults
	r.faults = map[faultKey]*fault{}
	for _, finding := range findings {
		o := state.Get(finding.Object)
		if o == nil || o.Terminating {
			continue
		}
		key := faultKey{o.UID, finding.Key() + " " + string(finding.Severity)}
		f := cmp.Or(previous[key], &fault{key: key, since: time.Now(), inherited: previous == nil})
		f.Finding, f.cleared, r.faults[key] = finding, false, f
		for ref := range finding.Unlisted {
			unlisted[ruleOn{finding.Rule, ref}] = true
		}
	}
	for key, f := range previous {
		o := state.Get(f.Object)
		if r.faults[key] == nil && f.reported && o != nil && o.UID == key.uid && !o.Terminating && !unlisted[ruleOn{f.Rule, f.Object}] {
			f.cleared, r.faults[key] = true, f
		}
	}
}

// due returns the faults that need an Event: those that have cleared, then the errors that have
// appeared, then the warnings. Namespaces take turns, so that a flood in one delays no other.
func (r *recorder) due(state *cluster.State) (due []*fault) {
	for _, f := range r.faults {
		if f.cleared || !f.reported && (time.Since(f.since) >= maxLockstep || !inLockstep(state, f.Finding)) {
			due = append(due, f)
		}
	}
	slices.SortFunc(due, func(a, b *fault) int { return cmp.Or(a.rank()-b.rank(), strings.Compare(a.key.finding, b.key.finding)) })
	turns := map[string]int{}
	for _, f := range due {
		f.turn = turns[f.Object.Namespace]
		turns[f.Object.Namespace]++
	}
	slices.SortStableFunc(due, func(a, b *fault) int { return a.turn - b.turn })
	return due
}

func (f *fault) rank() int {
	switch {
	case f.cleared:
		return 0
	case f.Severity == policy.Error:
		return 1
	}
	return 2
}

// write names an Event after its fault, so that a newly elected replica finds
// it there, for as long as the cluster keeps Events.
func (r *recorder) write(ctx context.Context, f *fault) error {
	event := r.event(f)
	events := r.events.Events(cmp.Or(f.Object.Namespace, metav1.NamespaceDefault)) // A policy has none.
	_, err := events.Create(ctx, event, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) && !f.inherited { // The fault has come back.
		event.Name, event.GenerateName = "", event.Name+"."
		_, err = events.Create(ctx, event, metav1.CreateOptions{})
	}
	if apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}

func (r *recorder) event(f *fault) *corev1.Event {
	now := metav1.Now()
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %t", f.key.uid, f.key.finding, f.cleared))
	event := &corev1.Event{
		// A generated name keeps 58 characters of this.
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s.%x", strings.TrimRight(fmt.Sprintf("%.36s", f.Object.Name), ".-"), sum[:8])},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: r.client.Resource(f.Object.Kind).GroupVersion().String(), Kind: string(f.Object.Kind),
			Namespace: f.Object.Namespace, Name: f.Object.Name, UID: types.UID(f.key.uid),
		},
		Source: corev1.EventSource{Component: "helmlatch"}, ReportingController: "helmlatch",
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
		Type: corev1.EventTypeWarning,
	}
	// Kubernetes writes a reason as MissingDependency.
	for word := range strings.FieldsFuncSeq(f.Rule, func(r rune) bool { return r == '-' }) {
		event.Reason += strings.ToUpper(word[:1]) + word[1:]
	}
	// A message may list steps, one to a line.
	text := strings.NewReplacer(":\n", ": ", "\n", "; ").Replace(f.Message)
	text = termtext.Line(text, maxMessageLength*3/4) + " [" + f.Rule + "]"
	if f.cleared {
		event.Type, event.Reason, text = corev1.EventTypeNormal, "Resolved", "no longer so: "+text
	} else if f.Fix != "" {
		text += "; fix: " + f.Fix
	}
	event.Message = termtext.Line(text, maxMessageLength)
	return event
}
