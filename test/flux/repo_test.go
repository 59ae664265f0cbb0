//go:build flux

package flux_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

const syncManifests = `
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: %[1]s, namespace: %[2]s}
spec: {interval: 1h, url: %[3]q, ref: {branch: main}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s, namespace: %[2]s}
spec:
  interval: 1h
  retryInterval: 1s
  prune: true
  force: true
  sourceRef: {kind: GitRepository, name: %[1]s}
`

// repo is a Git repository that one Kustomization applies to a namespace of its own.
type repo struct {
	fixture.Namespace
	// origin is nil unless the real source-controller fetches it.
	origin *origin
}

func newRepo(t *testing.T) repo {
	t.Helper()
	return syncFrom(repo{Namespace: fixture.NewNamespace(t, flux.Cluster)}, "https://git.example/fleet")
}

func syncFrom(r repo, url string) repo {
	t := r.T
	t.Helper()
	testenv.Must(t, testenv.Apply(t.Context(), flux.Admin, fmt.Sprintf(syncManifests, syncName, r.Name, url)))
	// A release that is left waiting would keep the controllers busy, and fill their logs.
	t.Cleanup(func() {
		testenv.Must(t, flux.Admin.DeleteAllOf(context.Background(), &kustomizev1.Kustomization{}, client.InNamespace(r.Name)))
	})
	for _, c := range flux.controllers {
		fixture.LogOnFailure(t, c.name, c.logs)
	}
	return r
}

// push makes the releases the whole of the repository, and returns the commit's SHA.
func (r repo) push(releases ...fixture.Release) string {
	r.T.Helper()
	return r.pushFiles(map[string]string{"releases.yaml": fixture.Manifests(r.Name, releases...)}, releases...)
}

// commit is push, and waits until kustomize-controller has applied the commit.
func (r repo) commit(releases ...fixture.Release) string {
	r.T.Helper()
	sha := r.push(releases...)
	testenv.Eventually(r.T, func() error {
		if status := r.kustomization().Status; status.LastAppliedRevision != gitRevision(sha) {
			return fmt.Errorf("commit %s is not applied: %v", sha, status.Conditions)
		}
		return nil
	})
	return sha
}

func (r repo) kustomization() *kustomizev1.Kustomization {
	r.T.Helper()
	var k kustomizev1.Kustomization
	testenv.Must(r.T, flux.Admin.Get(r.T.Context(), r.Key(syncName), &k))
	return &k
}

// withhold keeps a version of a release's chart from being fetched until publish is called.
func (r repo) withhold(name, version string) (publish func()) {
	return flux.sources.withhold(chart{r.Name, name, version})
}

// await returns the release once done accepts it.
func (r repo) await(name, what string, done func(*helmv2.HelmRelease) bool) (release *helmv2.HelmRelease) {
	r.T.Helper()
	testenv.Eventually(r.T, func() error {
		if release = r.Release(name); !done(release) {
			return fmt.Errorf("%s is not %s: it runs %q, with %v", name, what, deployed(release), release.Status.Conditions)
		}
		return nil
	})
	return release
}

// awaitReady waits until a release is Ready, and at rest, with that chart version.
func (r repo) awaitReady(name, version string) *helmv2.HelmRelease {
	r.T.Helper()
	return r.await(name, "Ready at "+version, func(release *helmv2.HelmRelease) bool {
		return release.Status.ObservedGeneration == release.Generation && deployed(release) == version &&
			apimeta.IsStatusConditionTrue(release.Status.Conditions, meta.ReadyCondition)
	})
}

// awaitReason waits until the Ready condition of the current generation has that reason, and holds text.
func (r repo) awaitReason(name, reason, text string) *helmv2.HelmRelease {
	r.T.Helper()
	return r.await(name, reason+" with "+text, func(release *helmv2.HelmRelease) bool {
		ready := apimeta.FindStatusCondition(release.Status.Conditions, meta.ReadyCondition)
		return ready != nil && ready.ObservedGeneration == release.Generation && ready.Reason == reason && strings.Contains(ready.Message, text)
	})
}

// reconcile does what `flux reconcile` does: a controller has looked at the
// release when it returns, which a sleep would not show.
func (r repo) reconcile(name string) *helmv2.HelmRelease {
	r.T.Helper()
	request := r.request(r.Release(name))
	return r.await(name, "reconciled", func(release *helmv2.HelmRelease) bool {
		return release.Status.LastHandledReconcileAt == request
	})
}

// sync has kustomize-controller apply the last commit again.
func (r repo) sync() {
	r.T.Helper()
	request := r.request(r.kustomization())
	testenv.Eventually(r.T, func() error {
		status := r.kustomization().Status
		if status.LastHandledReconcileAt != request || !apimeta.IsStatusConditionTrue(status.Conditions, meta.ReadyCondition) {
			return fmt.Errorf("the Kustomization is not reconciled: %v", status.Conditions)
		}
		return nil
	})
}

func (r repo) request(object client.Object) string {
	r.T.Helper()
	now := time.Now().Format(time.RFC3339Nano)
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, meta.ReconcileRequestAnnotation, now)
	testenv.Must(r.T, flux.Admin.Patch(r.T.Context(), object, client.RawPatch(types.MergePatchType, patch), client.FieldOwner("flux")))
	return now
}

// awaitWorkload waits until Helm has applied that version of a chart with withWorkload.
// The install or upgrade then lasts until finish is called.
func (r repo) awaitWorkload(name, version string) (finish func()) {
	r.T.Helper()
	var workload appsv1.Deployment
	testenv.Eventually(r.T, func() error {
		if err := flux.Admin.Get(r.T.Context(), r.Key(name), &workload); err != nil {
			return err
		}
		if got := chartVersion(workload.Spec.Template.Annotations["version"]); got != version {
			return fmt.Errorf("the workload of %s is at %s", name, got)
		}
		return nil
	})
	return func() {
		r.T.Helper()
		workload.Status = appsv1.DeploymentStatus{
			ObservedGeneration: workload.Generation,
			Replicas:           1, UpdatedReplicas: 1, ReadyReplicas: 1, AvailableReplicas: 1,
			Conditions: []appsv1.DeploymentCondition{
				{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue},
				{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "NewReplicaSetAvailable"},
			},
		}
		workload.ResourceVersion = ""
		testenv.Must(r.T, flux.Admin.Status().Update(r.T.Context(), &workload))
	}
}

// installed returns the data of the ConfigMap that a release installed.
func (r repo) installed(name string) map[string]string {
	r.T.Helper()
	var installed corev1.ConfigMap
	testenv.Must(r.T, flux.Admin.Get(r.T.Context(), r.Key(name), &installed))
	return installed.Data
}

// wantRevisions checks Helm's own storage, rather than what Flux says of it.
func (r repo) wantRevisions(name string, want int) {
	r.T.Helper()
	var stored corev1.SecretList
	testenv.Must(r.T, flux.Admin.List(r.T.Context(), &stored, client.InNamespace(r.Name), client.MatchingLabels{"owner": "helm", "name": name}))
	if got := len(stored.Items); got != want {
		r.T.Fatalf("%s has %d Helm revisions, want %d", name, got, want)
	}
}

// deployed returns the chart version of the latest revision, if that is deployed.
func deployed(release *helmv2.HelmRelease) string {
	if latest := release.Status.History.Latest(); latest != nil && latest.Status == "deployed" {
		return chartVersion(latest.ChartVersion)
	}
	return ""
}

// chartVersion drops the digest that Flux appends to the version of an OCI chart.
func chartVersion(version string) string {
	version, _, _ = strings.Cut(version, "+")
	return version
}
