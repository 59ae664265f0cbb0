// Package watch follows releases until each has an outcome.
package watch

import (
	"cmp"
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
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/rollout"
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

// Goal is what a watch waits for. Its Commit comes from ParseRevision, and its Patience is the timeout.
type Goal struct {
	rollout.Question
	// Selector, if set, adds the releases that match it, including those that appear during the watch.
	// They are those of Namespace, or of all if that is empty.
	Selector labels.Selector
}

// Run watches a cluster, and shows its progress.
func Run(ctx context.Context, config *rest.Config, goal Goal, progress io.Writer) (rollout.Report, error) {
	reads, cancel := context.WithDeadline(ctx, time.Now().Add(goal.Patience).Add(readGrace))
	defer cancel()
	cluster, inspector, err := rollout.Connect(reads, config)
	if err != nil {
		return rollout.Report{}, err
	}
	goal.Inspector = inspector
	interrupt.TakeOver()
	shown := display.New(progress)
	report, err := Watch(ctx, cluster.Follow(), goal, shown.Show)
	if ctx.Err() != nil {
		// The table stays, as the last that is known.
		return report, errors.New("interrupted; the rollout goes on")
	}
	shown.Close()
	return report, err
}

// Watch calls show at each change until every release has an outcome, and returns the last report.
// Those that have none after the timeout end as TimedOut.
func Watch(ctx context.Context, cluster Cluster, goal Goal, show func(rollout.Report)) (rollout.Report, error) {
	deadline := time.After(goal.Patience)
	goal.Workloads = true
	w := &watch{goal, cluster, map[graph.ID]*rollout.Status{}}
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
			for _, s := range report.Releases {
				s.Outcome = cmp.Or(s.Outcome, rollout.TimedOut)
			}
			return report, nil
		case <-retry:
		case <-changed:
			time.Sleep(settle)
		}
	}
}

var errNoReleases = errors.New("no HelmRelease matches")

type watch struct {
	Goal
	cluster Cluster
	last    map[graph.ID]*rollout.Status
}

// begin refuses a name that is wrong, unless manifests or a commit may yet create the release.
func (w *watch) begin() error {
	c := rollout.NewSnapshot(w.cluster, w.Question)
	for _, t := range w.Targets {
		_, err := w.cluster.Get(graph.Ref{Kind: graph.KindRelease, ID: t.ID})
		if err == nil && !w.FromManifests() && w.Commit == "" {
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
	c := rollout.NewSnapshot(w.cluster, w.Question)
	for _, id := range slices.Compact(slices.SortedFunc(slices.Values(append(rollout.LeftBehind(c, ids), ids...)), graph.ID.Compare)) {
		report.Releases = append(report.Releases, w.remember(c, c.Release(id)))
	}
	if w.Selector != nil && w.Commit != "" {
		report.Commit = rollout.Behind(c)
	}
	if err := c.Err(); err != nil {
		return report, err
	}
	if len(ids) == 0 && len(report.Commit) == 0 {
		return report, fmt.Errorf("%w%s", errNoReleases, w.selection())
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
	case w.Commit != "":
		s = rollout.NotInCommit(c, s)
	case !w.FromManifests():
		s = &rollout.Status{Ref: s.Ref, Phase: rollout.Phase(rollout.Failed), Outcome: rollout.Failed, Reason: "was deleted"}
	}
	if s.Previous = s.Running; last != nil {
		s.Previous = last.Previous
	}
	return s
}

func (w *watch) releases() (ids []graph.ID, err error) {
	ids = lists.Map(w.Targets, func(t rollout.Target) graph.ID { return t.ID })
	if w.Selector == nil {
		return ids, nil
	}
	objects, err := w.cluster.List(graph.KindRelease, w.Namespace)
	for _, o := range objects {
		if r := o.(*live.Release); !r.Terminating && w.Selector.Matches(labels.Set(r.Labels)) {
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
