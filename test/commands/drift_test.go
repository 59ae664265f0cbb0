package commands_test

import (
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// digests holds what helm-controller writes for the post-renderers of podinfo.
var digests = map[string]string{
	"world":  "sha256:fd5c051933da29da53f8f5d34c5b89247b88899153b84807cda11b1b9a58f44f",
	"world2": "sha256:0801f4f2fec3b08c5c25664bbcba357334dfae9aa6f4d59813079749d3acc154",
}

func podinfo(hello string) fixture.Release {
	return fixture.Release{Name: "podinfo", Spec: []string{`postRenderers: [{kustomize: {patches: [{` +
		`target: {version: v1, kind: Deployment, name: podinfo-template}, ` +
		`patch: "- op: add\n  path: /metadata/annotations/hello\n  value: ` + hello + `\n"}]}}]`}}
}

func suspended(r fixture.Release) fixture.Release {
	r.Suspend = true
	return r
}

const readyStatus = `{"status": {"observedGeneration": %d, "observedPostRenderersDigest": %q,
  "conditions": [{"type": "Ready", "status": "True", "reason": "UpgradeSucceeded", "message": "", "lastTransitionTime": "2026-01-02T03:04:05Z"}],
  "history": [{"namespace": %q, "name": "podinfo", "version": %d, "status": "deployed", "chartName": "podinfo", "chartVersion": "1.0.0",
    "digest": "sha256:0", "configDigest": "sha256:0", "firstDeployed": "2026-01-02T03:04:05Z", "lastDeployed": "2026-01-02T03:04:05Z"}]}}`

// observe reports podinfo as Ready at a Helm revision, after an attempt with those post-renderers.
func (n namespace) observe(hello string, revision int) {
	n.T.Helper()
	stored := n.Release("podinfo")
	patch := fmt.Appendf(nil, readyStatus, stored.Generation, digests[hello], n.Name, revision)
	testenv.Must(n.T, suite.Admin.Status().Patch(n.T.Context(), stored, client.RawPatch(types.MergePatchType, patch)))
}

func installPodinfo(t *testing.T) namespace {
	t.Helper()
	n := newNamespace(t)
	n.apply(podinfo("world"))
	n.observe("world", 1)
	return n
}

func TestAdoptChangeAndRemovePostRenderers(t *testing.T) {
	suite.WithoutHelmlatch(t)
	n, byFlux := installPodinfo(t), installPodinfo(t)
	n.WantDrift("podinfo", "unstamped")

	suite.WithHelmlatch(t)
	n.want(n.CLI(0, "stamp", "--cluster").Stdout, "stamped NS/podinfo\n")
	byFlux.apply(podinfo("world"))
	for _, n := range []namespace{n, byFlux} {
		n.wantAnnotation("podinfo", fixture.DigestAnnotation, digests["world"])
		n.wantAnnotation("podinfo", fixture.AfterAnnotation, "")
		if generation := n.Release("podinfo").Generation; generation != 1 {
			t.Errorf("the first stamping made generation %d", generation)
		}
		n.WantDrift("podinfo", "in-sync")
	}

	n.apply(podinfo("world2"))
	n.wantAnnotation("podinfo", fixture.DigestAnnotation, digests["world2"])
	n.WantDrift("podinfo", "pending")
	n.observe("world2", 2)
	n.WantDrift("podinfo", "in-sync")

	n.apply(fixture.Release{Name: "podinfo"})
	n.wantAnnotation("podinfo", fixture.DigestAnnotation, "")
	n.wantAnnotation("podinfo", fixture.AfterAnnotation, "")
	n.WantDrift("podinfo", "pending")
	n.observe("", 3)
	n.want(n.CLI(0, "drift").Stdout, "1 without post-renderers\n")
}

func TestReadyWithoutARevisionIsNotApplied(t *testing.T) {
	suite.WithHelmlatch(t)
	n := installPodinfo(t)
	n.apply(podinfo("world2"))
	n.observe("world2", 1)
	n.WantDrift("podinfo", "not-applied")

	n.apply(podinfo("world2"))
	n.patch("podinfo", `{"metadata":{"annotations":{"`+fixture.AfterAnnotation+`":null}}}`)
	fixture.WantText(t, n.CLI(1, "drift").Stdout,
		"/podinfo  not-applied  Flux reports Ready, but Helm has made no revision since they changed\n\n1 not-applied\n")
	fixture.WantText(t, run(t, 1, "", "drift").Stdout, n.Name+"/podinfo")
}

func TestChangeUndoneWhileSuspendedIsInSync(t *testing.T) {
	suite.WithHelmlatch(t)
	n := installPodinfo(t)
	n.apply(suspended(podinfo("world2")))
	n.WantDrift("podinfo", "pending")
	n.apply(suspended(podinfo("world")))
	n.apply(podinfo("world"))
	n.observe("world", 1)
	n.WantDrift("podinfo", "in-sync")
}

// The backup's record names the very revision that the restored release finds deployed.
func TestRestoreIsInSync(t *testing.T) {
	suite.WithHelmlatch(t)
	n := installPodinfo(t)
	n.apply(podinfo("world2"))
	n.wantAnnotation("podinfo", fixture.AfterAnnotation, n.Name+"/podinfo.v1@2026-01-02T03:04:05Z")
	backup := n.Release("podinfo")
	testenv.Must(t, suite.Admin.Delete(t.Context(), backup))

	backup.ResourceVersion, backup.UID = "", ""
	testenv.Must(t, suite.Admin.Create(t.Context(), backup))
	n.WantDrift("podinfo", "pending")
	n.observe("world2", 1)
	n.WantDrift("podinfo", "in-sync")
}

func TestDriftComparesWithManifests(t *testing.T) {
	suite.WithHelmlatch(t)
	n := installPodinfo(t)
	n.WantDrift("podinfo", "in-sync", n.file(podinfo("world"), fixture.Release{Name: "absent"}))
	n.WantDrift("podinfo", "differs-from-source", n.file(podinfo("world2")))

	fixture.WantText(t, n.CLI(1, "drift", n.file(podinfo("world2"))).Stdout,
		"--- cluster\n", "releases.yaml:10:", "-          value: world\n+          value: world2\n")
	fixture.WantText(t, n.CLI(1, "drift", n.file(fixture.Release{Name: "podinfo"})).Stdout, "only the cluster has post-renderers")
	fixture.WantText(t, n.CLI(1, "drift", n.file(fixture.Release{Name: "new", Patch: fixture.AddData("x")})).Stdout, "it is not in the cluster")

	fixture.WantText(t, n.CLI(0, "drift", n.file(podinfo("${GREETING}"))).Stderr, "match but for variables")
	n.WantDrift("podinfo", "differs-from-source", n.file(podinfo("not-${GREETING}")))

	broken := strings.Replace(fixture.Manifests(n.Name, podinfo("world")), "}}]", "", 1)
	fixture.WantText(t, run(t, 2, broken, "drift", "-").Stderr, "<stdin>:")
}

func TestDriftAsATenant(t *testing.T) {
	suite.WithHelmlatch(t)
	n := installPodinfo(t)
	tenant := n.tenant("list")
	n.WantDrift("podinfo", "in-sync", tenant)
	fixture.WantText(t, run(t, 2, "", "drift", tenant).Stderr, "pass -n")
}
