package graph

import "cmp"

// API is one version of a kind. An APIService's has no Kind, and one from an inventory has only its Group.
type API struct{ Group, Version, Kind string }

// GroupVersion returns what an object has as its apiVersion.
func (a API) GroupVersion() string {
	if a.Group == "" {
		return a.Version
	}
	return a.Group + "/" + a.Version
}

// Compare orders APIs by group, kind and version.
func (a API) Compare(b API) int {
	return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Version, b.Version))
}

// APIs is what the objects of a release, Kustomization or ResourceSet have to do with the APIs
// that are not Kubernetes' own. It comes from manifests and rendered charts, or from a stored object's inventory.
type APIs struct {
	// Provides has each version that one of its CRDs or APIServices serves.
	Provides []ProvidedAPI
	// Uses has each API of a release once, and each object of the others. It includes those that it provides.
	Uses []UsedAPI
	// Cluster tells apart the clusters behind the kubeConfigs of releases. It is empty for the graph's own.
	Cluster string
	// Live is true if they come from an inventory.
	Live bool
	// Kinds lists, as "Kind.group", what an inventory has objects of. Cut is true if it lacks some.
	Kinds []string
	Cut   bool
	// Partial is true of a chart that was rendered without some of its values, so that its objects may differ.
	Partial bool
}

// ProvidedAPI is an API that a CRD or an APIService serves.
type ProvidedAPI struct {
	API
	// InstallOnly is true of a CRD in a chart's crds/ that upgrades do not replace.
	InstallOnly bool
	// Templated is true of one in a chart's templates, which Helm applies only once it knows the APIs of all the others.
	Templated bool
}

// UsedAPI is an API with an object that is written in it.
type UsedAPI struct {
	API
	Object Ref
	// Guarded is true if the chart leaves out every object of the kind while .Capabilities lacks the API.
	Guarded bool
	// BesideCRD is true if the object and its CRD are in one Helm manifest, which Helm cannot install.
	BesideCRD bool
	// Preinstalled is true if the cluster has the API's group before Flux applies anything.
	Preinstalled bool
	// RemovedIn is set for an API of Kubernetes itself: the minor version that removed it. The cluster has
	// that or a newer one, or with MayBeOlder is assumed to.
	RemovedIn  uint8
	MayBeOlder bool
}
