// Package live reads Flux's objects as a cluster stores them, with all of their status. It answers
// what one object can tell; package rollout relates them to each other.
package live

import (
	"cmp"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/go-json-experiment/json"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// Object is a *Release, a *Kustomization, a *ResourceSet, a *Generator or a *Source.
type Object interface{ Ref() graph.Ref }

// Decode reads the JSON of a stored object.
func Decode(kind graph.Kind, raw []byte) (Object, error) {
	switch kind {
	case graph.KindRelease:
		return DecodeRelease(raw)
	case graph.KindKustomization:
		return decodeKustomization(raw)
	case graph.KindResourceSet:
		return decodeResourceSet(raw)
	case flux.KindArtifactGenerator:
		g := &Generator{}
		return g, json.Unmarshal(raw, &g.whole)
	}
	return decodeSource(kind, raw)
}

// decodeBoth reads an object into whole, with its status, and as the rules see it.
func decodeBoth(kind graph.Kind, raw []byte, whole any) (*flux.Object, error) {
	if err := json.Unmarshal(raw, whole); err != nil {
		return nil, err
	}
	return flux.DecodeKind(kind, raw, "")
}

// State is how far a controller has got with an object.
type State struct {
	// Observed is true when the status is of the current generation.
	Observed bool
	// Requested is true while a run that "flux reconcile" asked for has not finished.
	Requested bool

	generation int64
	conditions []metav1.Condition
}

func stateOf(o metav1.ObjectMeta, observed int64, conditions []metav1.Condition, handled meta.ReconcileRequestStatus) State {
	at, requested := meta.ReconcileAnnotationValue(o.Annotations)
	return State{observed == o.Generation, requested && at != handled.LastHandledReconcileAt, o.Generation, conditions}
}

// Condition returns the condition of a type, or an empty one. One that was set for an earlier
// generation says nothing about this one, and counts as absent.
func (s State) Condition(conditionType string) metav1.Condition {
	c := apimeta.FindStatusCondition(s.conditions, conditionType)
	if c == nil || c.ObservedGeneration != 0 && c.ObservedGeneration != s.generation {
		return metav1.Condition{}
	}
	return *c
}

// Ready is what Flux checks of a dependency that has no readyExpr.
func (s State) Ready() bool {
	return s.Observed && apimeta.IsStatusConditionTrue(s.conditions, meta.ReadyCondition)
}

// Failure returns the message of a condition that is false, or "".
func (s State) Failure(conditionType string) string {
	if c := s.Condition(conditionType); c.Status == metav1.ConditionFalse {
		return c.Message
	}
	return ""
}

// refTo returns a reference as an object in the namespace home writes it.
func refTo(kind, namespace, name, home string) graph.Ref {
	return graph.Ref{Kind: graph.Kind(kind), ID: graph.ID{Namespace: cmp.Or(namespace, home), Name: name}}
}
