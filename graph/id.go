package graph

import (
	"cmp"
	"strings"
)

// ID names a namespaced object.
type ID struct {
	Namespace, Name string
}

// String returns "namespace/name", or the name alone when there is no namespace.
func (id ID) String() string {
	if id.Namespace == "" {
		return id.Name
	}
	return id.Namespace + "/" + id.Name
}

// Compare orders IDs by namespace, then by name.
func (id ID) Compare(other ID) int {
	if c := strings.Compare(id.Namespace, other.Namespace); c != 0 {
		return c
	}
	return strings.Compare(id.Name, other.Name)
}

// Kind is the Kubernetes kind of an object.
type Kind string

// The kinds that a Graph holds.
const (
	KindRelease        Kind = "HelmRelease"
	KindOCIRepository  Kind = "OCIRepository"
	KindHelmChart      Kind = "HelmChart"
	KindHelmRepository Kind = "HelmRepository"
	KindKustomization  Kind = "Kustomization"
	KindResourceSet    Kind = "ResourceSet"
)

// Ref names an object of any kind.
type Ref struct {
	Kind Kind
	ID
}

// String returns "Kind namespace/name".
func (r Ref) String() string {
	return string(r.Kind) + " " + r.ID.String()
}

// Compare orders Refs by ID, then by kind.
func (r Ref) Compare(other Ref) int {
	return cmp.Or(r.ID.Compare(other.ID), cmp.Compare(r.Kind, other.Kind))
}
