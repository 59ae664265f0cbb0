package rollout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster/mirror"
	"github.com/helmlatch/helmlatch/internal/flux/live"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/internal/rollout/inspect"
)

// Reader reads a cluster. An error that trying again will not cure is a mirror.ErrUnreadable.
type Reader interface {
	// Get returns nil if there is no such object.
	Get(ref graph.Ref) (live.Object, error)
	// List returns a namespace's objects, or with "" the cluster's, sorted by ID.
	List(kind graph.Kind, namespace string) ([]live.Object, error)
}

// Connect returns what reads a cluster until ctx ends.
func Connect(ctx context.Context, config *rest.Config) (*mirror.Mirror[live.Object], *inspect.Inspector, error) {
	inspector, err := inspect.New(ctx, config)
	if err != nil {
		return nil, nil, err
	}
	cluster, err := mirror.New(ctx, config, Decode)
	return cluster, inspector, err
}

// Decode reads the JSON of a stored Flux object or workload.
func Decode(kind graph.Kind, raw []byte) (live.Object, error) {
	if slices.Contains(workloadKinds, kind) {
		return decodeWorkload(kind, raw), nil
	}
	return live.Decode(kind, raw)
}

// Question says what releases are compared with. The zero value compares each with its own spec.
type Question struct {
	Targets []Target
	// Commit is the hash, or the start of it, of a commit that Flux must have applied first.
	Commit string
	// Namespace is one in which a tenant may look, beside those of the targets.
	Namespace string
	// Patience is how long the caller will wait.
	Patience time.Duration
	// Workloads reads them even where they do not decide the outcome, and Nested follows a release to those in its chart.
	Workloads, Nested bool
	// Inspector, if set, looks for the effects of post-renderers.
	Inspector *inspect.Inspector
}

// FromManifests reports whether manifests say what the targets must come to be. That holds for all of them or none.
func (q Question) FromManifests() bool {
	return len(q.Targets) > 0 && (q.Targets[0].Manifest != nil || q.Targets[0].Deleted != nil)
}

// Snapshot is a cluster at one moment, with a question about it. It judges each object once.
type Snapshot struct {
	Question
	reader  Reader
	targets map[graph.ID]Target
	// namespaces are where to look if the user may not list a kind everywhere.
	namespaces []string
	err        error

	judged map[graph.Ref]*Status
	// path lists the objects whose judgement waits for the one in hand.
	path []graph.Ref
	// These keep the answers of repositoriesWithCommit, kustomizationGraph and cycleBeside.
	repositories map[string]bool
	graph        *graph.Graph
	cycles       map[graph.Ref]string
}

// NewSnapshot returns a Snapshot that reads objects as they are needed.
func NewSnapshot(reader Reader, q Question) *Snapshot {
	c := &Snapshot{Question: q, reader: reader, targets: map[graph.ID]Target{}, judged: map[graph.Ref]*Status{}, cycles: map[graph.Ref]string{}}
	namespaces := []string{"flux-system", cmp.Or(q.Namespace, "flux-system")}
	for _, t := range q.Targets {
		c.targets[t.ID], namespaces = t, append(namespaces, t.Namespace)
	}
	c.namespaces = slices.Compact(slices.Sorted(slices.Values(namespaces)))
	return c
}

// Err returns the first read that failed. If there is one, no judgement can be trusted.
func (c *Snapshot) Err() error { return c.err }

// Release judges a release. The caller may change the result.
func (c *Snapshot) Release(id graph.ID) *Status {
	if t := c.targets[id]; t.Deleted != nil {
		return judgeDeletion(c, t)
	}
	return inspected(c, *c.status(releaseRef(id)))
}

// Require returns an error, with a suggestion, unless the release is there to be read.
func (c *Snapshot) Require(id graph.ID) error {
	if o, err := c.reader.Get(releaseRef(id)); err != nil || o != nil {
		return err
	}
	return fmt.Errorf("%s does not exist%s", releaseRef(id), suggestion(c, id))
}

