package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster/mirror"
	driftcmd "github.com/helmlatch/helmlatch/internal/command/drift"
)

const (
	// settle gathers a burst of changes into one judgement.
	settle = 150 * time.Millisecond
	// retryInterval is the pause before the API server is tried again.
	retryInterval = time.Second
)

// Cluster is a Reader that keeps up with changes.
type Cluster interface {
	Reader
	// Changed receives when something that was read may have changed.
	Changed() <-chan struct{}
	// Expire makes the next reads come from the API server.
	Expire()
}

// Report is where a rollout stands.
type Report struct {
	Releases []*Status
	// Commit lists the Kustomizations that may yet add releases to a selection.
	Commit []Wait
	// Offline is why the cluster could not be read. The rest is then the last that was known.
	Offline error
}

// Outcome sums a finished report up as RolledOut, TimedOut or Failed.
func (r Report) Outcome() Outcome {
	switch {
	case slices.ContainsFunc(r.Releases, func(s *Status) bool { return s.Outcome == TimedOut }):
		return TimedOut
	case slices.ContainsFunc(r.Releases, func(s *Status) bool { return s.Outcome.Bad() }),
		slices.ContainsFunc(r.Commit, func(w Wait) bool { return w.On.Outcome.Bad() }):
		return Failed
	case len(r.Commit) > 0:
		return TimedOut
	}
	return RolledOut
}

func (r Report) finished() bool {
	unfinished := func(s *Status) bool { return s.Outcome == "" }
	return !slices.ContainsFunc(r.Releases, unfinished) && r.Outcome() != TimedOut
}

// Watch calls show at each change until every release has an outcome, and returns the last report.
// Those that have none after the timeout end as TimedOut.
func Watch(ctx context.Context, cluster Cluster, goal Goal, timeout time.Duration, show func(Report)) (Report, error) {
	deadline := time.After(timeout)
	w := &watch{cluster: cluster, goal: goal, timeout: timeout, last: map[graph.ID]*Status{}, inspections: map[inspection]driftcmd.Inspection{}}
	if err := w.begin(); err != nil {
		return Report{}, err
	}
	var report Report
	for first := true; ; first = false {
		next, err := w.judge()
		if err == nil && next.finished() && !first {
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
		if err == nil && report.finished() {
			return report, nil
		}

		changed := cluster.Changed()
		if retry != nil {
			changed = nil
		}
		select {
		case <-ctx.Done():
		case <-deadline:
			return timedOut(report), nil
		case <-retry:
		case <-changed:
			time.Sleep(settle)
		}
	}
}

func timedOut(report Report) Report {
	report.Releases = slices.Clone(report.Releases)
	for i, s := range report.Releases {
		if s.Outcome == "" {
			ended := *s
			ended.Outcome = TimedOut
			report.Releases[i] = &ended
		}
	}
	return report
}

var errNoReleases = errors.New("no HelmRelease matches")

type watch struct {
	cluster Cluster
	goal    Goal
	timeout time.Duration
	last    map[graph.ID]*Status
	// inspections outlasts each Judge.
	inspections map[inspection]driftcmd.Inspection
}

// begin refuses a name that is wrong, unless manifests or a commit may yet create the release.
func (w *watch) begin() error {
	j := NewJudge(w.cluster, w.goal)
	for _, t := range w.goal.Targets {
		var err error
		if t.fromManifest || w.goal.Revision != "" {
			_, err = w.cluster.Get(graph.Ref{Kind: graph.KindRelease, ID: t.ID})
		} else {
			err = j.Require(t.ID)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *watch) judge() (Report, error) {
	j := NewJudge(w.cluster, w.goal)
	j.withWorkloads, j.patience, j.inspections = true, w.timeout, w.inspections
	ids, err := w.releases()
	if err != nil {
		return Report{}, err
	}
	var report Report
	for _, id := range slices.Compact(slices.SortedFunc(slices.Values(append(j.leftBehind(ids), ids...)), graph.ID.Compare)) {
		if t := j.targets[id]; t.deleted {
			report.Releases = append(report.Releases, w.remember(j, *j.uninstall(t)))
		} else {
			report.Releases = append(report.Releases, w.remember(j, *j.inspected(j.Release(id))))
		}
	}
	if w.goal.Selection != nil && w.goal.Revision != "" {
		report.Commit = j.unappliedAnywhere()
	}
	if err := j.Err(); err != nil {
		return report, err
	}
	if len(ids) == 0 && len(report.Commit) == 0 {
		return report, fmt.Errorf("%w%s", errNoReleases, w.goal.Selection.describe())
	}
	for _, s := range report.Releases {
		w.last[s.ID] = s
	}
	return report, nil
}

// remember adds to a status what only its past can tell.
func (w *watch) remember(j *Judge, s Status) *Status {
	last := w.last[s.ID]
	if s.Previous = s.Running; last != nil {
		s.Previous = last.Previous
	}
	switch {
	case s.Phase == Verifying && last != nil && last.Outcome == RolledOut && last.Running == s.Running:
		// In a large fleet, some release is always in the midst of its routine check.
		s.end(RolledOut, last.Reason, "")
	case s.Phase != Missing:
	case w.goal.Revision != "":
		if waits := j.unappliedAnywhere(); len(waits) > 0 {
			s.Reason = ""
			s.wait(waits...)
		} else {
			s.Waits = nil
			s.end(Failed, "is not in commit "+ShortDigest(w.goal.Revision)+j.suggestion(s.ID), "")
		}
	case !j.targets[s.ID].fromManifest:
		s.Waits = nil
		s.end(Failed, "was deleted", "")
	}
	return &s
}

func (w *watch) releases() ([]graph.ID, error) {
	var ids []graph.ID
	for _, t := range w.goal.Targets {
		ids = append(ids, t.ID)
	}
	if s := w.goal.Selection; s != nil {
		objects, err := w.cluster.List(graph.KindRelease, s.Namespace)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			if r, ok := o.(*release); ok && r.DeletionTimestamp == nil && s.Labels.Matches(labels.Set(r.Labels)) {
				ids = append(ids, r.node.ID)
			}
		}
	}
	return ids, nil
}

func (s *Selection) describe() string {
	var text string
	if s != nil && !s.Labels.Empty() {
		text = " " + s.Labels.String()
	}
	if s != nil && s.Namespace != "" {
		text += " in namespace " + s.Namespace
	}
	return text
}
