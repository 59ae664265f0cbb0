package stamp

import (
	"cmp"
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
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux/stamp"
	"github.com/helmlatch/helmlatch/internal/lib/interrupt"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

var errUndone = errors.New("the mutating webhook would undo the change: remove helmlatch first, or use the version that the cluster runs")

// InCluster applies the action to the stored releases of a namespace, or of all if that is empty.
// It goes on past a release that it cannot change, so that one refusal does not hide the rest.
func (a Action) InCluster(ctx context.Context, config *rest.Config, namespace string, console *termtext.Console) error {
	config.WarningHandler = console
	reader, readerErr := cluster.NewClient(config)
	writer, err := dynamic.NewForConfig(config)
	if err = cmp.Or(readerErr, err); err != nil {
		return err
	}
	// The list is read whole first: the API server would end it while the writes go on.
	var listed [][]byte
	_, err = reader.Read(ctx, cluster.In(graph.KindRelease, namespace), metav1.ListOptions{}, func(stored []byte) error {
		listed = append(listed, slices.Clone(stored))
		return nil
	})
	if err != nil {
		return fmt.Errorf("listing HelmReleases: %w", err)
	}
	releases := writer.Resource(reader.Resource(graph.KindRelease))
	var changed, failed int
	interrupt.TakeOver() // A release takes two writes, which belong together.
	for _, stored := range listed {
		id := cluster.IDOf(stored)
		result, err := a.update(ctx, releases.Namespace(id.Namespace), id.Name, stored)
		console.Warn(result.Warnings...)
		if err != nil {
			failed++
			console.Notef("error: %s: %v", id, err)
		} else if len(result.Operations) > 0 {
			changed++
			console.Printf("%s %s", a.verb(), id)
		}
		if ctx.Err() != nil {
			return fmt.Errorf("%w: %s %d releases, and left the others", interrupt.Err, a.verb(), changed)
		}
	}
	where := "all namespaces"
	if namespace != "" {
		where = "namespace " + namespace
	}
	console.Notef("%s %d of %d releases in %s", a.verb(), changed, len(listed), where)
	if failed > 0 {
		return fmt.Errorf("%d could not be changed", failed)
	}
	return nil
}

// update changes a stored release, starting from its JSON as listed. It never
// overwrites another client's write: it reads the release again and starts over.
func (a Action) update(ctx context.Context, releases dynamic.ResourceInterface, name string, listed []byte) (stamp.Result, error) {
	result, err := a.patch(listed, listed)
	if err != nil || len(result.Operations) == 0 {
		return result, err
	}
	err = retry.RetryOnConflict(patience, func() (err error) {
		result, err = a.attempt(ctx, releases, name)
		return err
	})
	if apierrors.IsNotFound(err) {
		return stamp.Result{}, nil
	}
	// This needs no right to read the CRD.
	if !a.NoReadyExpr && err != nil && strings.Contains(err.Error(), `unknown field "spec.dependsOn[`) {
		a.NoReadyExpr = true
		return a.update(ctx, releases, name, listed)
	}
	return result, err
}

// patience is generous, since helm-controller answers each change with several status writes.
var patience = wait.Backoff{Steps: 30, Duration: 10 * time.Millisecond, Factor: 1.15, Jitter: 1}

func (a Action) attempt(ctx context.Context, releases dynamic.ResourceInterface, name string) (stamp.Result, error) {
	before, err := releases.Get(ctx, name, metav1.GetOptions{})
	if err != nil || before.GetDeletionTimestamp() != nil {
		return stamp.Result{}, err
	}
	patch, result, err := a.patchFor(before)
	if err != nil || patch == nil {
		return result, err
	}
	// Strict, so that a CRD without readyExpr refuses a gate rather than keep it as a plain dependency.
	options := metav1.PatchOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict, DryRun: []string{metav1.DryRunAll}}
	tried, err := releases.Patch(ctx, name, types.MergePatchType, patch, options)
	if err != nil {
		return result, err
	}
	if again, _, err := a.patchFor(tried); err != nil {
		return result, err
	} else if again != nil {
		return result, errUndone
	}
	if a.DryRun {
		return result, nil
	}
	if err := ctx.Err(); err != nil {
		return result, err
	}

	// The two writes belong together, so an interrupt does not come between them.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Minute)
	defer cancel()
	options.DryRun = nil
	if _, err := releases.Patch(ctx, name, types.MergePatchType, patch, options); err != nil {
		return result, err
	}
	err = retry.RetryOnConflict(patience, func() error { return disown(ctx, releases, before) })
	if err != nil && !apierrors.IsNotFound(err) {
		// Not wrapped: were this taken for a conflict, the next attempt would find nothing to do and succeed.
		return result, fmt.Errorf("it was changed, but the field manager %s still owns what changed: %s", fieldManager, err.Error())
	}
	return result, nil
}

// patchFor returns a merge patch that applies only to this resourceVersion, or nil if nothing must change.
func (a Action) patchFor(release *unstructured.Unstructured) ([]byte, stamp.Result, error) {
	stored, _ := release.MarshalJSON() // It came from JSON.
	result, err := a.patch(stored, stored)
	if err != nil || len(result.Operations) == 0 {
		return nil, result, err
	}
	changed, err := result.Apply(stored)
	if err != nil {
		return nil, result, err
	}
	// The patch then sets the resourceVersion, which the API server takes as a precondition.
	unversioned, err := jsonpatch.MergePatch(stored, []byte(`{"metadata":{"resourceVersion":null}}`))
	if err != nil {
		return nil, result, err
	}
	patch, err := jsonpatch.CreateMergePatch(unversioned, changed)
	return patch, result, err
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
