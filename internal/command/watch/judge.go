package watch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster/mirror"
	driftcmd "github.com/helmlatch/helmlatch/internal/command/drift"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

// Judge judges the objects of a cluster at one moment, each of them once.
type Judge struct {
	reader   Reader
	revision string
	targets  map[graph.ID]Target
	// namespaces are where to look for Kustomizations if the user may not list them all.
	namespaces []string
	// withWorkloads reads the workloads even where they do not decide the outcome.
	withWorkloads bool

	// withNested follows a parent release to those in its chart.
	withNested bool
	// patience is how long the caller will wait.
	patience time.Duration
	// inspector may be nil.
	inspector   *driftcmd.Inspector
	inspections map[inspection]driftcmd.Inspection

	judged map[graph.Ref]*Status
	// path lists the objects whose judgement waits for the one in hand.
	path []graph.Ref
	// carriers has the repositories in which the commit has been seen.
	carriers map[string]bool
	// waits is what graph returns, and cycles has what cycleBeside has found for each source.
	waits  *graph.Graph
	cycles map[graph.Ref]string
	err    error
}

// NewJudge returns a Judge that compares releases with a goal, or given the zero Goal with their own specs.
func NewJudge(reader Reader, goal Goal) *Judge {
	j := &Judge{
		reader: reader, revision: goal.Revision, targets: map[graph.ID]Target{}, judged: map[graph.Ref]*Status{}, cycles: map[graph.Ref]string{},
		inspector: goal.Inspector, inspections: map[inspection]driftcmd.Inspection{},
	}
	for _, t := range goal.Targets {
		j.targets[t.ID] = t
		j.namespaces = append(j.namespaces, t.Namespace)
	}
	if goal.Selection != nil && goal.Selection.Namespace != "" {
		j.namespaces = append(j.namespaces, goal.Selection.Namespace)
	}
	j.namespaces = slices.Compact(slices.Sorted(slices.Values(append(j.namespaces, "flux-system"))))
	return j
}

// Err returns the first read that failed. If there is one, no judgement can be trusted.
func (j *Judge) Err() error { return j.err }

// Release judges a release.
func (j *Judge) Release(id graph.ID) *Status {
	return j.status(graph.Ref{Kind: graph.KindRelease, ID: id})
}

// Require returns an error, with a suggestion, unless the release is there to be read.
func (j *Judge) Require(id graph.ID) error {
	r := graph.Ref{Kind: graph.KindRelease, ID: id}
	if o, err := j.reader.Get(r); err != nil || o != nil {
		return err
	}
	return fmt.Errorf("%s does not exist%s", r, j.suggestion(id))
}

func (j *Judge) status(r graph.Ref) *Status {
	if s, ok := j.judged[r]; ok {
		return s
	}
	if i := slices.Index(j.path, r); i >= 0 {
		return loop(j.path[i:])
	}
	j.path = append(j.path, r)
	s := &Status{Ref: r}
	o, err := j.reader.Get(r)
	switch o := o.(type) {
	case *release:
		j.release(s, o)
	case *source:
		j.source(s, o)
	case kustomization:
		j.kustomization(s, o)
	default:
		j.absent(s, err)
	}
	j.path = j.path[:len(j.path)-1]
	j.judged[r] = s
	return s
}

// loop is the status of an object that turns out to wait for itself.
func loop(path []graph.Ref) *Status {
	s := &Status{Ref: path[0]}
	var names []string
	releases := true
	for _, r := range append(slices.Clone(path), path[0]) {
		if r.Kind == graph.KindRelease {
			names = append(names, r.ID.String())
		} else {
			names, releases = append(names, r.String()), false
		}
	}
	if !releases {
		// A health check times out and a new commit interrupts it, so such a loop can pass.
		return s.in(Waiting, "waits for itself", strings.Join(names, " -> "))
	}
	s.Fix = cycleFix
	return s.end(Blocked, "is in a dependency cycle", strings.Join(names, " -> "))
}

const missingFix = "create it, or correct the name and namespace by which it is referred to"

func (j *Judge) absent(s *Status, err error) {
	switch {
	case err != nil:
		j.tolerate(err)
		s.in(Pending, "cannot be read with these credentials", "")
	case s.Kind == graph.KindRelease:
		s.in(Missing, "does not exist"+j.suggestion(s.ID), "")
		s.Waits, s.Fix = j.lagging(s.ID), missingFix
	default:
		s.in(Missing, "does not exist", "").Fix = missingFix
	}
}

func (j *Judge) suggestion(id graph.ID) string {
	releases, err := j.reader.List(graph.KindRelease, "")
	if err != nil {
		releases = list[Object](j, graph.KindRelease, id.Namespace)
	}
	ids := make([]graph.ID, len(releases))
	for i, r := range releases {
		ids[i] = r.Ref().ID
	}
	return suggest.Among(id, ids).In(" (%s)")
}

// tolerate lets the judgement go on without what the user may not read, but not without what the
// API server failed to deliver.
func (j *Judge) tolerate(err error) {
	if !errors.Is(err, mirror.ErrUnreadable) {
		j.fail(err)
	}
}

func (j *Judge) fail(err error) {
	if j.err == nil {
		j.err = err
	}
}

// get returns the object if it is there and can be read.
func get[T Object](j *Judge, r graph.Ref) (object T, ok bool) {
	o, err := j.reader.Get(r)
	j.tolerate(err)
	object, ok = o.(T)
	return object, ok
}

// everywhere returns the objects of a kind in the cluster or, for a tenant, in its own namespaces and perhaps Flux's.
func everywhere[T Object](j *Judge, kind graph.Kind) []T {
	all := list[T](j, kind, "")
	if len(all) > 0 {
		return all
	}
	for _, namespace := range j.namespaces {
		all = append(all, list[T](j, kind, namespace)...)
	}
	return all
}

func (j *Judge) releases() []*release { return everywhere[*release](j, graph.KindRelease) }

func (j *Judge) kustomizations() []kustomization {
	return everywhere[kustomization](j, graph.KindKustomization)
}

// list returns the objects that can be read.
func list[T Object](j *Judge, kind graph.Kind, namespace string) []T {
	objects, err := j.reader.List(kind, namespace)
	j.tolerate(err)
	typed := make([]T, 0, len(objects))
	for _, o := range objects {
		if t, ok := o.(T); ok {
			typed = append(typed, t)
		}
	}
	return typed
}
