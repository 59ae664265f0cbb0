package graph

// The kinds whose deletion destroys data.
const (
	KindVolumeClaim Kind = "PersistentVolumeClaim"
	KindCRD         Kind = "CustomResourceDefinition.apiextensions.k8s.io"
)

// Installed is the Helm release that a stored release's status records, which is what an uninstall removes.
type Installed struct {
	// Storage is its storage namespace and its name.
	Storage ID
	// Namespace is its target namespace. Chart is empty if the status does not name it.
	Namespace, Chart string
	// Holds lists the PersistentVolumeClaims and CRDs of its inventory.
	Holds []Ref
	// Templated is how many of Holds, from the first, are known not to come from the chart's crds/.
	Templated int
	// NoInventory is true if Flux has recorded none, as before Flux 2.8, and Cut if Holds lacks some.
	NoInventory, Cut bool
}

// Held is what the metadata of a stored PersistentVolumeClaim or CRD say.
type Held struct {
	// Gone is true if it is absent, or is being deleted.
	Gone bool
	// Keep is true if it has helm.sh/resource-policy, and KeepByHand if Helm did not write that.
	Keep, KeepByHand bool
	// Owner is the target namespace and the name of the Helm release that applied it last. A CRD from crds/ has none.
	Owner ID
	// Defines is the kind of a CRD's objects, or empty if that is not known.
	Defines string
}
