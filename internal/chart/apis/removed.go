package apis

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/helmlatch/helmlatch/graph"
)

// forgotten has the removed APIs that client-go's scheme lacks.
var forgotten = map[graph.API]int{
	Of("extensions/v1beta1", "PodSecurityPolicy"):                  16,
	Of("apiextensions.k8s.io/v1beta1", "CustomResourceDefinition"): 22,
	Of("apiregistration.k8s.io/v1beta1", "APIService"):             22,
	Of("policy/v1beta1", "PodSecurityPolicy"):                      25,
	Of("autoscaling/v2beta1", "HorizontalPodAutoscaler"):           25,
	Of("autoscaling/v2beta2", "HorizontalPodAutoscaler"):           26,
}

// RemovedIn returns the first minor version of Kubernetes that lacks one of its own beta APIs, or 0.
func RemovedIn(api graph.API) int {
	if !strings.Contains(api.Version, "beta") {
		return 0
	}
	object, _ := scheme.Scheme.New(schema.GroupVersionKind(api)) // An unknown kind has no lifecycle.
	if ending, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, minor := ending.APILifecycleRemoved()
		return minor
	}
	return forgotten[api]
}

// MayLack reports whether a cluster may be without an API: one that is not Kubernetes' own, or that it removes.
func MayLack(api graph.API) bool { return !IsBuiltin(api.Group) || RemovedIn(api) > 0 }

// Preinstalled reports whether a cluster has a group from the start: it is Flux's own, or one of provided.
func Preinstalled(group string, provided []string) bool {
	return strings.HasSuffix(group, ".fluxcd.io") || group == "fluxcd.controlplane.io" || slices.Contains(provided, group)
}
