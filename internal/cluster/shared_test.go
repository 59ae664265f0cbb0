//go:build !unit

package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/fair"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func (n namespace) missing(prefix string, count int) (refs []graph.Ref) {
	for i := range count {
		refs = append(refs, n.ref(fmt.Sprint(prefix, i)))
	}
	return refs
}

func (s *sharedReads) isPending(ref graph.Ref) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pending[ref] != nil
}

func awaitTrue(t *testing.T, what string, check func() bool) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if !check() {
			return errors.New("still waiting until " + what)
		}
		return nil
	})
}

func TestAReadDoesNotWaitInAnotherTenantsQueue(t *testing.T) {
	n, w := newNamespace(t), &wire{}
	n.create("db")
	c := follow(t, w)
	var hanging atomic.Int32
	w.answerWith(func(r *http.Request) int {
		if strings.Contains(r.URL.Path, "/hangs-") {
			hanging.Add(1)
			<-r.Context().Done()
		}
		return 0
	})
	noisy, stop := context.WithCancel(fair.WithTenant(t.Context(), "noisy"))
	var readers sync.WaitGroup
	for i := range 4 {
		readers.Go(func() { _ = c.View().Read(noisy, n.missing(fmt.Sprint("hangs-", i, "-"), manyReads)) })
	}
	awaitTrue(t, "the noisy tenant has used up its share", func() bool { return hanging.Load() >= tenantGets })
	shared := make(chan error, 1)
	go func() { shared <- c.View().Read(noisy, []graph.Ref{n.ref("db")}) }()
	awaitTrue(t, "its read of db is queued", func() bool { return c.reads.isPending(n.ref("db")) })

	view := c.View()
	testenv.Must(t, view.Read(fair.WithTenant(t.Context(), "quiet"), []graph.Ref{n.ref("db")}))
	if o, read := view.Get(n.ref("db")), view.isLive(n.ref("db")); o == nil || !read {
		t.Errorf("got %v and %t for a release that was read", o, read)
	}
	testenv.Must(t, <-shared)
	if got := hanging.Load(); got != tenantGets {
		t.Errorf("the noisy tenant has sent %d reads, want %d", got, tenantGets)
	}
	stop()
	readers.Wait()
	if len(c.reads.pending) > 0 {
		t.Errorf("%d reads outlive their callers", len(c.reads.pending))
	}
}

func TestAViewCountsNoReadFromBeforeIt(t *testing.T) {
	n, w := newNamespace(t), &wire{}
	c := follow(t, w)
	var gets atomic.Int32
	w.answerWith(func(r *http.Request) int {
		if verbOf(r) == "get" && gets.Add(1) == 1 {
			<-r.Context().Done()
		}
		return 0
	})
	db := []graph.Ref{n.ref("db")}
	early, stop := context.WithCancelCause(t.Context())
	ended := make(chan error, 1)
	go func() { ended <- c.View().Read(early, db) }()
	awaitTrue(t, "the first read is sent", func() bool { return gets.Load() == 1 })

	view := c.View()
	n.create("db")
	testenv.Must(t, view.Read(t.Context(), db))
	if view.Get(db[0]) == nil || gets.Load() != 2 {
		t.Errorf("got %v after %d reads, want the release after 2", view.Get(db[0]), gets.Load())
	}
	stop(io.EOF)
	if err := <-ended; !errors.Is(err, io.EOF) {
		t.Errorf("the first read ended with %v", err)
	}
}

func TestATenantOverItsShareOfListsReadsOneByOne(t *testing.T) {
	n, w := newNamespace(t), &wire{}
	c := follow(t, w)
	read := func(tenant string) {
		t.Helper()
		view, refs := c.View(), n.missing("absent-", 100)
		testenv.Must(t, view.Read(fair.WithTenant(t.Context(), tenant), refs))
		if unread := view.Unread(refs); len(unread) > 0 {
			t.Fatalf("%v were not read", unread)
		}
	}
	w.take()
	read("noisy")
	wantRequests(t, w, "list")

	c.reads.mu.Lock()
	_, charged := c.reads.repaid["noisy"]
	c.reads.charge("noisy", time.Minute)
	c.reads.mu.Unlock()
	if !charged {
		t.Error("the list was not counted against its tenant")
	}
	read("noisy")
	wantRequests(t, w, slices.Repeat([]string{"get"}, 100)...)
	read("quiet")
	wantRequests(t, w, "list")
}
