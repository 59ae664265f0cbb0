package flux

import (
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
)

// The kinds that helmlatch knows, beside those of package graph.
const (
	KindGitRepository     graph.Kind = "GitRepository"
	KindHelmRepository               = graph.KindHelmRepository
	KindBucket            graph.Kind = "Bucket"
	KindExternalArtifact  graph.Kind = "ExternalArtifact"
	KindArtifactGenerator graph.Kind = "ArtifactGenerator"
	KindResourceSet                  = graph.KindResourceSet
	KindFluxInstance      graph.Kind = "FluxInstance"
	KindPolicy            graph.Kind = "HelmReleasePolicy"
	KindNamespace         graph.Kind = "Namespace"
	KindConfigMap         graph.Kind = "ConfigMap"
	KindSecret            graph.Kind = "Secret"
	KindDeployment        graph.Kind = "Deployment"
	KindStatefulSet       graph.Kind = "StatefulSet"
	KindDaemonSet         graph.Kind = "DaemonSet"
)

// The API groups of Flux and of its operator.
const (
	HelmGroup      = "helm.toolkit.fluxcd.io"
	KustomizeGroup = "kustomize.toolkit.fluxcd.io"
	SourceGroup    = "source.toolkit.fluxcd.io"
	OperatorGroup  = "fluxcd.controlplane.io"
)

// API says where an API server serves a kind.
type API struct {
	Group, Resource string
	// Versions lists those that can be read, the newest first. Callers must not change it.
	Versions []string
	// Decoded is true for a kind that Decode reads.
	Decoded bool
}

var apis = map[graph.Kind]API{
	graph.KindRelease:       {HelmGroup, "helmreleases", []string{"v2", "v2beta2", "v2beta1"}, true},
	graph.KindKustomization: {KustomizeGroup, "kustomizations", []string{"v1", "v1beta2"}, true},
	graph.KindOCIRepository: {SourceGroup, "ocirepositories", []string{"v1", "v1beta2"}, true},
	graph.KindHelmChart:     {SourceGroup, "helmcharts", []string{"v1", "v1beta2"}, true},
	KindGitRepository:       {SourceGroup, "gitrepositories", []string{"v1", "v1beta2"}, false},
	KindHelmRepository:      {SourceGroup, "helmrepositories", []string{"v1", "v1beta2"}, true},
	KindBucket:              {SourceGroup, "buckets", []string{"v1", "v1beta2"}, false},
	KindExternalArtifact:    {SourceGroup, "externalartifacts", []string{"v1"}, false},
	KindArtifactGenerator:   {"source.extensions.fluxcd.io", "artifactgenerators", []string{"v1beta1"}, false},
	KindResourceSet:         {OperatorGroup, "resourcesets", []string{"v1"}, true},
	KindFluxInstance:        {OperatorGroup, "fluxinstances", []string{"v1"}, false},
	KindPolicy:              {"helmlatch.io", "helmreleasepolicies", []string{"v1"}, true},
	KindNamespace:           {"", "namespaces", []string{"v1"}, true},
	KindConfigMap:           {"", "configmaps", []string{"v1"}, false},
	KindSecret:              {"", "secrets", []string{"v1"}, false},
	graph.KindVolumeClaim:   {"", "persistentvolumeclaims", []string{"v1"}, false},
	KindDeployment:          {"apps", "deployments", []string{"v1"}, false},
	KindStatefulSet:         {"apps", "statefulsets", []string{"v1"}, false},
	KindDaemonSet:           {"apps", "daemonsets", []string{"v1"}, false},
}

// APIOf returns the API of a kind. That of an unknown kind has no Versions.
func APIOf(kind graph.Kind) API { return apis[kind] }

// APIVersion returns the newest apiVersion of a known kind.
func APIVersion(kind graph.Kind) string {
	return strings.TrimPrefix(apis[kind].Group+"/"+apis[kind].Versions[0], "/")
}

// KindOf returns the kind of an object of this type, in any version, or "" if it is not a known one.
func KindOf(apiVersion, kind string) graph.Kind {
	group, _, hasGroup := strings.Cut(apiVersion, "/")
	if !hasGroup {
		group = ""
	}
	if api, known := apis[graph.Kind(kind)]; known && api.Group == group {
		return graph.Kind(kind)
	}
	return ""
}

// KindsIn returns the known kinds of an API group, sorted.
func KindsIn(group string) (kinds []string) {
	for kind, api := range apis {
		if api.Group == group {
			kinds = append(kinds, string(kind))
		}
	}
	slices.Sort(kinds)
	return kinds
}

// Reads reports whether Decode reads objects of this type, in any version.
func Reads(apiVersion, kind string) bool { return apis[KindOf(apiVersion, kind)].Decoded }

// AppliedBy returns the Kustomization, HelmRelease or ResourceSet that an object's labels name as having applied it.
func AppliedBy(kind graph.Kind, labels map[string]string) (owner graph.Ref, ok bool) {
	prefix := apis[kind].Group
	if kind == KindResourceSet {
		prefix = "resourceset." + prefix
	}
	owner = graph.Ref{Kind: kind, ID: graph.ID{Namespace: labels[prefix+"/namespace"], Name: labels[prefix+"/name"]}}
	return owner, owner.Namespace != "" && owner.Name != ""
}
