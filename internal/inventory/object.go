package inventory

import (
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// ChartInput and the namespace/name of a release name its chart, in accept.
const ChartInput = "Chart/"

// Locator returns where the field at an RFC 6901 pointer was written.
type Locator func(field string) graph.Position

// Below returns the Locator of the value at pointer.
func (l Locator) Below(pointer string) Locator {
	return func(field string) graph.Position { return l(pointer + field) }
}

// Object is a Kubernetes object of any kind. A variable whose value is not known is
// still in it, as ${NAME}.
type Object struct {
	// In a Cluster, Namespace has the default filled in, which the JSON has not.
	APIVersion, Kind, Namespace, Name string
	// JSON is set only for the Flux objects, policies and Namespaces that are decoded, and leaves out a
	// release's values. Whole has the rest.
	JSON []byte
	// ReadWhole and Locator are what Whole and Locate call. They may be nil.
	ReadWhole func() []byte
	Locator   Locator

	// Owner is the Kustomization, ResourceSet or release that applies the object. It is
	// zero for what an argument holds itself.
	Owner graph.Ref
	// Step is the step of a ResourceSet that applies it, from 0.
	Step int
	// Hook lists the events of a Helm hook, and InCRDs is set for an object in a chart's crds/. Helm stores neither in the release's manifest.
	Hook   []string
	InCRDs bool
	// RemoteOwner is set if Owner is in another cluster, and reaches this one through a kubeConfig.
	RemoteOwner bool
	// Unmanaged is set if the cluster has the object, but not as any manifest says: the
	// bootstrap creates it, Flux is told to leave it alone, or only its name was read.
	Unmanaged bool

	// UnreadEdits is set for one with JSON that a patch or a component which was not read may change.
	UnreadEdits bool
	// Templated is set if it may hold a variable.
	Templated bool
	// Final is set if Flux applies any ${...} in it as it stands, and VariableFix says how to have that substituted.
	Final       bool
	VariableFix string
	// Secrets has the values of Secrets that may have gone into it.
	Secrets []string
	// Private is set if a Secret or --var may have gone into it. Nothing that is made from it is kept on disk.
	Private bool
	// UnknownValues says why the values of the chart that renders it may be others.
	UnknownValues string
}

// Unmanaged returns an object of a known kind, of which only the name is known.
func Unmanaged(ref graph.Ref) *Object {
	return &Object{APIVersion: flux.APIVersion(ref.Kind), Kind: string(ref.Kind), Namespace: ref.Namespace, Name: ref.Name, Unmanaged: true}
}

// ID returns the namespace and the name.
func (o *Object) ID() graph.ID { return graph.ID{Namespace: o.Namespace, Name: o.Name} }

// Ref tells the object from all others of its cluster, those of other API groups included.
func (o *Object) Ref() graph.Ref {
	return graph.Ref{Kind: flux.QualifiedKind(o.APIVersion, o.Kind), ID: o.ID()}
}

// Group returns the API group, which is empty for Kubernetes' core.
func (o *Object) Group() string { return o.APIVersion[:max(0, strings.Index(o.APIVersion, "/"))] }

// Is reports whether the object is of a kind that flux knows, and in that kind's API group.
func (o *Object) Is(kind graph.Kind) bool {
	return o.Kind == string(kind) && flux.KindOf(o.APIVersion, o.Kind) == kind
}

// Whole returns the complete JSON, without the commonMetadata of its Owner. It may read a file again.
func (o *Object) Whole() []byte {
	if o.ReadWhole == nil {
		return o.JSON
	}
	return o.ReadWhole()
}

// Locate returns where the field at an RFC 6901 pointer was written: in a base,
// a patch, a component or a Kustomization's spec.patches. For an absent field it
// returns the nearest ancestor. It may read files again.
func (o *Object) Locate(field string) graph.Position {
	if o.Locator == nil {
		return graph.Position{}
	}
	return o.Locator(field)
}
