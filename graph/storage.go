package graph

import "slices"

// Storage says which Helm release a HelmRelease manages. Two with the same
// Storage replace each other's workloads.
type Storage struct {
	// ID is the storage namespace and the name of the Helm release.
	ID
	// Cluster names the kubeConfig of another cluster, as "Secret namespace/name". It is empty for this one.
	Cluster string
}

// kindStorage is the kind of a Storage among a release's Targets. No object has it.
const kindStorage Kind = "Helm storage"

func (s Storage) ref() Ref {
	return Ref{kindStorage, ID{Namespace: s.Namespace, Name: s.Name + "\n" + s.Cluster}}
}

// Storage returns the Helm release that r manages.
func (r *Release) Storage() Storage {
	if r.StoredAs != nil {
		return *r.StoredAs
	}
	return Storage{ID: r.ID}
}

// Managers returns the releases that manage a Helm release, sorted. It looks at no others.
func (g *Graph) Managers(s Storage) []*Release {
	// Most releases are stored under their own ID, and so need no entry in the index.
	found := g.Users(s.ref())
	if r := g.Release(s.ID); r != nil && r.StoredAs == nil && s.Cluster == "" {
		i, _ := slices.BinarySearchFunc(found, r, byID)
		found = slices.Insert(found, i, r)
	}
	return found
}
