package registration

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	// Anyone can wake a loop by asking for an unknown path, so this bounds the reads that strangers cause.
	stepsPerSecond, maxBurst    = 2, 6
	stepInterval, retryInterval = 10 * time.Minute, 2 * time.Second
)

// Loop repeats a step that brings stored objects up to date. Make it with a capacity of 1.
type Loop chan struct{}

// Wake asks for a step that begins after this call.
func (l Loop) Wake() {
	select {
	case l <- struct{}{}:
	default:
	}
}

// Run takes a step at once, when woken, soon after a failure, and every stepInterval, until ctx ends.
func (l Loop) Run(ctx context.Context, failure string, step func(context.Context) error) {
	for limiter := rate.NewLimiter(stepsPerSecond, maxBurst); limiter.Wait(ctx) == nil; {
		pause := stepInterval
		if err := step(ctx); err != nil {
			pause = retryInterval
			if !apierrors.IsConflict(err) && ctx.Err() == nil { // A conflict means that another replica was first.
				logr.FromContextOrDiscard(ctx).Error(err, failure)
			}
		}
		select {
		case <-ctx.Done():
		case <-l:
		case <-time.After(pause):
		}
	}
}
