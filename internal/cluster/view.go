package cluster

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/fair"
	"github.com/helmlatch/helmlatch/policy"
)

const (
	// A list costs about a sixth of a GET for each object in it. It is used in
	// place of more than manyReads GETs, where that makes it cheaper.
	manyReads, listedPerGet = 64, 6
	// readAhead is how many reads a view has queued or in flight.
	readAhead = 2 * tenantGets
	// maxRestoredBytes is how much one view reads of the objects that the cache has stripped.
	maxRestoredBytes = 4 << 20
)

// ErrTooLarge is the error of a view that needs more than it may have of the objects that the cache has no room for.
var ErrTooLarge = errors.New("it rests on more large objects than helmlatch has room for")

// View is one snapshot of the cache, corrected by the live reads made for one
// write. It is for one goroutine.
type View struct {
	reads     *sharedReads
	since     time.Time
	state     *State
	refreshed bool
	// live holds what has been read, be it there or absent. All stands for a kind that has been listed.
	live map[graph.Ref]bool
	// restored is the Size of the stripped objects that have been read whole.
	restored int
	held     map[graph.Ref]graph.Held
}

// View returns a view, all of whose live reads will be sent after this call.
func (c *Cache) View() *View {
	return &View{reads: c.reads, since: time.Now(), state: c.Snapshot()}
}

// All stands for every object of a kind, in Read and Unread.
func All(kind graph.Kind) graph.Ref { return graph.Ref{Kind: kind} }

func (v *View) isLive(ref graph.Ref) bool {
	if v.live[ref] || v.live[All(ref.Kind)] {
		return !v.stripped(ref) // A list does not restore a stripped object, and a cycle may lead through the edges that it lacks.
	}
	return ref != All(ref.Kind) && !Addressable(ref)
}

func (v *View) stripped(ref graph.Ref) bool {
	o := v.Get(ref)
	return o != nil && o.Stripped
}

// Get returns an object as it was read live, or else as it was cached.
func (v *View) Get(ref graph.Ref) *flux.Object { return v.state.Get(ref) }

// Unread returns those of refs that have not been read live, each once.
func (v *View) Unread(refs []graph.Ref) []graph.Ref {
	unread := slices.DeleteFunc(slices.Clone(refs), v.isLive)
	slices.SortFunc(unread, graph.Ref.Compare)
	return slices.Compact(unread)
}

// Read reads objects live, in parallel, unless they have been already. The reads count against the tenant of ctx.
func (v *View) Read(ctx context.Context, refs []graph.Ref) error {
	tenant := fair.Tenant(ctx)
	refs = v.Unread(refs)
	for _, kind := range []graph.Kind{graph.KindRelease, graph.KindKustomization} {
		others := slices.DeleteFunc(slices.Clone(refs), func(ref graph.Ref) bool { return ref.Kind == kind })
		if n := len(refs) - len(others); n > manyReads && !v.live[All(kind)] && n*listedPerGet > v.state.counts[kind] && v.reads.mayList(tenant) {
			refs = append(others, All(kind))
		}
	}
	return v.read(ctx, refs)
}

func (v *View) read(ctx context.Context, refs []graph.Ref) error {
	tenant := fair.Tenant(ctx)
	var joined []*read
	defer func() {
		for _, r := range joined {
			v.reads.leave(r)
		}
	}()
	for len(refs)+len(joined) > 0 {
		for ; len(refs) > 0 && len(joined) < readAhead; refs = refs[1:] {
			joined = append(joined, v.reads.join(tenant, refs[0], v.since))
		}
		r := joined[0]
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-r.done:
		}
		if r.err != nil {
			return r.err
		}
		if v.stripped(r.ref) && len(r.objects) > 0 {
			if v.restored += r.objects[0].Size(); v.restored > maxRestoredBytes {
				return ErrTooLarge
			}
		}
		v.record(r)
		v.reads.leave(r)
		joined = joined[1:]
	}
	return nil
}

func (v *View) record(r *read) {
	ref, objects := r.ref, r.objects
	if v.live == nil {
		v.live, v.held = map[graph.Ref]bool{}, map[graph.Ref]graph.Held{}
	}
	v.live[ref] = true
	switch {
	case isHeld(ref.Kind):
		v.held[ref] = r.held
	case ref == All(ref.Kind):
		v.state = v.state.withList(ref.Kind, objects).withListed(ref.Kind, true)
	case ref.Name != "" && len(objects) == 0:
		v.state = v.state.with(ref, nil)
	default: // The list of a namespace removes nothing from the cache.
		for _, o := range objects {
			v.state = v.state.with(o.Ref, o)
		}
	}
}

// Input returns what the view holds, as the rules take it. It is valid until the view next reads.
func (v *View) Input() policy.Input {
	in := v.state.Input(time.Now())
	in.Held = v.held
	return in
}
