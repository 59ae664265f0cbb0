package delete

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/live"
	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
)

const pollInterval = 500 * time.Millisecond

// ErrTimedOut means that a release was still there at the timeout.
var ErrTimedOut = errors.New("timed out")

func (c *Command) execute(ctx context.Context, plan Plan) error {
	interrupt.TakeOver()
	limited, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	for _, step := range plan {
		switch err := c.deleteTogether(limited, step); {
		case err == nil:
		case ctx.Err() != nil:
			return fmt.Errorf("interrupted: %w", err)
		case limited.Err() != nil:
			return fmt.Errorf("%w after %s: %w", ErrTimedOut, c.Timeout, err)
		default:
			return err
		}
	}
	return nil
}

// deleteTogether stops at the first release that it cannot delete, or when ctx ends.
func (c *Command) deleteTogether(ctx context.Context, step []graph.ID) error {
	deleted := map[graph.ID]types.UID{}
	for _, id := range step {
		release, err := c.releases.Namespace(id.Namespace).Get(ctx, id.Name, metav1.GetOptions{})
		if err == nil {
			deleted[id] = release.GetUID()
			err = c.releases.Namespace(id.Namespace).Delete(ctx, id.Name, *metav1.NewPreconditionDeleteOptions(string(deleted[id])))
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("deleting %s: %w", id, err)
		}
	}
	for _, id := range step {
		if err := c.await(ctx, id, deleted[id]); err != nil {
			return err
		}
		c.Printf("deleted %s", id)
	}
	return nil
}

// await outlasts an API server that is briefly away, since an uninstall can take minutes.
func (c *Command) await(ctx context.Context, id graph.ID, deleted types.UID) error {
	var reason, said string
	for {
		switch release, err := c.releases.Namespace(id.Namespace).Get(ctx, id.Name, metav1.GetOptions{}); {
		case apierrors.IsNotFound(err):
			return nil
		case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
			return fmt.Errorf("waiting for %s: %w", id, err)
		case err == nil && release.GetUID() != deleted:
			// Going on would pull the dependencies from under the new one.
			return fmt.Errorf("%s was deleted and has been created again: remove it from its source, or suspend what applies it", id)
		case err == nil:
			reason = obstacle(release)
		case ctx.Err() == nil:
			reason = err.Error()
		}
		if reason != said {
			said = reason
			c.Notef("waiting for %s: %s", id, reason)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%s is still there: %s", id, reason)
		case <-time.After(pollInterval):
		}
	}
}

// obstacle says why a release that is being deleted is still there.
func obstacle(release *unstructured.Unstructured) string {
	raw, _ := release.MarshalJSON() // It came from JSON.
	if r, err := live.DecodeRelease(raw); err == nil && r.UninstallFailure() != "" {
		return r.UninstallFailure()
	}
	return "held by " + strings.Join(release.GetFinalizers(), ", ")
}
