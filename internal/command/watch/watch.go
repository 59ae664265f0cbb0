// Package watch follows releases until each has an outcome.
package watch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster/mirror"
	"github.com/helmlatch/helmlatch/internal/command/watch/display"
	"github.com/helmlatch/helmlatch/internal/flux/live"
	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
	"github.com/helmlatch/helmlatch/internal/rollout"
	"github.com/helmlatch/helmlatch/internal/rollout/inspect"
)

const (
	// settle gathers a burst of changes into one judgement.
	settle = 150 * time.Millisecond
	// retryInterval is the pause before the API server is tried again.
	retryInterval = time.Second
	// readGrace is how long a read may outlast the timeout, so that even a timeout of 0 gets its answer.
	readGrace = 15 * time.Second
)

// Cluster is a Reader that keeps up with changes.
type Cluster interface {
	rollout.Reader
	// Changed receives when something that was read may have changed.
	Changed() <-chan struct{}
	// Expire makes the next reads come from the API server.
	Expire()
}

// Goal is what a watch waits for.
type Goal struct {
	Targets []rollout.Target
	// Selector, if set, adds the releases of Namespace that match it, including those that appear during the watch.
	Selector labels.Selector
	// Namespace is "" for all.
	Namespace string
	// Revision is a commit, from ParseRevision, that Flux must have applied first.
	Revision string
	// Inspector, if set, looks for the effects of post-renderers.
	Inspector *inspect.Inspector
}

// Run watches a cluster, and shows its progress.
func Run(ctx context.Context, config *rest.Config, goal Goal, timeout time.Duration, progress io.Writer) (rollout.Report, error) {
	reads, cancel := context.WithDeadline(ctx, time.Now().Add(timeout).Add(readGrace))
	defer cancel()
	cluster, inspector, err := rollout.Connect(reads, config)
	if err != nil {
		return rollout.Report{}, err
	}
	goal.Inspector = inspector
	interrupt.TakeOver()
	shown := display.New(progress)
	report, err := Watch(ctx, cluster.Follow(), goal, timeout, shown.Show)
	if ctx.Err() != nil {
		// The table stays, as the last that is known.
		return report, errors.New("interrupted; the rollout goes on")
	}
	shown.Close()
	return report, err
}

// Watch calls show at each change until every release has an outcome, and returns the last report.
// Those that have none after the timeout end as TimedOut.
func Watch(ctx context.Context, cluster Cluster, goal Goal, timeout time.Duration, show func(rollout.Report)) (rollout.Report, error) {
	deadline := time.After(timeout)
	w := &watch{cluster: cluster, goal: goal, last: map[graph.ID]*rollout.Status{}, expected: map[graph.ID]bool{}}
	w.question = rollout.Question{Targets: goal.Targets, Commit: goal.Revision, Namespace: goal.Namespace, Patience: timeout, Workloads: true}
	if err := w.begin(); err != nil {
		return rollout.Report{}, err
	}
	var report rollout.Report
	for first := true; ; first = false {
		next, err := w.judge()
		if err == nil && next.Finished() && !first {
			// Each kind comes through a stream of its own, and any of them can lag.
			cluster.Expire()
			next, err = w.judge()
		}
		var retry <-chan time.Time
		switch {
		case errors.Is(ctx.Err(), context.Canceled):
			return report, ctx.Err()
		case err != nil && (first || errors.Is(err, mirror.ErrUnreadable) || errors.Is(err, errNoReleases)):
			return report, err
		case err != nil:
			report.Offline, retry = err, time.After(retryInterval)
		default:
			report = next
		}
		show(report)
		if err == nil && report.Finished() {
			return report, nil
		}

		changed := cluster.Changed()
		if retry != nil {
			changed = nil
		}
		select {
		case <-ctx.Done():
		case <-deadline:
			return report.TimedOut(), nil
		case <-retry:
		case <-changed:
			time.Sleep(settle)
		}
	}
}

var errNoReleases = errors.New("no HelmRelease matches")

type watch struct {
	cluster  Cluster
	goal     Goal
	question rollout.Question
	last     map[graph.ID]*rollout.Status
	// expected has the releases that need not exist yet, since manifests have them.
	expected map[graph.ID]bool
}

// begin refuses a name that is wrong, unless manifests or a commit may yet create the release.
func (w *watch) begin() error {
	c := rollout.NewSnapshot(w.cluster, w.question)
	for _, t := range w.goal.Targets {
		w.expected[t.ID] = t.Manifest != nil || t.Deleted != nil
		_, err := w.cluster.Get(graph.Ref{Kind: graph.KindRelease, ID: t.ID})
		if err == nil && !w.expected[t.ID] && w.goal.Revision == "" {
			err = c.Require(t.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *watch) judge() (report rollout.Report, err error) {
	ids, err := w.releases()
	if err != nil {
		return report, err
	}
	c := rollout.NewSnapshot(w.cluster, w.question)
	for _, id := range slices.Compact(slices.SortedFunc(slices.Values(append(rollout.LeftBehind(c, ids), ids...)), graph.ID.Compare)) {
		report.Releases = append(report.Releases, w.remember(c, rollout.Inspected(c, *c.Release(id), w.goal.Inspector)))
	}
	if w.goal.Selector != nil && w.goal.Revision != "" {
		report.Commit = rollout.Behind(c)
	}
	if err := c.Err(); err != nil {
		return report, err
	}
	if len(ids) == 0 && len(report.Commit) == 0 {
		return report, fmt.Errorf("%w%s", errNoReleases, w.goal.selection())
	}
	for _, s := range report.Releases {
		w.last[s.ID] = s
	}
	return report, nil
}

// remember adds to a status what only its past can tell.
func (w *watch) remember(c *rollout.Snapshot, s *rollout.Status) *rollout.Status {
	last := w.last[s.ID]
	switch {
	case s.Phase == rollout.Verifying && last != nil && last.Outcome == rollout.RolledOut && last.Running == s.Running:
		// In a large fleet, some release is always in the midst of its routine check.
		s.Phase, s.Outcome, s.Reason = last.Phase, last.Outcome, last.Reason
	case s.Phase != rollout.Missing:
	case w.goal.Revision != "":
		s = rollout.NotInCommit(c, s)
	case !w.expected[s.ID]:
		s = &rollout.Status{Ref: s.Ref, Phase: rollout.Phase(rollout.Failed), Outcome: rollout.Failed, Reason: "was deleted"}
	}
	if s.Previous = s.Running; last != nil {
		s.Previous = last.Previous
	}
	return s
}

func (w *watch) releases() (ids []graph.ID, err error) {
	for _, t := range w.goal.Targets {
		ids = append(ids, t.ID)
	}
	if w.goal.Selector == nil {
		return ids, nil
	}
	objects, err := w.cluster.List(graph.KindRelease, w.goal.Namespace)
	for _, o := range objects {
		if r := o.(*live.Release); !r.Terminating && w.goal.Selector.Matches(labels.Set(r.Labels)) {
			ids = append(ids, r.ID)
		}
	}
	return ids, err
}

func (g Goal) selection() (text string) {
	if g.Selector != nil && !g.Selector.Empty() {
		text = " " + g.Selector.String()
	}
	if g.Namespace != "" {
		text += " in namespace " + g.Namespace
	}
	return text
}
