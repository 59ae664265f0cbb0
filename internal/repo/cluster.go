package repo

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/policy"
)

// Cluster is the objects that share one graph, from manifests or from a live cluster.
type Cluster struct {
	// Path is the entry point, or "." for several plain arguments. The cluster
	// behind a kubeConfig is ENTRY@namespace/secret, with #key if that names one.
	Path string
	// StablePath is Path from the top of the repository, so the same from any working
	// directory. StableName gives that form of the name of a file. A live cluster has neither.
	StablePath string
	StableName func(file string) string
	// RenamedTo, for a cluster of an earlier commit, is the StablePath that its entry point has moved to.
	RenamedTo string

	// Inventory has the objects of every kind. Graph, Policies and NamespaceLabels are decoded from it.
	Inventory       *inventory.Cluster
	Graph           *graph.Graph
	Policies        []*policy.Policy
	NamespaceLabels map[string]map[string]string
	// GivenPolicies has the policies that an earlier commit had beside the manifests.
	GivenPolicies []*policy.Policy
	// Installations has what came of each release's chart, if charts are rendered.
	Installations map[graph.ID]*chart.Installation
	// Problems are the parts that could not be read, built or decoded.
	Problems []policy.Finding
	// HasFlux is true when any manifest is a Flux object.
	HasFlux bool
	// Skipped counts the files that hold no Kubernetes object.
	Skipped int

	// Stored is true when Graph is a live cluster's, with no manifests on top.
	Stored bool
	// OnlyNamespace is set if no other namespace of a live cluster could be read.
	OnlyNamespace string

	// Discovered says why an entry point was chosen, if no argument named it.
	Discovered string
	// NoEntryPoint is set if none was found, and the cluster is put together from
	// whatever holds Flux objects.
	NoEntryPoint bool
	// Unchecked, of the first cluster, lists the folders that look like clusters
	// but are neither an entry point nor reached by one.
	Unchecked []string
	// Visited is shared by an entry point and the clusters behind its kubeConfigs.
	Visited Visited

	// Home is the cluster whose Senders apply this one through a kubeConfig, and Remotes is the reverse.
	Home    *Cluster
	Senders []Sender
	Remotes []*Cluster

	// strays is set for an entry point that leads to all that Flux applies.
	strays *straySearch
}

// Sender is a Kustomization with what it applies and waits for in another cluster.
type Sender struct {
	graph.ID
	Applies, HealthChecks []graph.Ref
}

// Complete reports whether all of the manifests could be read.
func (c *Cluster) Complete() bool { return len(c.Problems) == 0 }

// IsEmpty reports whether no file went into the cluster.
func (c *Cluster) IsEmpty() bool {
	return len(c.Problems)+c.Skipped == 0 && !slices.ContainsFunc(c.Inventory.All(), func(o *inventory.Object) bool { return o.JSON != nil })
}

// WholeSpec returns the JSON of a manifest in Graph, with a release's values.
func (c *Cluster) WholeSpec(ref graph.Ref) []byte { return c.Inventory.Get(ref).Whole() }

// Manifest returns the object that a finding names, or nil. A finding names a custom resource without its API group.
func (c *Cluster) Manifest(ref graph.Ref) *inventory.Object {
	namesakes := c.Inventory.Namesakes(ref)
	if o := c.Inventory.Get(ref); o != nil || len(namesakes) == 0 || namesakes[0].Unmanaged {
		return o
	}
	return namesakes[0]
}
