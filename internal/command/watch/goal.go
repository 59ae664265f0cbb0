package watch

import (
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmlatch/helmlatch/graph"
	driftcmd "github.com/helmlatch/helmlatch/internal/command/drift"
)

// Goal is what a watch waits for.
type Goal struct {
	Targets []Target
	// Selection adds the releases that match it, including those that appear during the watch.
	Selection *Selection
	// Revision is a commit, from ParseRevision, that Flux must have applied first.
	Revision string
	// Inspector, if set, looks for the effects of post-renderers.
	Inspector *driftcmd.Inspector
}

// Selection chooses releases by their labels, in a namespace or with "" in all.
type Selection struct {
	Namespace string
	Labels    labels.Selector
}

// Target is a release to wait for.
type Target struct {
	graph.ID
	// Version, if it is known, is what the release must run.
	Version graph.Declared

	// fromManifest marks a release that need not exist yet.
	fromManifest bool
	// config and digest are the release's fingerprint and its source's pinned digest in the manifests.
	config, digest string
	// valuesFrom and ranges are those of the manifest. A name that ends in "*" has a hash that only Flux can work out.
	valuesFrom []helmv2.ValuesReference
	ranges     []string
	// notes say what of the manifest cannot be compared.
	notes []string

	// deleted marks a release that the manifests no longer have. owners applied it, and ownerDeleted says that they go too.
	deleted, ownerDeleted bool
	owners                []graph.Ref
}

// ParseName parses "NAME" or "NAMESPACE/NAME".
func ParseName(text, namespace string) (graph.ID, error) {
	id := graph.ID{Namespace: namespace, Name: text}
	if before, after, ok := strings.Cut(text, "/"); ok {
		id = graph.ID{Namespace: before, Name: after}
	}
	if len(validation.IsDNS1123Label(id.Namespace))+len(validation.IsDNS1123Subdomain(id.Name)) > 0 {
		return id, fmt.Errorf("%q is not the name of a release: want NAME or NAMESPACE/NAME, in lowercase", id.String())
	}
	return id, nil
}

// ParseTarget parses a name that may end in "@VERSION" or "@RANGE".
func ParseTarget(text, namespace string) (Target, error) {
	name, version, versioned := strings.Cut(text, "@")
	id, err := ParseName(name, namespace)
	t := Target{ID: id}
	if err != nil || !versioned {
		return t, err
	}
	if t.Version = graph.DeclareRange(version); version == "" || !t.Version.Known() {
		return t, fmt.Errorf("%q: want a version or a range after the @", text)
	}
	return t, nil
}

// missedBy says how the release in the cluster still differs from the target, and is empty once
// Flux has been asked for the target.
func (t Target) missedBy(r *release, c chart) string {
	asks := c.declared
	if !asks.Known() && c.version != "" {
		asks = graph.DeclareTag(c.version)
	}
	if t.Version.Known() && asks.Known() {
		differs := t.Version.Set().Intersect(asks.Set()).Empty()
		if t.fromManifest && c.declared.Known() {
			differs = !t.Version.Set().SubsetOf(asks.Set()) || !asks.Set().SubsetOf(t.Version.Set())
		}
		if differs {
			return fmt.Sprintf("still asks for %s, not %s", asks, t.Version)
		}
	}
	// A floating range may yet reach the target, so a failure on another version does not count.
	if attempt := r.Status.LastAttemptedRevision; t.Version.Known() && r.stalled().Status != "" && spentRetries(r.stalled()) &&
		attempt != "" && !admits(t.Version.Set(), attempt) {
		return fmt.Sprintf("last tried %s, not yet %s", plainVersion(attempt), t.Version)
	}
	if t.digest != "" && (c.source != nil || !r.HasChartRef()) && c.digest != t.digest {
		return "is not yet pinned to " + ShortDigest(t.digest)
	}
	if t.config != "" && (t.config != r.config || !slices.EqualFunc(t.valuesFrom, r.Spec.ValuesFrom, sameReference)) {
		return "does not yet have the values and post-renderers of its manifest"
	}
	if t.ranges != nil && !slices.Equal(t.ranges, rangesOf(r.node)) {
		return "does not yet have the version ranges of its manifest"
	}
	return ""
}

func sameReference(written, stored helmv2.ValuesReference) bool {
	if prefix, generated := strings.CutSuffix(written.Name, "*"); generated && strings.HasPrefix(stored.Name, prefix) {
		written.Name = stored.Name
	}
	return written == stored
}
