package live

import (
	"slices"
	"strings"
	"time"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// Kustomization is a stored Flux Kustomization.
type Kustomization struct {
	*graph.Kustomization
	State
	Status *kustomizev1.KustomizationStatus

	Labels      map[string]string
	Terminating bool
	Entries     []Entry
	// From is its source.
	From     graph.Ref
	Interval time.Duration

	whole *kustomizev1.Kustomization
}

func decodeKustomization(raw []byte) (*Kustomization, error) {
	whole := &kustomizev1.Kustomization{}
	o, err := decodeBoth(graph.KindKustomization, raw, whole)
	if err != nil {
		return nil, err
	}
	whole.ManagedFields = nil
	status, from := &whole.Status, whole.Spec.SourceRef
	return &Kustomization{
		Kustomization: o.Node.(*graph.Kustomization), Status: status, whole: whole,
		State:  stateOf(whole.ObjectMeta, status.ObservedGeneration, status.Conditions, status.ReconcileRequestStatus),
		Labels: whole.Labels, Terminating: o.Terminating, Entries: entriesOf(whole, o.Ref, whole.Spec.DependsOn),
		From: refTo(from.Kind, from.Namespace, from.Name, whole.Namespace), Interval: whole.Spec.Interval.Duration,
	}, nil
}

func (k *Kustomization) stored() any { return k.whole }

// Checked returns the releases and Kustomizations that it must see Ready.
func (k *Kustomization) Checked() []graph.Ref {
	refs := k.Referenced(graph.HealthCheck)
	if k.Wait {
		refs = slices.Clone(k.Applies)
	}
	return slices.DeleteFunc(refs, func(r graph.Ref) bool {
		return r == k.Ref() || r.Kind != graph.KindRelease && r.Kind != graph.KindKustomization
	})
}

// Checking reports whether it has applied its objects, and is checking their health. Healthy stays
// Unknown after a check that was cancelled, but only during one do the two conditions agree.
func (k *Kustomization) Checking() bool {
	healthy := k.Condition(meta.HealthyCondition)
	return healthy.Status == metav1.ConditionUnknown && healthy.Message == k.Condition(meta.ReconcilingCondition).Message
}

// FailedAfterApplying reports whether its last run applied its objects, and failed in a later step.
func (k *Kustomization) FailedAfterApplying() bool {
	reason := k.Condition(meta.ReadyCondition).Reason
	return reason == meta.HealthCheckFailedReason || reason == meta.PruneFailedReason
}

// Stuck reports whether it stops short of applying its objects.
func (k *Kustomization) Stuck() bool {
	return k.Suspended || k.Failure(meta.ReadyCondition) != "" && !k.FailedAfterApplying()
}

// Refused reports whether a webhook has refused one of its objects, and has not asked for a retry.
// Flux has one reason for every failure to apply, so only the API server's words for a denial tell.
func (k *Kustomization) Refused() bool {
	_, denial, denied := strings.Cut(k.Failure(meta.ReadyCondition), " denied the request: ")
	return k.Stuck() && denied && !strings.Contains(denial, flux.TransientMark)
}

// FailedOn reports whether Flux names an object as the one that it could not apply.
func (k *Kustomization) FailedOn(object graph.Ref) bool {
	return strings.Contains(k.Failure(meta.ReadyCondition), string(object.Kind)+"/"+object.ID.String()+" ")
}

// ChangedSince reports whether it has applied other objects than before since another's last run.
func (k *Kustomization) ChangedSince(other *Kustomization) bool {
	lastRun := other.Condition(meta.ReadyCondition).LastTransitionTime
	if len(other.Status.History) > 0 {
		lastRun = other.Status.History[0].LastReconciled
	}
	// The history is written only after the health checks.
	return k.Checking() || len(k.Status.History) > 0 && !k.Status.History[0].FirstReconciled.Before(&lastRun)
}