func (c *Snapshot) status(ref graph.Ref) *Status {
	if s, ok := c.judged[ref]; ok {
		return s
	}
	if i := slices.Index(c.path, ref); i >= 0 {
		return loop(c.path[i:])
	}
	c.path = append(c.path, ref)
	s := &Status{Ref: ref}
	switch o, readable := read[live.Object](c, ref); o := o.(type) {
	case *live.Release:
		judgeRelease(c, s, o)
	case *live.Source:
		judgeSource(c, s, o)
	case *live.Kustomization:
		judgeKustomization(c, s, o)
	case *live.ResourceSet:
		judgeResourceSet(c, s, o)
	default:
		judgeAbsent(c, s, readable)
	}
	c.path, c.judged[ref] = c.path[:len(c.path)-1], s
	return s
}

// loop is the status of an object that turns out to wait for itself.
func loop(path []graph.Ref) *Status {
	s := &Status{Ref: path[0]}
	cycle := describeCycle(path, func(ref graph.Ref) string { return name(ref, "") })
	if slices.ContainsFunc(path, func(ref graph.Ref) bool { return ref.Kind != graph.KindRelease }) {
		// A health check times out and a new commit interrupts it, so such a loop can pass.
		return s.in(Waiting, "waits for itself", cycle)
	}
	s.Fix = cycleFix
	return s.end(Blocked, "is in a dependency cycle", cycle)
}

func judgeAbsent(c *Snapshot, s *Status, readable bool) {
	if !readable {
		s.in(Pending, "cannot be read with these credentials", "")
		return
	}
	s.in(Missing, "does not exist", "").Fix = "create it, or correct the name and namespace by which it is referred to"
	if s.Kind == graph.KindRelease {
		s.Reason, s.Waits = s.Reason+suggestion(c, s.ID), mayComeFrom(c, s.Ref)
	}
}

func suggestion(c *Snapshot, id graph.ID) string {
	ids := lists.Map(releases(c), func(r *live.Release) graph.ID { return r.ID })
	return suggest.Among(id, ids).In(" (%s)")
}

func releaseRef(id graph.ID) graph.Ref { return graph.Ref{Kind: graph.KindRelease, ID: id} }

// readable lets the judgement go on without what the user may not read, but not without what the
// API server failed to deliver.
func (c *Snapshot) readable(err error) bool {
	if !errors.Is(err, mirror.ErrUnreadable) {
		c.err = cmp.Or(c.err, err)
	}
	return err == nil
}

// read returns nil for an object that does not exist, or is not readable.
func read[T live.Object](c *Snapshot, ref graph.Ref) (object T, readable bool) {
	o, err := c.reader.Get(ref)
	object, _ = o.(T)
	return object, c.readable(err)
}

func get[T live.Object](c *Snapshot, ref graph.Ref) T {
	object, _ := read[T](c, ref)
	return object
}

func list[T live.Object](c *Snapshot, kind graph.Kind, namespace string) (typed []T, readable bool) {
	objects, err := c.reader.List(kind, namespace)
	return lists.Map(objects, func(o live.Object) T { return o.(T) }), c.readable(err)
}

// everywhere returns the objects of a kind in the cluster or, for a tenant, in its own namespaces and perhaps Flux's.
func everywhere[T live.Object](c *Snapshot, kind graph.Kind) []T {
	all, readable := list[T](c, kind, "")
	if readable {
		return all
	}
	for _, namespace := range c.namespaces {
		some, _ := list[T](c, kind, namespace)
		all = append(all, some...)
	}
	return all
}

func releases(c *Snapshot) []*live.Release { return everywhere[*live.Release](c, graph.KindRelease) }

func kustomizations(c *Snapshot) []*live.Kustomization {
	return everywhere[*live.Kustomization](c, graph.KindKustomization)
}
