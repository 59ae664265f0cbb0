// Package drift gathers the post-renderer states of a cluster's releases,
// compares them with manifests, and prints the result.
package drift

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/cluster"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/drift"
	"github.com/helmlatch/helmlatch/internal/flux/live"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/rollout/inspect"
)

// Report is the output of helmlatch drift.
type Report struct {
	Releases []Release `json:"releases"`
	// Unchecked says what could not be compared.
	Unchecked []string `json:"unchecked,omitempty"`

	manifests *repo.Cluster
	// unseen has the releases of the manifests that the cluster has not listed.
	unseen map[graph.ID]*graph.Release
}

// Release is the state of one release.
type Release struct {
	ID     string      `json:"id"`
	State  drift.State `json:"state"`
	Reason string      `json:"reason"`
	// Digest is that of the stored post-renderers, and ObservedDigest that of helm-controller's last attempt.
	Digest         string `json:"digest,omitempty"`
	ObservedDigest string `json:"observedDigest,omitempty"`
	// Diff leads from the cluster to the manifests.
	Diff string `json:"diff,omitempty"`
	// Effects lists what the post-renderers should have brought about, and have not.
	Effects []inspect.Effect `json:"effects,omitempty"`

	// stored is set if its Helm revision is to be inspected.
	stored *live.Release
}

// Failed reports whether a release is in a state that will not pass by itself.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.Releases, func(release Release) bool {
		return release.State != drift.InSync && release.State != drift.Pending
	})
}

// Run judges the releases of a namespace, or of all if that is empty. It compares them with manifests, unless those are nil.
func Run(ctx context.Context, config *rest.Config, namespace string, manifests *check.Input) (*Report, error) {
	r := &Report{Releases: []Release{}, unseen: map[graph.ID]*graph.Release{}}
	if manifests != nil {
		r.expect(manifests, namespace)
	}
	client, err := cluster.NewClient(config)
	if err != nil {
		return nil, err
	}
	if _, err := client.Read(ctx, cluster.In(graph.KindRelease, namespace), metav1.ListOptions{}, r.add); err != nil {
		return nil, fmt.Errorf("listing HelmReleases: %w", err)
	}
	// A release that only the manifests have differs if it has post-renderers.
	for id, source := range r.unseen {
		release := Release{ID: id.String()}
		if r.compare(&release, "", source) {
			release.Reason = "it is not in the cluster"
			r.Releases = append(r.Releases, release)
		}
	}
	slices.SortFunc(r.Releases, func(a, b Release) int { return strings.Compare(a.ID, b.ID) })
	inspector, err := inspect.New(ctx, config)
	if err != nil {
		return nil, err
	}
	// Only now: locating a field of the manifests can build them again, which must not come between two inspections.
	for i, release := range r.Releases {
		if err := r.inspect(&r.Releases[i], inspector); err != nil {
			return nil, fmt.Errorf("inspecting %s: %w", release.ID, err)
		}
	}
	slices.Sort(r.Unchecked)
	return r, nil
}

func (r *Report) expect(in *check.Input, namespace string) {
	r.manifests = in.Clusters[0]
	for _, other := range in.Clusters[1:] {
		r.skip("the releases of %s are in another cluster, and are not compared", other.Path)
	}
	for _, p := range in.Unaccepted(r.manifests) {
		r.skip("%s: %s", p.Position, p.Message)
	}
	for _, release := range r.manifests.Graph.Releases() {
		if namespace == "" || release.Namespace == namespace {
			r.unseen[release.ID] = release
		}
	}
}

func (r *Report) skip(format string, args ...any) {
	r.Unchecked = append(r.Unchecked, fmt.Sprintf(format, args...))
}

// add takes one stored release at a time, so that their values are not kept.
func (r *Report) add(stored []byte) error {
	object, err := flux.DecodeKind(graph.KindRelease, stored, "")
	if err != nil {
		return fmt.Errorf("reading a stored release: %w", err)
	}
	id := object.Ref.ID
	release := Release{ID: id.String(), Digest: object.PostRendering.Digest, ObservedDigest: object.Status.ObservedDigest}
	release.State, release.Reason = drift.Of(object)
	differs := r.unseen[id] != nil && r.compare(&release, renderersOf(stored), r.unseen[id])
	delete(r.unseen, id)
	if !differs && release.Digest != "" && attempted(release) {
		if whole, err := live.DecodeRelease(stored); err != nil {
			r.skip("%s is judged by its status alone: %v", id, err)
		} else {
			whole.Whole.Spec.Values, release.stored = nil, whole
		}
	}
	r.Releases = append(r.Releases, release)
	return nil
}

// attempted reports whether helm-controller has acted on the post-renderers, so that the manifest should show them.
func attempted(r Release) bool {
	return r.State != drift.Pending && (r.State != drift.Unstamped || r.Digest == r.ObservedDigest)
}

func (r *Report) inspect(release *Release, inspector *inspect.Inspector) error {
	if release.stored == nil {
		return nil
	}
	found, err := inspector.Inspect(release.stored)
	for _, text := range found.Unchecked {
		r.skip("%s: %s", release.ID, text)
	}
	// The status knows of a failure that the manifest may not show, as when a patch was taken out.
	if release.Effects = found.Effects; found.State != "" && release.State != drift.NotApplied {
		release.State, release.Reason = found.State, found.Reason
	}
	return err
}

// compare marks a release whose post-renderers are not those of its manifest, and reports whether it did.
func (r *Report) compare(release *Release, have renderers, source *graph.Release) bool {
	want := renderersOf(source.Manifest)
	if want == have {
		return false
	}
	position := r.manifests.Inventory.Get(source.Ref()).Locate("/spec/postRenderers")
	if want.mayBecome(have) {
		r.skip("%s: the post-renderers of %s match but for variables, whose values --var can give", position, release.ID)
		return false
	}
	release.Reason = fmt.Sprintf("the manifests have other post-renderers; those in the cluster are %s", release.State)
	if have == "" {
		release.Reason = "only the manifests have post-renderers"
	} else if want == "" {
		release.Reason = "only the cluster has post-renderers"
	}
	release.State = drift.DiffersFromSource
	// The library fails only if its buffer does.
	release.Diff, _ = difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: have.lines(), FromFile: "cluster", B: want.lines(), ToFile: position.String(), Context: 3})
	return true
}
