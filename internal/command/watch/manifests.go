package watch

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/flux/live"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/namehash"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/rollout"
)

// manifests are the releases and sources of one cluster as they are written down.
type manifests struct{ *repo.Cluster }

// ManifestTargets returns a target for each selected release of the first cluster. With sinceBase, it leaves out
// those whose spec, versioned dependencies and source are as they were at the base, and adds those that are gone.
func ManifestTargets(ctx context.Context, in *check.Input, sinceBase bool, selector labels.Selector) (targets []rollout.Target, err error) {
	m := manifests{in.Clusters[0]}
	base := manifests{&repo.Cluster{Graph: graph.New()}}
	if sinceBase {
		bases, err := in.Bases(ctx)
		if err != nil {
			return nil, err
		}
		base = manifests{bases[0]}
	}
	for _, r := range m.Graph.Releases() {
		switch old := base.Graph.Release(r.ID); {
		case !selector.Matches(labels.Set(r.Labels)):
		case old != nil && reflect.DeepEqual(base.triggers(old), m.triggers(r)):
		case graph.Unresolved(r.ID.String()):
			return nil, fmt.Errorf("the name of %s holds a variable: give its value with --var", r.Ref())
		default:
			targets = append(targets, m.target(r))
		}
	}
	return append(targets, m.deletedSince(base.Graph, selector)...), nil
}

// triggers returns all that the manifests say about a release that can start a rollout. It is only compared.
func (m manifests) triggers(r *graph.Release) []any {
	return []any{field.At(m.WholeSpec(r.Ref()), "/spec").Value(), field.At(m.chartRef(r), "/spec").Value(), rollout.RangesOf(r)}
}

// chartRef returns nil if the manifests do not have a release's chartRef.
func (m manifests) chartRef(r *graph.Release) []byte {
	if r.ChartRef == nil || m.Graph.Get(*r.ChartRef) == nil {
		return nil
	}
	return m.WholeSpec(*r.ChartRef)
}

func (m manifests) target(r *graph.Release) rollout.Target {
	want := &rollout.Manifest{Config: live.ConfigOf(m.WholeSpec(r.Ref()))}
	t := rollout.Target{ID: r.ID, Manifest: want}
	if source := m.chartRef(r); source != nil {
		want.Digest = live.PinnedDigest(source)
	}
	if want.Digest == "" { // A tag beside one selects nothing.
		t.Version = m.Graph.Version(r)
	}
	if graph.Unresolved(want.Digest) {
		want.Digest, want.Notes = "", []string{"its digest is a variable, so it was not compared with the manifest"}
	}
	if len(r.Defects) == 0 {
		want.Ranges = rollout.RangesOf(r)
	}
	if want.Undecided {
		want.Notes = append(want.Notes, "its values or post-renderers have a variable or a secret in them, so they were not compared with the manifest")
		return t
	}
	for i, v := range want.ValuesFrom {
		// Flux hashes the data after it has decrypted it.
		if name, hashed := namehash.Cut(v.Name); hashed && m.Encrypted(graph.Ref{Kind: graph.Kind(v.Kind), ID: graph.ID{Namespace: r.Namespace, Name: v.Name}}) {
			want.ValuesFrom[i].Name = name + "-*"
			want.Notes = append(want.Notes, fmt.Sprintf("%s %s-* is generated from encrypted files, so its data was not compared with the manifest", v.Kind, name))
		}
	}
	return t
}

func (m manifests) deletedSince(base *graph.Graph, selector labels.Selector) (targets []rollout.Target) {
	for _, r := range base.Releases() {
		if m.Graph.Release(r.ID) != nil || !selector.Matches(labels.Set(r.Labels)) || graph.Unresolved(r.ID.String()) {
			continue
		}
		d := &rollout.Deleted{}
		for _, k := range base.Kustomizations() {
			if slices.Contains(k.Applies, r.Ref()) {
				d.Owners, d.OwnerDeleted = append(d.Owners, k.Ref()), m.Graph.Kustomization(k.ID) == nil
			}
		}
		targets = append(targets, rollout.Target{ID: r.ID, Deleted: d})
	}
	return targets
}
