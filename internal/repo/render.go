// Package repo turns command-line arguments into clusters of objects, as
// kustomize-controller would apply them. Unless it is given a renderer of
// charts, it writes nothing, runs nothing and uses no network.
package repo

import (
	"io"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/policy"
)

// Options holds what the manifests cannot say.
type Options struct {
	// Root is the folder under which Kustomizations' paths resolve. It is found if empty.
	Root string
	// Namespace is for objects that have none. It is "default" if empty.
	Namespace string
	// Sources maps Kind/namespace/name of a source to a folder with its files.
	Sources map[string]string
	// Vars are the variables that the manifests leave undefined or encrypted.
	Vars map[string]string
	// StrictSubstitution says whether a variable with no value fails a build. If
	// nil, the repository's Flux version and feature gates tell.
	StrictSubstitution *bool
	// Apart makes each argument a cluster of its own, entry point or not.
	Apart bool
	// Excluded takes a file or folder, named as in reports, out of the search for
	// clusters and out of plain folders. What a Kustomization applies is built all the same.
	Excluded func(name string) bool

	// Cache shares work with the other Loads that are given it. If nil, only the clusters of this one share.
	Cache *build.Cache
	// Charts, if set, renders each release's chart, which may fetch it. ChartProgress is to charts what Progress is to Kustomizations.
	Charts        *chart.Renderer
	ChartProgress func(done, total int)

	// Edited has the content to read in place of some files, by their absolute paths with no links.
	Edited map[string][]byte

	// Secrets, if set, is given the values of Secrets that have gone into names and other fields that a command may print.
	Secrets *secret.Set

	Stdin io.Reader
	// Progress is told, one call at a time, how many of the Kustomizations found so far are built.
	Progress func(done, total int)

	// Export is a folder with another commit of the checkout at Checkout. With
	// both set, whatever lies in Checkout is read from Export, and is still named
	// as if it were in Checkout. So the same arguments and options give the same
	// file names and cluster paths. An argument that the commit lacks is empty.
	// Locate reads from Export, so remove it afterwards.
	Checkout, Export string
}

// Cluster is a set of objects that share one graph.
type Cluster struct {
	// Path is the entry point, or "." for several plain arguments. The cluster
	// behind a kubeConfig is ENTRY@namespace/secret.
	Path string
	// Discovered says why an entry point was chosen, if no argument named it.
	Discovered string
	// NoEntryPoint is set if none was found, and the cluster is put together from
	// whatever holds Flux objects.
	NoEntryPoint bool
	// Bootstrap is what is there before Flux applies anything.
	Bootstrap Bootstrap
	// Whole is true for an entry point, which leads to all that Flux applies to the cluster.
	Whole bool
	// Appliers says what applies the objects of every kind, and Implied what else the cluster has.
	Appliers []Applier
	Implied  []graph.Ref
	// Strays looks for objects with some names in the files that the entry point leaves out.
	Strays func(names map[string]bool) []Stray
	// Objects has each Flux object, policy and Namespace once.
	Objects  []Object
	Problems []policy.Finding
	// Skipped counts the files that hold no Kubernetes object.
	Skipped int
	// Unchecked, of the first cluster, lists the folders that look like clusters
	// but are neither an entry point nor reached by one.
	Unchecked []string
	// Reach is shared by an entry point and the clusters behind its kubeConfigs.
	Reach Reach

	// These are empty unless charts are rendered. APIs has those of what each Kustomization and
	// ResourceSet applies, and under the zero Ref those of other manifests. APIUsers has the objects of their Uses.
	Installations map[graph.ID]*Installation
	APIs          map[graph.Ref]*graph.APIs
	APIUsers      []Object

	// Home is the Path of the cluster whose kubeConfig leads here, if one does,
	// and Senders are the Kustomizations there that use it.
	Home    string
	Senders []Sender

	// StablePath is Path from the top of the repository, so the same from any
	// working directory. StableName gives that form of the name of a file.
	StablePath string
	StableName func(file string) string
}

// Sender is a Kustomization with what it applies and waits for in another cluster.
type Sender struct {
	graph.ID
	Applies, HealthChecks []graph.Ref
}
