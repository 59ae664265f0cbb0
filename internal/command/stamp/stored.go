package stamp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/util/retry"

	"github.com/helmlatch/helmlatch/graph"
)

var errUndone = errors.New("the mutating webhook would undo the change: remove helmlatch first, or use the version that the cluster runs")

// Store applies an Action to the releases of a cluster.
type Store struct {
	Releases dynamic.NamespaceableResourceInterface
	Action   Action
	// DryRun asks the API server for its verdict, and stores nothing.
	DryRun bool
}

// Outcome is what became of one release.
type Outcome struct {
	Changed  bool
	Warnings []string
}

// Update changes a stored release, starting from its JSON as listed. It never
// overwrites another client's write: it reads the release again and starts over.
func (s Store) Update(ctx context.Context, id graph.ID, listed []byte) (outcome Outcome, err error) {
	result, err := s.Action.patch(listed, listed)
	if err != nil || len(result.Operations) == 0 {
		return Outcome{Warnings: result.Warnings}, err
	}
	err = retry.RetryOnConflict(patience(), func() (err error) {
		outcome, err = s.attempt(ctx, id)
		return err
	})
	if apierrors.IsNotFound(err) {
		return Outcome{}, nil
	}
	// This needs no right to read the CRD.
	if !s.Action.NoReadyExpr && err != nil && strings.Contains(err.Error(), `unknown field "spec.dependsOn[`) {
		s.Action.NoReadyExpr = true
		return s.Update(ctx, id, listed)
	}
	return outcome, err
}

// patience is generous, since helm-controller answers each change with several status writes.
func patience() wait.Backoff {
	return wait.Backoff{Steps: 30, Duration: 10 * time.Millisecond, Factor: 1.15, Jitter: 1}
}

func (s Store) attempt(ctx context.Context, id graph.ID) (Outcome, error) {
	releases := s.Releases.Namespace(id.Namespace)
	before, err := releases.Get(ctx, id.Name, metav1.GetOptions{})
	if err != nil || before.GetDeletionTimestamp() != nil {
		return Outcome{}, err
	}
	patch, outcome, err := s.patchFor(before)
	if err != nil || !outcome.Changed {
		return outcome, err
	}
	// Strict, so that a CRD without readyExpr refuses a gate rather than keep it as a plain dependency.
	options := metav1.PatchOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict, DryRun: []string{metav1.DryRunAll}}
	tried, err := releases.Patch(ctx, id.Name, types.MergePatchType, patch, options)
	if err != nil {
		return outcome, err
	}
	if _, again, err := s.patchFor(tried); err != nil {
		return outcome, err
	} else if again.Changed {
		return outcome, errUndone
	}
	if s.DryRun {
		return outcome, nil
	}
	if err := ctx.Err(); err != nil {
		return outcome, err
	}

	// The two writes belong together, so an interrupt does not come between them.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
	defer cancel()
	options.DryRun = nil
	if _, err := releases.Patch(ctx, id.Name, types.MergePatchType, patch, options); err != nil {
		return outcome, err
	}
	err = retry.RetryOnConflict(patience(), func() error { return disown(ctx, releases, before) })
	if err != nil && !apierrors.IsNotFound(err) {
		// Not wrapped: were this taken for a conflict, the next attempt would find nothing to do and succeed.
		return outcome, fmt.Errorf("it was changed, but the field manager %s still owns what changed: %s", fieldManager, err.Error())
	}
	return outcome, nil
}

// patchFor returns a merge patch that applies only to this resourceVersion.
func (s Store) patchFor(release *unstructured.Unstructured) ([]byte, Outcome, error) {
	stored, err := release.MarshalJSON()
	if err != nil {
		return nil, Outcome{}, err
	}
	result, err := s.Action.patch(stored, stored)
	outcome := Outcome{Changed: len(result.Operations) > 0, Warnings: result.Warnings}
	if err != nil || !outcome.Changed {
		return nil, outcome, err
	}
	changed, err := result.Apply(stored)
	if err != nil {
		return nil, outcome, err
	}
	// The patch then sets the resourceVersion, which the API server takes as a precondition.
	unversioned, err := jsonpatch.MergePatch(stored, []byte(`{"metadata":{"resourceVersion":null}}`))
	if err != nil {
		return nil, outcome, err
	}
	patch, err := jsonpatch.CreateMergePatch(unversioned, changed)
	return patch, outcome, err
}

// disown is a write of its own because the API server gives a changed field to
// the writer, whatever managedFields the same request states.
func disown(ctx context.Context, releases dynamic.ResourceInterface, before *unstructured.Unstructured) error {
	now, err := releases.Get(ctx, before.GetName(), metav1.GetOptions{})
	if err != nil || !slices.ContainsFunc(now.GetManagedFields(), isOurs) {
		return err
	}
	entries, err := handBack(before.GetManagedFields(), now.GetManagedFields())
	if err != nil {
		return err
	}
	if len(entries) == 0 {
		entries = []metav1.ManagedFieldsEntry{{}} // An empty list would mean no change.
	}
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{
		"metadata": {ResourceVersion: now.GetResourceVersion(), ManagedFields: entries},
	})
	if err != nil {
		return err
	}
	_, err = releases.Patch(ctx, now.GetName(), types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	return err
}
