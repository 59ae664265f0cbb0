package cluster

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	"k8s.io/utils/clock"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

const (
	// The longest pauses before a watch is resumed, and before a kind is listed
	// again. The Reflector's own would be 30 to 60 seconds.
	maxRewatchDelay, maxRelistDelay = time.Second, 5 * time.Second
	// A watch that ended normally counts as broken if the next takes longer than this to open.
	maxRenewalDelay = time.Second
	maxListTime     = 5 * time.Minute
	// An optional kind that may not be listed is tried again after this.
	forbiddenPause = 5 * time.Minute
)

// follower keeps one kind of a cache current. It is both the source and the
// store of a Reflector, and tells from its calls whether the kind is followed.
type follower struct {
	cache *Cache
	kind  graph.Kind
	// streaming is true if the open watch began with a list of its own.
	streaming bool
}

func backoff(longest time.Duration) *wait.Backoff {
	return &wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.2, Steps: math.MaxInt32, Cap: longest}
}

// run stands in for the Reflector's Run, which does not tell when or why it has stopped following.
func (f *follower) run(ctx context.Context) {
	log := f.cache.log.WithValues("kind", f.kind)
	source := &toolscache.ListWatch{ListWithContextFunc: f.list, WatchFuncWithContext: f.watch}
	reflector := toolscache.NewReflectorWithOptions(source, nil, f, toolscache.ReflectorOptions{
		Name: string(f.kind), TypeDescription: string(f.kind), Logger: &log, Backoff: backoff(maxRewatchDelay),
	})
	pause := backoff(maxRelistDelay).DelayWithReset(clock.RealClock{}, time.Minute)
	_ = pause.Until(klog.NewContext(ctx, log), true, true, func(ctx context.Context) (bool, error) {
		err := reflector.ListAndWatchWithContext(ctx)
		if errors.Is(err, ErrNotServed) { // Its CRD may come later.
			if f.cache.Count(f.kind) > 0 {
				f.replace(nil)
			}
			f.setFollowing(true)
		} else if ctx.Err() == nil {
			f.lose(err)
		}
		if apierrors.IsForbidden(err) && isOptional(f.kind) {
			select {
			case <-ctx.Done():
			case <-time.After(forbiddenPause):
			}
		}
		return false, nil
	})
}

func (f *follower) setFollowing(following bool) {
	f.cache.change(func(s *State) *State { return s.withListed(f.kind, following) })
}

// lose marks the kind as not followed. err is nil if the Reflector has dealt with the cause.
func (f *follower) lose(err error) {
	f.setFollowing(false)
	if err != nil {
		f.cache.log.Error(err, "the cache is not following a kind", "kind", f.kind)
	}
}

// list is for an API server that cannot stream lists.
func (f *follower) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	ctx, cancel := context.WithTimeout(ctx, maxListTime)
	defer cancel()
	var list metav1.List
	var err error
	list.ResourceVersion, err = f.cache.client.List(ctx, All(f.kind), options.ResourceVersion, func(o *flux.Object) {
		list.Items = append(list.Items, runtime.RawExtension{Object: item{f.cache.admit(o)}})
	})
	f.streaming = false
	return &list, err
}

func (f *follower) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	f.streaming = options.SendInitialEvents != nil
	marked := make(chan struct{})
	slow := time.AfterFunc(maxRenewalDelay, func() { f.lose(nil); close(marked) })
	events, err := f.cache.client.Watch(ctx, All(f.kind), options, func(raw []byte) (runtime.Object, error) {
		o, err := decode(f.kind, raw)
		if err != nil {
			return nil, err
		}
		return item{f.cache.admit(o)}, nil
	})
	if !slow.Stop() {
		<-marked
	}
	if utilnet.IsConnectionRefused(err) || apierrors.IsTooManyRequests(err) {
		f.lose(err) // The Reflector retries these without returning.
	}
	if err != nil {
		return nil, fmt.Errorf("watching: %w", err)
	}
	if !f.streaming {
		f.setFollowing(true)
	}
	return events, nil
}

func (f *follower) replace(objects []*flux.Object) {
	f.cache.change(func(s *State) *State { return s.withList(f.kind, objects) })
	f.cache.room.release(func(ref graph.Ref) bool { return ref.Kind == f.kind && f.cache.Get(ref) == nil })
}

// Replace implements toolscache.ReflectorStore.
func (f *follower) Replace(items []any, _ string) error {
	objects := make([]*flux.Object, len(items))
	for i, listed := range items {
		objects[i] = listed.(item).Object
	}
	f.replace(objects)
	if f.streaming {
		f.setFollowing(true)
	}
	return nil
}

// Add implements toolscache.ReflectorStore.
func (f *follower) Add(added any) error { return f.Update(added) }

// Update implements toolscache.ReflectorStore.
func (f *follower) Update(updated any) error {
	o := updated.(item).Object
	f.cache.change(func(s *State) *State { return s.with(o.Ref, o) })
	return nil
}

// Delete implements toolscache.ReflectorStore.
func (f *follower) Delete(deleted any) error {
	o := deleted.(item).Object
	f.cache.deleted.Add(o.UID, nil, deletedFor)
	f.cache.change(func(s *State) *State { return s.with(o.Ref, nil) })
	f.cache.room.release(func(ref graph.Ref) bool { return ref == o.Ref })
	return nil
}

// Resync implements toolscache.ReflectorStore.
func (*follower) Resync() error { return nil }
