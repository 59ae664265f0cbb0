package testenv

import (
	"context"
	"fmt"
	"testing"
	"time"
)

const (
	// patience bounds every wait. It is long, so that a busy machine fails no test.
	patience     = 3 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// New starts a cluster without helmlatch that lasts as long as the test.
// If the test fails, it logs the end of each replica's output.
func New(t testing.TB, flags ...string) *Cluster {
	t.Helper()
	c, err := Start(t.Context(), flags...)
	Must(t, err)
	t.Cleanup(func() {
		for _, in := range c.installs {
			for i, r := range in.Replicas {
				if log := r.Logs(); t.Failed() {
					t.Logf("replica %d:\n%s", i, log[max(0, len(log)-8192):])
				}
			}
		}
		if err := c.Stop(); err != nil {
			t.Errorf("stopping the cluster: %v", err)
		}
	})
	return c
}

// Setup starts a cluster as New does, and installs helmlatch.
func Setup(t testing.TB, o Options) (*Cluster, *Install) {
	t.Helper()
	c := New(t)
	in, err := c.Install(t.Context(), o)
	Must(t, err)
	return c, in
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Eventually ends the test if Poll gives up.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	Must(t, Poll(t.Context(), check))
}

// Poll calls check until it returns nil. When it gives up, it returns the last error.
func Poll(ctx context.Context, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		err := check()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		case <-time.After(pollInterval):
		}
	}
}
