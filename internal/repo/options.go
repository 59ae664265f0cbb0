// Package repo turns command-line arguments into clusters of objects, as
// kustomize-controller would apply them. Unless it is given a renderer of
// charts, it writes nothing, runs nothing and uses no network.
package repo

import (
	"io"

	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/repo/build"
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
	// PrivateVars is true for those of them that must not be kept on disk.
	PrivateVars map[string]bool
	// StrictSubstitution says whether a variable with no value fails a build. If
	// nil, the repository's Flux version and feature gates tell.
	StrictSubstitution *bool
	// CRDs are those that a cluster has where its manifests apply none of the kind.
	CRDs []*inventory.Object
	// ProvidedAPIs are the API groups that a cluster serves before Flux applies anything.
	ProvidedAPIs []string
	// Apart makes each argument a cluster of its own, entry point or not.
	Apart bool
	// Excluded takes a file or folder, named as in reports, out of the search for
	// clusters and out of plain folders. What a Kustomization applies is built all the same.
	Excluded func(name string) bool

	// Cache shares work with the other Loads that are given it. If nil, only the clusters of this one share.
	Cache *build.Cache
	// Charts, if set, renders each release's chart, which may fetch it.
	Charts *chart.Renderer

	// Edited has the content to read in place of some files, by their absolute paths with no links.
	Edited map[string][]byte

	// Secrets, if set, is given the values of Secrets that have gone into names and other fields that a command may print.
	Secrets *secret.Set

	Stdin io.Reader
	// Progress is told, one call at a time, how many of the Kustomizations, or of the charts, found so far are rendered.
	Progress func(things string, done, total int)
	// Built is called when the last file is built, before the objects are decoded.
	Built func()

	// Export is a folder with another commit of the checkout at Checkout. With
	// both set, whatever lies in Checkout is read from Export, and is still named
	// as if it were in Checkout. So the same arguments and options give the same
	// file names and cluster paths. An argument that the commit lacks is empty.
	// Locate reads from Export, so remove it afterwards.
	Checkout, Export string
}
