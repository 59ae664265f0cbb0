//go:build flux

package flux_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"testing"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

const childKustomization = `---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s, namespace: %[2]s}
spec: {interval: 1h, retryInterval: 1s, prune: true, path: ./%[1]s, sourceRef: {kind: GitRepository, name: sync}, %[3]s}
`

// No release here has a dependsOn. Each install lasts until the test ends it, so at every
// step Flux must have applied just the releases that graph puts after none that is unfinished.
func TestGraphShowsTheOrderThatKustomizationsImpose(t *testing.T) {
	flux.WithHelmlatch(t)
	r := newRealRepo(t)
	files, releases := map[string]string{"kustomization.yaml": "resources: [cluster]"}, []fixture.Release{}
	add := func(parent, name, spec string, applies ...string) {
		files[parent+"/"+name+".yaml"] = fmt.Sprintf(childKustomization, name, r.Name, spec)
		for _, applied := range applies {
			release := fixture.Release{Name: applied, Spec: []string{withWorkload}}
			files[name+"/"+applied+".yaml"], releases = fixture.Manifests(r.Name, release), append(releases, release)
		}
	}
	add("cluster", "base", "wait: true", "crds")
	add("cluster", "data", "dependsOn: [{name: base}], healthChecks: [{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, name: db, namespace: "+r.Name+"}]", "db", "logs")
	add("cluster", "loose", "dependsOn: [{name: base}]", "metrics")
	add("cluster", "beside", "dependsOn: [{name: loose}]", "alerts")
	add("cluster", "tenants", "dependsOn: [{name: data}]")
	add("tenants", "shop", "wait: false", "web")
	files["cluster/kustomization.yaml"] = "resources: [base.yaml, data.yaml, loose.yaml, beside.yaml, tenants.yaml]"
	r.pushFiles(files, releases...)

	dir := r.origin.checkout
	result := flux.CLI(t.Context(), "graph", dir+"/cluster", "--root", dir, "--source", "GitRepository/"+r.Name+"/"+syncName+"="+dir, "-o", "json")
	testenv.Must(t, result.Err())
	type after struct{ ID string }
	var shown struct {
		Clusters []struct {
			Releases []struct {
				ID    string
				Wave  int
				After []after
			}
		}
	}
	testenv.Must(t, json.Unmarshal([]byte(result.Stdout), &shown))

	// round has, for each release, the step at which Flux applied it.
	round, finished := map[string]int{}, map[string]bool{}
	for step := 1; len(finished) < len(releases); step++ {
		installing := map[string]func(){}
		for _, release := range shown.Clusters[0].Releases {
			name := path.Base(release.ID)
			if finished[name] || slices.ContainsFunc(release.After, func(a after) bool { return !finished[path.Base(a.ID)] }) {
				continue
			}
			if installing[name], round[name] = r.awaitWorkload(name, "1.0.0"), step; release.Wave != step {
				t.Errorf("Flux installs %s at step %d, and graph puts it in wave %d", name, step, release.Wave)
			}
		}
		if len(installing) == 0 {
			t.Fatalf("graph lets nothing follow %v:\n%s", finished, result.Stdout)
		}
		r.awaitKustomizations()
		r.WantReleases(slices.Collect(maps.Keys(round))...)
		for name, finish := range installing {
			// Only db is waited for in its wave, so the others must not hold back the next.
			if finished[name] = true; name == "crds" || name == "db" {
				finish()
			}
		}
	}
	if want := map[string]int{"crds": 1, "db": 2, "logs": 2, "metrics": 2, "alerts": 2, "web": 3}; !maps.Equal(round, want) {
		t.Errorf("Flux installed in the order %v, want %v", round, want)
	}
}

// awaitKustomizations waits until each Kustomization has either started to apply, or found a dependency not ready.
func (r repo) awaitKustomizations() {
	r.T.Helper()
	testenv.Eventually(r.T, func() error {
		var list kustomizev1.KustomizationList
		testenv.Must(r.T, flux.Admin.List(r.T.Context(), &list, client.InNamespace(r.Name)))
		for _, k := range list.Items {
			ready := apimeta.FindStatusCondition(k.Status.Conditions, meta.ReadyCondition)
			if k.Status.LastAttemptedRevision == "" && (ready == nil || ready.Reason != meta.DependencyNotReadyReason) {
				return fmt.Errorf("%s has not been looked at: %v", k.Name, ready)
			}
		}
		return nil
	})
}
