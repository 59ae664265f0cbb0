package live

import (
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
)

// ResourceSet is a stored ResourceSet of the Flux Operator.
type ResourceSet struct {
	*graph.ResourceSet
	State
	Labels map[string]string
}

func decodeResourceSet(raw []byte) (*ResourceSet, error) {
	var stored struct {
		metav1.ObjectMeta `json:"metadata"`
		Status            struct {
			meta.ReconcileRequestStatus `json:",inline"`
			Conditions                  []metav1.Condition `json:"conditions"`
		} `json:"status"`
	}
	o, err := decodeBoth(graph.KindResourceSet, raw, &stored)
	if err != nil {
		return nil, err
	}
	state := stateOf(stored.ObjectMeta, 0, stored.Status.Conditions, stored.Status.ReconcileRequestStatus)
	state.Observed = state.Condition(meta.ReadyCondition).Status != "" // Only its conditions have a generation.
	return &ResourceSet{o.Node.(*graph.ResourceSet), state, stored.Labels}, nil
}
