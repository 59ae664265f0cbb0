// Package apis tells Kubernetes' own APIs from those that CRDs add.
package apis

import (
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/helmlatch/helmlatch/graph"
)

// Of returns the API of an object.
func Of(apiVersion, kind string) graph.API {
	if group, version, found := strings.Cut(apiVersion, "/"); found {
		return graph.API{Group: group, Version: version, Kind: kind}
	}
	return graph.API{Version: apiVersion, Kind: kind}
}

var (
	crd        = graph.API{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}
	apiService = graph.API{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}
)

// IsCRD reports whether the objects of an API are CRDs.
func IsCRD(api graph.API) bool { return api == crd }

// Defines reports whether the objects of an API add others.
func Defines(api graph.API) bool { return api == crd || api == apiService }

// Served returns what a CRD or an APIService, given as JSON, serves.
func Served(api graph.API, object []byte) (served []graph.API) {
	spec := gjson.GetBytes(object, "spec")
	group := spec.Get("group").Str
	if api == apiService {
		return []graph.API{{Group: group, Version: spec.Get("version").Str}}
	}
	kind := spec.Get("names.kind").Str
	for _, version := range spec.Get("versions").Array() {
		if version.Get("served").Bool() {
			served = append(served, graph.API{Group: group, Version: version.Get("name").Str, Kind: kind})
		}
	}
	return served
}

// IsBuiltin reports whether a group is Kubernetes' own.
func IsBuiltin(group string) bool {
	return group == crd.Group || group == apiService.Group || scheme.Scheme.IsGroupRegistered(group)
}

// IsKnown reports whether Kubernetes has, or has had, a kind in a version.
func IsKnown(api graph.API) bool {
	return Defines(api) || scheme.Scheme.Recognizes(schema.GroupVersionKind(api))
}

// Builtin returns what Kubernetes 1.minor serves unless it is told otherwise.
func Builtin(minor int) []graph.API {
	// A beta API that is newer is off by default.
	const lastDefaultBeta = 23
	served := []graph.API{crd, apiService}
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		object := reflect.New(goType).Interface()
		_, isResource := object.(metav1.Object)
		lifecycle, dated := object.(interface{ APILifecycleIntroduced() (int, int) })
		if !isResource || !dated || strings.Contains(kind.Version, "alpha") {
			continue
		}
		_, since := lifecycle.APILifecycleIntroduced()
		if since > minor || strings.Contains(kind.Version, "beta") && since > lastDefaultBeta {
			continue
		}
		if until := RemovedIn(graph.API(kind)); until == 0 || until > minor {
			served = append(served, graph.API(kind))
		}
	}
	return served
}

// Flux returns the APIs that every cluster with a HelmRelease has.
func Flux() []graph.API {
	served := []graph.API{Of("helm.toolkit.fluxcd.io/v2", "HelmRelease"), Of("kustomize.toolkit.fluxcd.io/v1", "Kustomization")}
	for _, kind := range []string{"Bucket", "ExternalArtifact", "GitRepository", "HelmChart", "HelmRepository", "OCIRepository"} {
		served = append(served, Of("source.toolkit.fluxcd.io/v1", kind))
	}
	return served
}

// Set is what .Capabilities.APIVersions answers from.
type Set struct {
	// Names has each group/version and group/version/Kind, sorted.
	Names []string
	// Groups are served in every version and kind, but for those that Names has.
	Groups []string
	// Any makes that true of all groups.
	Any bool
}

// With returns the set and further APIs.
func (s Set) With(more ...graph.API) Set {
	s.Names = slices.Clone(s.Names)
	for _, api := range more {
		if s.Names = append(s.Names, api.GroupVersion()); api.Kind != "" {
			s.Names = append(s.Names, api.GroupVersion()+"/"+api.Kind)
		}
	}
	slices.Sort(s.Names)
	s.Names = slices.Compact(s.Names)
	return s
}

// Has reports whether a group/version or group/version/Kind is served.
func (s Set) Has(name string) bool {
	if _, found := slices.BinarySearch(s.Names, name); found {
		return true
	}
	group, _, _ := strings.Cut(name, "/")
	return s.Lacks(group) && (s.Any || slices.Contains(s.Groups, group))
}

// Lacks reports whether a group is one that a CRD could add, and Names has no version of it.
func (s Set) Lacks(group string) bool {
	next, _ := slices.BinarySearch(s.Names, group+"/")
	return strings.Contains(group, ".") && !IsBuiltin(group) && (next == len(s.Names) || !strings.HasPrefix(s.Names[next], group+"/"))
}
