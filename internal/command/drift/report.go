// Package drift gathers the post-renderer states of a cluster's releases,
// compares them with manifests, and prints the result.
package drift

import (
	"context"
	"fmt"
	"slices"
	"strings"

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
}

// Failed reports whether a release is in a state that will not pass by itself.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.Releases, func(release Release) bool {
		return release.State != drift.InSync && release.State != drift.Pending
	})
}

// Builder makes a Report from one stored release at a time, so that their values are not kept.
type Builder struct {
	manifests *repo.Cluster
	// sources has the releases of the manifests that have not been seen in the cluster.
	sources map[graph.ID]*graph.Release
	report  Report
	// stored has the releases whose Helm revision is to be looked at.
	stored map[string]*live.Release
}

// NewBuilder returns a Builder with no manifests to compare.
func NewBuilder() *Builder {
	return &Builder{sources: map[graph.ID]*graph.Release{}, report: Report{Releases: []Release{}}, stored: map[string]*live.Release{}}
}

// Expect gives the manifests of the releases of a namespace, or of all if that is empty.
func (b *Builder) Expect(in *check.Input, namespace string) {
	b.manifests = in.Clusters[0]
	for _, other := range in.Clusters[1:] {
		b.skip("the releases of " + other.Path + " are in another cluster, and are not compared")
	}
	for _, p := range in.Unaccepted(b.manifests) {
		b.skip(fmt.Sprintf("%s: %s", p.Position, p.Message))
	}
	for _, r := range b.manifests.Graph.Releases() {
		if namespace == "" || r.Namespace == namespace {
			b.sources[r.ID] = r
		}
	}
}

func (b *Builder) skip(why string) { b.report.Unchecked = append(b.report.Unchecked, why) }

// Run judges the releases of a namespace, or of all if that is empty.
func (b *Builder) Run(ctx context.Context, config *rest.Config, namespace string) (*Report, error) {
	client, err := cluster.NewClient(config)
	if err != nil {
		return nil, err
	}
	if _, err := client.Read(ctx, cluster.In(graph.KindRelease, namespace), metav1.ListOptions{}, b.add); err != nil {
		return nil, fmt.Errorf("listing HelmReleases: %w", err)
	}
	inspector, err := inspect.New(ctx, config)
	if err != nil {
		return nil, err
	}
	return b.finish(inspector)
}

func (b *Builder) add(stored []byte) error {
	object, err := flux.DecodeKind(graph.KindRelease, stored, "")
	if err != nil {
		return fmt.Errorf("reading a stored release: %w", err)
	}
	id := object.Ref.ID
	release := Release{ID: id.String(), Digest: object.PostRendering.Digest, ObservedDigest: object.Status.ObservedDigest}
	release.State, release.Reason = drift.Of(object)
	if source, ok := b.sources[id]; ok {
		delete(b.sources, id)
		if err := b.compare(&release, renderersOf(stored), source); err != nil {
			return err
		}
	}
	b.report.Releases = append(b.report.Releases, release)
	if release.Digest == "" || release.State == drift.DiffersFromSource || !attempted(release) {
		return nil
	}
	if r, err := live.DecodeRelease(stored); err != nil {
		b.skip(fmt.Sprintf("%s is judged by its status alone: %v", id, err))
	} else {
		r.Whole.Spec.Values, b.stored[release.ID] = nil, r
	}
	return nil
}

// attempted reports whether helm-controller has acted on the post-renderers, so that the manifest should show them.
func attempted(r Release) bool {
	return r.State != drift.Pending && (r.State != drift.Unstamped || r.Digest == r.ObservedDigest)
}

// finish adds the releases that only the manifests have. Those differ if they have post-renderers.
func (b *Builder) finish(inspector *inspect.Inspector) (*Report, error) {
	for id, source := range b.sources {
		release := Release{ID: id.String()}
		if err := b.compare(&release, "", source); err != nil {
			return nil, err
		}
		if release.State == drift.DiffersFromSource {
			release.Reason = "it is not in the cluster"
			b.report.Releases = append(b.report.Releases, release)
		}
	}
	slices.SortFunc(b.report.Releases, func(a, b Release) int { return strings.Compare(a.ID, b.ID) })
	// Only now: locating a field of the manifests can build them again, which must not come between two inspections.
	if err := b.inspect(inspector); err != nil {
		return nil, err
	}
	slices.Sort(b.report.Unchecked)
	return &b.report, nil
}

func (b *Builder) inspect(inspector *inspect.Inspector) error {
	for i := range b.report.Releases {
		release := &b.report.Releases[i]
		stored := b.stored[release.ID]
		if stored == nil {
			continue
		}
		found, err := inspector.Inspect(stored)
		if err != nil {
			return fmt.Errorf("inspecting %s: %w", release.ID, err)
		}
		for _, text := range found.Unchecked {
			b.skip(release.ID + ": " + text)
		}
		// The status knows of a failure that the manifest may not show, as when a patch was taken out.
		if release.Effects = found.Effects; found.State != "" && release.State != drift.NotApplied {
			release.State, release.Reason = found.State, found.Reason
		}
	}
	return nil
}

func (b *Builder) compare(release *Release, have renderers, source *graph.Release) (err error) {
	want := renderersOf(source.Manifest)
	if want == have {
		return nil
	}
	position := b.manifests.Inventory.Get(source.Ref()).Locate("/spec/postRenderers")
	if want.mayBecome(have) {
		b.skip(fmt.Sprintf("%s: the post-renderers of %s match but for variables, whose values --var can give", position, release.ID))
		return nil
	}
	release.Reason = fmt.Sprintf("the manifests have other post-renderers; those in the cluster are %s", release.State)
	if have == "" {
		release.Reason = "only the manifests have post-renderers"
	} else if want == "" {
		release.Reason = "only the cluster has post-renderers"
	}
	release.State = drift.DiffersFromSource
	release.Diff, err = diff(have, want, position.String())
	return err
}
