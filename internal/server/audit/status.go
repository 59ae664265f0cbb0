package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/policy"
)

// writeStatuses writes the status of each policy, where that has changed.
func (a *Auditor) writeStatuses(ctx context.Context, state *cluster.State, findings []policy.Finding) error {
	var errs []error
	for _, o := range state.StoredPolicies {
		status, err := json.Marshal(statusOf(o, state, findings))
		if stored := storedStatus(o); err == nil && (len(stored) == 0 || !jsonpatch.Equal(status, stored)) {
			err = a.writeStatus(ctx, o.Object, status)
		}
		// Either means that the cache is about to change, which brings the next audit.
		if err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) {
			errs = append(errs, fmt.Errorf("writing the status of the policy %s: %w", o.Ref.Name, err))
		}
	}
	return errors.Join(errs...)
}

// writeStatus is a JSON patch, since a merge patch would mix two versions of lastValidSpec.
func (a *Auditor) writeStatus(ctx context.Context, o *flux.Object, status []byte) error {
	patch := fmt.Appendf(nil, `[{"op":"replace","path":"/metadata/resourceVersion","value":%q},{"op":"add","path":"/status","value":%s}]`,
		o.ResourceVersion, status)
	resource := a.Client.Resource(flux.KindPolicy)
	return a.Clientset.CoreV1().RESTClient().Patch(types.JSONPatchType).
		AbsPath("apis", resource.Group, resource.Version).Resource(resource.Resource).Name(o.Ref.Name).SubResource("status").
		Body(patch).Do(ctx).Error()
}

func storedStatus(o cluster.StoredPolicy) []byte { return []byte(field.At(o.Policy, "/status").Raw) }

func statusOf(o cluster.StoredPolicy, state *cluster.State, findings []policy.Finding) policy.Status {
	var stored policy.Status
	field.Fill(storedStatus(o), &stored) // It has only the time of the last transition to give.
	status := policy.Status{ObservedGeneration: o.Generation, Conditions: stored.Conditions}
	meta.SetStatusCondition(&status.Conditions, readiness(o))
	if o.InForce == nil {
		return status
	}

	status.LastValidSpec = &runtime.RawExtension{Raw: []byte(o.Spec)}
	if len(status.LastValidSpec.Raw) == 0 {
		status.LastValidSpec.Raw = []byte("{}")
	}
	matched := map[graph.Ref]bool{}
	for ref, other := range state.Objects() {
		if r := other.Release(); r != nil && o.InForce.Matches(&r.Node, state.NamespaceLabels) {
			matched[ref] = true
		}
	}
	status.Releases = len(matched)
	for _, f := range findings {
		for ref, count := range f.Counts() {
			switch {
			case !matched[ref]:
			case f.Severity == policy.Error:
				status.Errors += count
			default:
				status.Warnings += count
			}
		}
	}
	return status
}

func readiness(o cluster.StoredPolicy) metav1.Condition {
	condition := metav1.Condition{
		Type: "Ready", ObservedGeneration: o.Generation,
		Status: metav1.ConditionTrue, Reason: "InForce", Message: "the policy is in force",
	}
	if err := o.Err; err != nil {
		consequence := "its last valid version stays in force"
		if o.InForce == nil {
			consequence = "it has no valid version, and none of it is in force"
		}
		condition.Status, condition.Reason = metav1.ConditionFalse, "InvalidSpec"
		condition.Message = termtext.Line(err.Error(), maxMessageLength) + "; " + consequence
	} else if dead := o.InForce.DeadParts(); len(dead) > 0 {
		condition.Reason = "DeadPart"
		condition.Message += ", but " + termtext.Line(strings.Join(lists.Map(dead, policy.DeadPart.String), "; "), maxMessageLength)
	}
	return condition
}
