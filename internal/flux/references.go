package flux

import (
	"slices"
	"strings"
	"unique"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// keptReferences is how many references are kept of a stored release. Other kinds keep keptEdges.
const keptReferences = 64

// addReference leaves out one that lacks a part, which the API server refuses.
func addReference(list *[]graph.Edge, r reference, namespace string, reason graph.Reason, pointer string) {
	if r.Kind != "" && r.Name != "" {
		kind := graph.Kind(limits.Cut(string(r.Kind), limits.Name))
		*list = append(*list, graph.Edge{Ref: graph.Ref{Kind: kind, ID: r.id(namespace)}, Reason: reason, Field: pointer})
	}
}

// settingReference is an entry of valuesFrom or substituteFrom.
type settingReference struct {
	Kind graph.Kind `json:"kind"`
	Name string     `json:"name"`
	// Optional may be a variable in a file.
	Optional jsontext.Value `json:"optional"`
}

func addSettings(list *[]graph.Edge, entries []settingReference, namespace string, reason graph.Reason, pointer string) {
	for i, e := range entries {
		if isNull(e.Optional) || scalar(e.Optional) == "false" {
			addReference(list, reference{Kind: e.Kind, Name: e.Name}, namespace, reason, field.Join(pointer, i))
		}
	}
}

// typedReference is a health check, or an entry of a ResourceSet's dependsOn. Neither gets a default namespace.
type typedReference struct {
	reference
	APIVersion string `json:"apiVersion"`
}

// namespaced is true only of kinds that are known to be. Where the apiVersion is left out, the kind decides.
func (r typedReference) namespaced() bool {
	return Namespaced(r.APIVersion, string(r.Kind)) || r.APIVersion == "" && (apis[r.Kind].Group == "apps" || r.Kind == graph.KindRelease || r.Kind == graph.KindKustomization)
}

// Namespaced is true only of kinds that are known to be, with no cluster to ask.
func Namespaced(apiVersion, kind string) bool {
	switch group, _, _ := strings.Cut(apiVersion, "/"); group {
	case "apps", "batch", "autoscaling", OperatorGroup:
		return true
	case "v1", "rbac.authorization.k8s.io", "networking.k8s.io", "policy":
		return slices.Contains(namespacedOfMixedGroups, kind)
	default:
		return strings.HasSuffix(group, ".fluxcd.io")
	}
}

// NamespacedKinds returns the kinds of which a reference must give the namespace.
func NamespacedKinds() map[graph.Kind]bool {
	kinds := map[graph.Kind]bool{"Job": true, "CronJob": true}
	for _, kind := range namespacedOfMixedGroups {
		kinds[graph.Kind(kind)] = true
	}
	for kind := range apis {
		kinds[kind] = kind != KindPolicy && kind != KindNamespace
	}
	return kinds
}

var namespacedOfMixedGroups = []string{
	"ConfigMap", "Secret", "Service", "ServiceAccount", "PersistentVolumeClaim", "Pod", "ResourceQuota", "LimitRange", "Endpoints",
	"Role", "RoleBinding", "Ingress", "NetworkPolicy", "PodDisruptionBudget",
}

// QualifiedKind is what a graph calls a kind. Any other than Flux's and Kubernetes'
// namespaced ones has its group added, since Knative has a Service and Rancher a ResourceSet.
func QualifiedKind(apiVersion, kind string) graph.Kind {
	group, _, hasGroup := strings.Cut(apiVersion, "/")
	_, known := apis[graph.Kind(kind)]
	if known && apiVersion != "" && KindOf(apiVersion, kind) == "" || !known && hasGroup && !Namespaced(apiVersion, kind) {
		return graph.Kind(kind + "." + group)
	}
	return graph.Kind(kind)
}

// shrinkReferences shares the texts that thousands of objects have in common.
func shrinkReferences(list []graph.Edge, limit int, omitted *[]string) []graph.Edge {
	list = keep(list, limit, "references", omitted)
	for i := range list {
		r := &list[i]
		r.Kind, r.Namespace, r.Field = unique.Make(r.Kind).Value(), unique.Make(r.Namespace).Value(), unique.Make(r.Field).Value()
	}
	return list
}

// ParseID reads "namespace/name".
func ParseID(text string) graph.ID {
	namespace, name, _ := strings.Cut(text, "/")
	return graph.ID{Namespace: namespace, Name: name}
}
