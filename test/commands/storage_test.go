package commands_test

import (
	"strings"
	"testing"
	"time"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func deployment(name, hello string) string {
	return `{apiVersion: apps/v1, kind: Deployment, metadata: {name: ` + name + `, annotations: {hello: ` + hello + `}},
  spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: app}]}}}}`
}

func (n namespace) storeRevision(manifest string) {
	n.StoreRevision(&releasev1.Release{Name: "podinfo", Version: 1, Manifest: manifest})
}

func (n namespace) install(manifest string) {
	testenv.Must(n.T, suite.Kubectl(n.T.Context(), manifest, "-n", n.Name, "apply", "-f", "-").Err())
}

func TestDriftLooksAtTheManifestAndTheLiveObjects(t *testing.T) {
	suite.WithHelmlatch(t)
	n := installPodinfo(t)
	fixture.WantText(t, n.CLI(0, "drift").Stderr, "by its status alone, since Helm revision 1 is not stored")

	n.storeRevision(deployment("podinfo", "world"))
	n.WantDrift("podinfo", "no-effect")
	fixture.WantText(t, n.CLI(1, "drift").Stdout, `patches[0] matches no object: none has {"version":"v1","kind":"Deployment","name":"podinfo-template"}`)
	n.patch("podinfo", `{"metadata":{"annotations":{"helmlatch.io/allow":"ineffective-post-renderer"}}}`)
	n.WantDrift("podinfo", "in-sync")

	n.storeRevision(deployment("podinfo-template", "moon"))
	n.WantDrift("podinfo", "not-applied")
	fixture.WantText(t, n.CLI(1, "drift", "-o", "json").Stdout, `"entry": "spec.postRenderers[0].kustomize.patches[0]"`,
		`"object": "Deployment podinfo-template"`, `"field": "metadata.annotations.hello"`, `"expected": "\"world\""`, `"found": "\"moon\""`)

	n.storeRevision(deployment("podinfo-template", "world"))
	fixture.WantText(t, n.CLI(1, "drift").Stdout, "overridden", "which is not in the cluster")
	n.install(deployment("podinfo-template", "world"))
	if result := n.CLI(0, "drift"); result.Stderr != "" {
		t.Errorf("all was checked, but it warns: %s", result.Stderr)
	}
	n.install(deployment("podinfo-template", "mars"))
	n.WantDrift("podinfo", "overridden", n.file(podinfo("world")))
	fixture.WantText(t, n.CLI(1, "drift").Stdout, `should be "world", and the live object has "mars"`)

	tenant := n.tenant("list")
	n.WantDrift("podinfo", "in-sync", tenant)
	fixture.WantText(t, n.CLI(0, "drift", "-o", "json", tenant).Stdout, `"unchecked"`, "you may not read Helm's Secrets in "+n.Name)
}

func TestDriftWithTheRightToReadOnlySecrets(t *testing.T) {
	suite.WithHelmlatch(t)
	n := installPodinfo(t)
	n.storeRevision(deployment("podinfo-template", "world"))
	user := n.User(`{apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [list]}, {apiGroups: [""], resources: [secrets], verbs: [get]}`)
	fixture.WantText(t, n.CLI(0, "drift", user).Stderr, "was not looked for in the live Deployment podinfo-template: you may not read deployments")
}

func TestAFailureAfterTheDeployedRevisionIsNotApplied(t *testing.T) {
	suite.WithHelmlatch(t)
	n := installPodinfo(t)
	n.storeRevision(deployment("podinfo-template", "world"))
	n.install(deployment("podinfo-template", "world"))
	release := n.Release("podinfo")
	testenv.Must(t, suite.Admin.Status().Patch(t.Context(), release, client.RawPatch(types.MergePatchType, []byte(`{"status":{"failures":1}}`))))
	deployed := release.Status.History[0].LastDeployed.Time

	n.ReportFailure("podinfo", deployed.Add(-time.Second), "a conflict")
	n.WantDrift("podinfo", "in-sync")
	n.ReportFailure("podinfo", deployed.Add(time.Second), "nothing to remove")
	n.WantDrift("podinfo", "not-applied")
}

func TestARevisionThatCannotBeReadIsUnchecked(t *testing.T) {
	suite.WithHelmlatch(t)
	n := installPodinfo(t)
	n.storeRevision(strings.Repeat("#", 65<<20))
	fixture.WantText(t, n.CLI(0, "drift").Stderr, "has over 64 MiB")

	testenv.Must(t, suite.Admin.Update(t.Context(), &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: n.Name, Name: "sh.helm.release.v1.podinfo.v1"},
		Type:       "helm.sh/release.v1", Data: map[string][]byte{"release": []byte("damaged")},
	}))
	fixture.WantText(t, n.CLI(0, "drift").Stderr, "Helm cannot decode its revision 1")

	n.patch("podinfo", `{"spec":{"kubeConfig":{"secretRef":{"name":"other"}}}}`)
	fixture.WantText(t, n.CLI(0, "drift").Stderr, "it is installed in another cluster")
}
