// Package render turns command-line arguments into clusters of objects, as
// kustomize-controller would apply them. It writes nothing, runs nothing and
// uses no network.
package render

import (
	"io"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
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
	Vars  map[string]string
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
	// Objects has each Flux object, policy and Namespace once.
	Objects  []Object
	Problems []Problem
	// Skipped counts the files that hold no Kubernetes object.
	Skipped int
	// Unchecked, of the first cluster, lists the folders that look like clusters
	// but are neither an entry point nor reached by one.
	Unchecked []string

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

// Problem is a part of the input that was not rendered.
type Problem struct {
	manifest.Position
	// Incomplete means that the part may be sound but cannot be rendered here.
	// Otherwise Flux would fail on it too.
	Incomplete bool
	// Object is the Kustomization or other object concerned, if there is one.
	Object       graph.Ref
	Message, Fix string
}
