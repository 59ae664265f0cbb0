package rollout_test

import (
	"fmt"
	"os"
	"testing"

	"sigs.k8s.io/yaml"

	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// serve adds a kind that is not Flux's own, with any spec and status.
func serve(t *testing.T, group, version, kind, plural string) {
	t.Helper()
	testenv.Must(t, testenv.Apply(t.Context(), suite.Admin, fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {name: %[4]s.%[1]s}, spec: {group: %[1]s, scope: Namespaced, names: {kind: %[3]s, plural: %[4]s}, versions: [{name: %[2]s, served: true,
  storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group, version, kind, plural)))
	testenv.Eventually(t, func() error { return suite.Kubectl(t.Context(), "", "get", plural+"."+group).Err() })
}

func TestWatchFollowsACommitThroughAResourceSet(t *testing.T) {
	serve(t, "fluxcd.controlplane.io", "v1", "ResourceSet", "resourcesets")
	n := newNamespace(t)
	set := func(generation int, conditions string) rt.Raw {
		return rt.Raw(fmt.Sprintf(`{apiVersion: fluxcd.controlplane.io/v1, kind: ResourceSet, spec: {inputs: [{version: %[1]d}]}, status: {conditions: [%[2]s]},
  metadata: {name: data, generation: %[1]d, labels: {kustomize.toolkit.fluxcd.io/name: infra, kustomize.toolkit.fluxcd.io/namespace: apps}}}`, generation, conditions))
	}
	ready := func(generation int) string {
		return fmt.Sprintf(`{type: Ready, status: "True", observedGeneration: %d}`, generation)
	}
	const stalled = `{type: Ready, status: "False", observedGeneration: 2}, {type: Stalled, status: "True", reason: BuildFailed, message: bad template, observedGeneration: 2}`
	db, infra := rt.Installed("db", "1.0.0"), rt.Applied("infra", oldCommit)
	db.Labels = map[string]string{"resourceset.fluxcd.controlplane.io/name": "data", "resourceset.fluxcd.controlplane.io/namespace": rt.Namespace}
	n.put(db, infra, set(1, ready(1)), rt.Cloned("fleet", newCommit))

	w := n.Watch("db", "new", "--revision", newCommit)
	w.Await("has not yet applied commit")
	n.put(set(2, ready(1)), infra.Apply(newCommit))
	w.Await("has not yet applied its latest change")
	n.put(set(2, stalled))
	fixture.WantText(t, w.End(1, "db blocked 1.0.0", "new blocked"), "ResourceSet "+n.Name+"/data, which is stalled", "bad template")
	fixture.WantText(t, n.CLI(0, "why", "db").Stdout, "changes in Git do not reach it", "bad template")

	// The set fails its health checks with the release, which has the better reason.
	n.put(set(3, `{type: Ready, status: "False", reason: ReconciliationFailed, observedGeneration: 3}`), db.Ask("2.0.0").Start().Fail("timeout").RollBack().GiveUp())
	n.Watch("db", "--revision", newCommit).End(1, "db rolled-back 1.0.0")
	n.put(set(4, ready(4)), db.Ask("2.0.1").Start().Succeed())
	n.Watch("db", "--revision", newCommit).End(0, "db rolled-out 2.0.1")
}

func TestWatchEvaluatesAKustomizationsReadyExpr(t *testing.T) {
	var example rt.Kustomization
	text, err := os.ReadFile("../../examples/flux/apps.yaml")
	testenv.Must(t, err)
	testenv.Must(t, yaml.Unmarshal(text, &example.Kustomization))

	n := newNamespace(t)
	apps := rt.Applied("apps", oldCommit).Hold("helmlatch")
	apps.Spec.DependsOn = example.Spec.DependsOn
	broken := rt.Applied("helmlatch", oldCommit).Fail(oldCommit, "HealthCheckFailed", "timeout").With("suspend: true")
	n.put(rt.Installed("db", "1.0.0").AppliedBy("apps"), apps, broken, rt.Cloned("fleet", newCommit))

	w := n.Watch("db", "--revision", newCommit)
	w.Await("apps, which has not yet applied commit")
	n.put(apps.Apply(newCommit))
	w.End(0, "db rolled-out 1.0.0")
}

func TestWatchAChartWhoseRevisionIsNoVersion(t *testing.T) {
	n := newNamespace(t)
	source := rt.Fetched("db", "stable")
	db := rt.InstalledFrom(source).StartArtifact("1.0.0", source.Status.Artifact.Revision).Succeed()
	n.put(source, db)
	n.Watch("db", "--timeout=0").End(0, "db rolled-out 1.0.0")
	n.put(source.Fetch("stable", "next"))
	n.Watch("db", "--timeout=0").End(3, "db timed-out 1.0.0")

	serve(t, "source.extensions.fluxcd.io", "v1beta1", "ArtifactGenerator", "artifactgenerators")
	const revision = "latest@sha256:" + newCommit
	fleet := rt.Cloned("fleet", oldCommit)
	web := rt.Created("web", "").With("{chart: null, chartRef: {kind: ExternalArtifact, name: web}}").StartArtifact("2.0.0", revision).Succeed()
	n.put(web, fleet, rt.Generator("charts", fleet), rt.Raw(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: ExternalArtifact, metadata: {name: web, generation: 1},
  spec: {sourceRef: {kind: ArtifactGenerator, name: charts}},
  status: {artifact: {revision: "`+revision+`", digest: "sha256:`+newCommit+`", path: a, url: "http://source.example/a", lastUpdateTime: "2020-01-01T00:00:00Z"}}}`))
	n.Watch("web", "--timeout=0").End(0, "web rolled-out 2.0.0")
	n.put(rt.Cloned("fleet", newCommit))
	fixture.WantText(t, n.Watch("web", "--timeout=0").End(3, "web timed-out 2.0.0"), "waits for ExternalArtifact")
}
