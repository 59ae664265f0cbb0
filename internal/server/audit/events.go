package audit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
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
)

const (
	// eventsPerAudit spreads a flood, such as a new policy's, over many audits.
	eventsPerAudit   = 100
	maxMessageLength = 1024
)

var errBacklog = errors.New("more Events are due")

// recorder writes an Event when a notice appears or clears. client-go's would
// drop those beyond 25 on one object, and repeat all in the next elected replica.
type recorder struct {
	events typedcorev1.EventsGetter
	client *cluster.Client
	// reported holds the notices whose Event has been written, and inherited
	// those of the first audit, for which another replica may have done that.
	reported  map[noticeKey]notice
	inherited map[noticeKey]bool
	// heldSince says since when each passing notice has waited for its Event.
	heldSince map[noticeKey]time.Time
}

func newRecorder(events typedcorev1.EventsGetter, client *cluster.Client) *recorder {
	return &recorder{events: events, client: client, reported: map[noticeKey]notice{}}
}

// change is a notice that has appeared or cleared.
type change struct {
	noticeKey
	notice
	cleared bool
	// turn is its place among the changes of its namespace.
	turn int
}

// record brings the Events up to date. What it could not write stays due.
func (r *recorder) record(ctx context.Context, state *cluster.State, current map[noticeKey]notice) error {
	changes := r.changes(state, current)
	var firstErr error
	for _, c := range changes[:min(len(changes), eventsPerAudit)] {
		if err := r.write(ctx, c); err != nil {
			firstErr = cmp.Or(firstErr, fmt.Errorf("writing an Event on %s: %w", c.object, err))
			continue
		}
		delete(r.inherited, c.noticeKey)
		if c.cleared {
			delete(r.reported, c.noticeKey)
		} else {
			r.reported[c.noticeKey] = c.notice
		}
	}
	if firstErr == nil && len(changes) > eventsPerAudit {
		return errBacklog
	}
	return firstErr
}

// changes returns what has cleared, then the errors that have appeared, then the
// warnings. Namespaces take turns, so that a flood in one delays no other.
func (r *recorder) changes(state *cluster.State, current map[noticeKey]notice) []change {
	var changes []change
	// A finding that is no longer listed may stand all the same.
	type topicOn struct {
		topic  string
		object graph.Ref
	}
	unlisted := map[topicOn]bool{}
	for _, n := range current {
		for ref := range n.unlisted {
			unlisted[topicOn{n.topic, ref}] = true
		}
	}
	for key, n := range r.reported {
		if _, stands := current[key]; stands {
			continue
		}
		if o := state.Get(n.object); o == nil || o.UID != key.uid || o.Terminating || unlisted[topicOn{n.topic, n.object}] {
			delete(r.reported, key)
		} else {
			changes = append(changes, change{noticeKey: key, notice: n, cleared: true})
		}
	}
	first := r.inherited == nil
	if first {
		r.inherited = map[noticeKey]bool{}
	}
	maps.DeleteFunc(r.inherited, func(key noticeKey, _ bool) bool { _, stands := current[key]; return !stands })
	now, earlier := time.Now(), r.heldSince
	r.heldSince = map[noticeKey]time.Time{}
	for key, n := range current {
		since := cmp.Or(earlier[key], now)
		if _, reported := r.reported[key]; !reported && n.passing && now.Sub(since) < maxLockstep {
			r.heldSince[key] = since
		} else if !reported {
			changes = append(changes, change{noticeKey: key, notice: n})
		}
		if first {
			r.inherited[key] = true
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(a.rank()-b.rank(), strings.Compare(a.fault, b.fault)) })
	turns := map[string]int{}
	for i, c := range changes {
		changes[i].turn = turns[c.object.Namespace]
		turns[c.object.Namespace]++
	}
	slices.SortStableFunc(changes, func(a, b change) int { return a.turn - b.turn })
	return changes
}

func (c change) rank() int {
	switch {
	case c.cleared:
		return 0
	case c.grave:
		return 1
	}
	return 2
}

// write names an Event after its fault, so that a newly elected replica finds
// it there, for as long as the cluster keeps Events.
func (r *recorder) write(ctx context.Context, c change) error {
	event := r.event(c)
	events := r.events.Events(cmp.Or(c.object.Namespace, metav1.NamespaceDefault)) // A policy has none.
	_, err := events.Create(ctx, event, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) && !r.inherited[c.noticeKey] { // The fault has come back.
		event.Name, event.GenerateName = "", event.Name+"."
		_, err = events.Create(ctx, event, metav1.CreateOptions{})
	}
	if apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return err
}

func (r *recorder) event(c change) *corev1.Event {
	now := metav1.Now()
	sum := sha256.Sum256(fmt.Appendf(nil, "%s %s %t", c.uid, c.fault, c.cleared))
	event := &corev1.Event{
		// A generated name keeps 58 characters of this.
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s.%x", strings.TrimRight(fmt.Sprintf("%.36s", c.object.Name), ".-"), sum[:8])},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: r.client.Resource(c.object.Kind).GroupVersion().String(), Kind: string(c.object.Kind),
			Namespace: c.object.Namespace, Name: c.object.Name, UID: types.UID(c.uid),
		},
		Source: corev1.EventSource{Component: "helmlatch"}, ReportingController: "helmlatch",
		FirstTimestamp: now, LastTimestamp: now, Count: 1,
		Type: corev1.EventTypeWarning, Reason: c.reason(),
	}
	// A message may list steps, one to a line.
	text := strings.NewReplacer(":\n", ": ", "\n", "; ").Replace(c.message)
	text = termtext.Line(text, maxMessageLength*3/4) + " [" + c.topic + "]"
	if c.cleared {
		event.Type, event.Reason, text = corev1.EventTypeNormal, "Resolved", "no longer so: "+text
	} else if c.fix != "" {
		text += "; fix: " + c.fix
	}
	event.Message = termtext.Line(text, maxMessageLength)
	return event
}
