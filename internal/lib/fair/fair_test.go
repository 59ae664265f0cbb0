package fair

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// served queues requests such as "a1" (tenant a, weight 1) behind one that uses
// the whole queue. Each takes a second. It returns them in the order served.
func served(t *testing.T, total, perTenant int, requests string) []string {
	q := New(total, perTenant)
	var releases []func()
	for i := range total {
		release, _ := q.Acquire(WithTenant(t.Context(), strings.Repeat("x", i+1)), 1)
		releases = append(releases, release)
	}
	order := make(chan string, 100)
	for _, name := range strings.Fields(requests) {
		go func() {
			release, _ := q.Acquire(WithTenant(t.Context(), name[:1]), int(name[1]-'0'))
			order <- name
			time.Sleep(time.Second)
			release()
		}()
		synctest.Wait()
	}
	for _, release := range releases {
		release()
		synctest.Wait()
	}
	time.Sleep(time.Hour)
	synctest.Wait()
	if len(q.tenants) > 0 || q.used != 0 {
		t.Errorf("an idle queue has %d tenants and uses %d", len(q.tenants), q.used)
	}
	close(order)
	var names []string
	for name := range order {
		names = append(names, name)
	}
	return names
}

func TestOrder(t *testing.T) {
	for name, c := range map[string]struct {
		total, perTenant int
		requests, watch  string
		latest           int
	}{
		"a backlog does not delay another tenant": {1, 1, "a1 a1 a1 a1 a1 a1 b1", "b1", 2},
		"nor do several":                             {1, 1, "a1 a1 a1 b1 b1 b1 c1 c1 c1 d1", "d1", 4},
		"a light request goes before heavy ones":     {8, 8, "a8 b8 c8 d1", "d1", 1},
		"light requests do not starve a heavy one":   {2, 2, "b2 a1 a1 a1 a1 a1 a1 a1 a1", "b2", 3},
		"a weight above the share takes all of that": {4, 2, "a9", "a9", 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				order := served(t, c.total, c.perTenant, c.requests)
				if len(order) != len(strings.Fields(c.requests)) || slices.Index(order, c.watch) >= c.latest {
					t.Errorf("served %q, want all, and %s among the first %d", order, c.watch, c.latest)
				}
			})
		})
	}
}

func TestATenantWaitsAtItsShareWhileOthersGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(3, 2)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		release, _ := q.Acquire(WithTenant(ctx, "a"), 2)
		refused := make(chan error)
		go func() { refused <- q.Do(WithTenant(ctx, "a"), func() { t.Error("a went beyond its share") }) }()
		synctest.Wait()
		ran := false
		if err := q.Do(WithTenant(ctx, "b"), func() { ran = true }); err != nil || !ran {
			t.Errorf("b did not run: %v", err)
		}
		if err := <-refused; !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a got %v", err)
		}
		release()
		if len(q.tenants) > 0 || q.used != 0 {
			t.Errorf("an idle queue has %d tenants and uses %d", len(q.tenants), q.used)
		}
	})
}
