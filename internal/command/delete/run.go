package delete

import (
	"context"
	"fmt"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

const pollInterval = 500 * time.Millisecond

// Runner carries out a Plan.
type Runner struct {
	Releases dynamic.NamespaceableResourceInterface
	// Waiting hears of a release that is not gone at once, and again when its reason changes.
	Waiting func(id graph.ID, reason string)
	// Gone hears of each release that is gone.
	Gone func(id graph.ID)
}

// leaving is a release whose deletion has been accepted.
type leaving struct {
	graph.ID
	uid    types.UID
	reason string
}

// Run stops at the first release that it cannot delete, or when ctx ends.
func (r Runner) Run(ctx context.Context, plan Plan) error {
	for _, step := range plan {
		var pending []*leaving
		for _, id := range step {
			uid, err := r.delete(ctx, id)
			if err != nil {
				return fmt.Errorf("deleting %s: %w", id, err)
			}
			pending = append(pending, &leaving{ID: id, uid: uid})
		}
		for _, release := range pending {
			if err := r.await(ctx, release); err != nil {
				return err
			}
			r.Gone(release.ID)
		}
	}
	return nil
}

// delete returns the UID of what it deleted, which is empty if it was gone already.
func (r Runner) delete(ctx context.Context, id graph.ID) (types.UID, error) {
	releases := r.Releases.Namespace(id.Namespace)
	release, err := releases.Get(ctx, id.Name, metav1.GetOptions{})
	if err == nil {
		err = releases.Delete(ctx, id.Name, *metav1.NewPreconditionDeleteOptions(string(release.GetUID())))
	}
	if apierrors.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	return release.GetUID(), nil
}

// await outlasts an API server that is briefly away, since an uninstall can take minutes.
func (r Runner) await(ctx context.Context, l *leaving) error {
	for {
		release, err := r.Releases.Namespace(l.Namespace).Get(ctx, l.Name, metav1.GetOptions{})
		reason := l.reason
		switch {
		case apierrors.IsNotFound(err):
			return nil
		case apierrors.IsForbidden(err), apierrors.IsUnauthorized(err):
			return fmt.Errorf("waiting for %s: %w", l.ID, err)
		case err == nil && release.GetUID() != l.uid:
			// Going on would pull the dependencies from under the new one.
			return fmt.Errorf("%s was deleted and has been created again: remove it from its source, or suspend what applies it", l.ID)
		case err == nil:
			reason = obstacle(release)
		case ctx.Err() == nil:
			reason = err.Error()
		}
		if reason != l.reason {
			l.reason = reason
			r.Waiting(l.ID, reason)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%s is still there: %s", l.ID, l.reason)
		case <-time.After(pollInterval):
		}
	}
}

// obstacle says why a release that is being deleted is still there.
func obstacle(release *unstructured.Unstructured) string {
	raw, _ := release.MarshalJSON() // It came from JSON.
	if _, whole, err := flux.DecodeRelease(raw); err == nil {
		if ready := apimeta.FindStatusCondition(whole.Status.Conditions, meta.ReadyCondition); ready != nil && ready.Reason == helmv2.UninstallFailedReason {
			return ready.Message
		}
	}
	return "held by " + strings.Join(release.GetFinalizers(), ", ")
}
