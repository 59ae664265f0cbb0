package render

import (
	"strings"

	"github.com/go-openapi/jsonpointer"
	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
)

// Object is a Kubernetes object as it would be applied.
type Object struct {
	// JSON is lean, as a manifest.Document's is. A variable that could not be
	// resolved is still in it, as ${NAME}; so is an encrypted value, as ${SOPS}.
	JSON []byte
	// Namespace has the default filled in, which JSON has not.
	APIVersion, Kind, Namespace, Name string
	// AppliedBy lists the Kustomizations that apply the object. Behind a
	// kubeConfig they are objects of another Cluster.
	AppliedBy []graph.ID

	locate     func(field string) manifest.Position
	withValues func() []byte
}

// WithValues returns JSON whose spec is complete, a HelmRelease's values
// included. It may read the file again.
func (o Object) WithValues() []byte {
	if o.withValues == nil {
		return o.JSON
	}
	return o.withValues()
}

// Locate returns where the field at an RFC 6901 pointer was written: in a base,
// a patch, a component or a Kustomization's spec.patches. For an absent field it
// returns the nearest ancestor. It may read files again.
func (o Object) Locate(field string) manifest.Position {
	if o.locate == nil {
		return manifest.Position{}
	}
	return o.locate(field)
}

func (o Object) id() graph.ID { return graph.ID{Namespace: o.Namespace, Name: o.Name} }

type objectKey struct{ kind, namespace, name string }

func keyOf(o Object) objectKey { return objectKey{o.Kind, o.Namespace, o.Name} }

// refOf returns the zero Ref for an object that is no part of the graph.
func refOf(o Object) graph.Ref {
	switch kind := graph.Kind(o.Kind); kind {
	case graph.KindRelease, graph.KindKustomization, graph.KindOCIRepository, graph.KindHelmChart:
		if strings.Contains(o.APIVersion, ".toolkit.fluxcd.io/") {
			return graph.Ref{Kind: kind, ID: o.id()}
		}
	}
	return graph.Ref{}
}

// problem returns a Problem at a field of the object.
func (o Object) problem(field string, incomplete bool, message, fix string) Problem {
	return Problem{o.Locate(field), incomplete, refOf(o), message, fix}
}

// valueAt returns the value at an RFC 6901 pointer.
func valueAt(object []byte, field string) gjson.Result {
	var path []string
	for token := range strings.SplitSeq(field[1:], "/") {
		path = append(path, gjson.Escape(jsonpointer.Unescape(token)))
	}
	return gjson.GetBytes(object, strings.Join(path, "."))
}
