package rollout_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

const (
	oldCommit = "1111111111111111111111111111111111111111"
	newCommit = "2222222222222222222222222222222222222222"
)

func TestWatchFollowsReplicas(t *testing.T) {
	n := newNamespace(t)
	db, pods := rt.Installed("db", "1.0.0").With("upgrade: {disableWait: true}"), rt.Deployed("db", "postgres:15")
	n.put(db, pods, rt.Deployed("other", "other:1"))
	n.put(db.Ask("2.0.0"))

	w := n.Watch("db")
	w.Await("deployment db 3/3 (0 outdated, 3 ready) app=postgres:15")
	n.put(db.Start())
	w.Await("db upgrading 1.0.0 → 2.0.0")
	n.put(pods.Image("postgres:16"), db.Succeed())
	w.Await("deployment db 0/3 (3 outdated, 3 ready) app=postgres:16")
	n.put(pods.Pods(2, 2, 3))
	w.Await("db starting 1.0.0 → 2.0.0: waits for Deployment " + n.Name + "/db, which is at 2/3 (2 outdated, 3 ready)")
	n.put(pods.Pods(3, 0, 3))
	fixture.WantText(t, w.End(0, "db rolled-out 2.0.0"), `"previousVersion": "1.0.0"`, `"image": "postgres:16"`, `"updated": 3`)

	if log := w.Log(); strings.Count(log, "postgres:15") != 1 || strings.Contains(log, "other") || strings.Contains(log, "\x1b") {
		t.Errorf("want one plain line for each change of db:\n%s", log)
	}
}

func TestWatchFollowsStatefulSetsAndDaemonSets(t *testing.T) {
	n := newNamespace(t)
	workload := func(kind, spec, status string) rt.Raw {
		return rt.Raw(fmt.Sprintf(`{apiVersion: apps/v1, kind: %s,
  metadata: {name: db, generation: 1, labels: {helm.toolkit.fluxcd.io/name: db, helm.toolkit.fluxcd.io/namespace: apps}},
  spec: {selector: {matchLabels: {app: db}}, template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: "db:2"}]}}, %s},
  status: {observedGeneration: 1, %s}}`, kind, spec, status))
	}
	set := func(updated int) rt.Raw {
		return workload("StatefulSet", "replicas: 3", fmt.Sprintf("replicas: 3, readyReplicas: 3, updatedReplicas: %d", updated))
	}
	daemons := func(updated int) rt.Raw {
		return workload("DaemonSet", "", fmt.Sprintf("desiredNumberScheduled: 2, currentNumberScheduled: 2, numberMisscheduled: 0, "+
			"numberReady: 2, numberAvailable: 2, updatedNumberScheduled: %d", updated))
	}
	n.put(rt.Created("db", "1.0.0").With("install: {disableWait: true}").Start().Succeed(), set(1), daemons(0))

	w := n.Watch("db")
	w.Await("statefulset db 1/3 (2 outdated, 3 ready) main=db:2")
	n.put(daemons(2))
	w.Await("daemonset db 2/2 (0 outdated, 2 ready) main=db:2")
	n.put(set(3))
	fixture.WantText(t, w.End(0, "db rolled-out 1.0.0"), `"kind": "StatefulSet"`, `"kind": "DaemonSet"`)
}

func TestWatchEndsOnlyWhenFluxHasGivenUp(t *testing.T) {
	n := newNamespace(t)
	db := rt.Installed("db", "1.0.0").With("upgrade: {remediation: {retries: 1}}")
	n.put(db)
	n.put(db.Ask("2.0.0").Start().Fail("timeout").RollBack(), rt.Created("web", "1.0.0").Needs("db >=2.0.0").Hold("db"))

	w := n.Watch("db", "web")
	w.Await("attempt 1 of 2")
	n.put(db.Start().Fail("no such image").RollBack().GiveUp())
	fixture.WantText(t, w.End(1, "db rolled-back 1.0.0", "web blocked"), "no such image")

	const cause = "needs db >=2.0.0; db runs 1.0.0 because its upgrade to 2.0.0 was rolled back: Helm upgrade failed: no such image"
	fixture.WantText(t, n.CLI(1, "watch", "web").Stdout, "RELEASE", "/web  blocked", cause)
	fixture.WantText(t, n.CLI(1, "why", "web").Stdout, "web "+cause, "flux reconcile helmrelease db -n "+n.Name+" --reset")
}

func TestWatchWaitsForANewTag(t *testing.T) {
	n := newNamespace(t)
	source := rt.Fetched("db", "1.0.0")
	db := rt.InstalledFrom(source)
	n.put(source, db)
	n.put(source.Edit("ref: {tag: 2.0.0}"))

	fixture.WantText(t, n.Watch("db", "--timeout=0").End(3, "db timed-out 1.0.0"), "has not yet fetched 2.0.0")
	w := n.Watch("db")
	n.put(source.Fetch("2.0.0", ""))
	w.Await("waits for helm-controller to pick up 2.0.0")
	n.put(db.StartFrom(source).Succeed())
	w.End(0, "db rolled-out 2.0.0")
}

func TestWatchReadsTheSourcesOfAnOlderFlux(t *testing.T) {
	n := newNamespace(t)
	source := rt.Fetched("db", "1.0.0")
	n.put(source, rt.InstalledFrom(source))
	n.put(source.Edit("ref: {tag: 2.0.0}"))

	// v1 stays as the stored version, and a copy of it is served as v1beta2.
	serve := func(version, patch string) {
		ctx := context.Background()
		testenv.Must(t, suite.Kubectl(ctx, "", "patch", "crd", "ocirepositories.source.toolkit.fluxcd.io", "--type=json", "-p", patch).Err())
		testenv.Must(t, testenv.Poll(ctx, func() error {
			return suite.Kubectl(ctx, "", "get", "--raw", "/apis/source.toolkit.fluxcd.io/"+version+"/ocirepositories").Err()
		}))
	}
	serve("v1beta2", `[{"op": "copy", "from": "/spec/versions/0", "path": "/spec/versions/1"},
		{"op": "replace", "path": "/spec/versions/0/served", "value": false},
		{"op": "replace", "path": "/spec/versions/1/storage", "value": false},
		{"op": "replace", "path": "/spec/versions/1/name", "value": "v1beta2"}]`)
	defer serve("v1", `[{"op": "remove", "path": "/spec/versions/1"}, {"op": "replace", "path": "/spec/versions/0/served", "value": true}]`)

	fixture.WantText(t, n.Watch("db", "--timeout=0").End(3, "db timed-out 1.0.0"), "has not yet fetched 2.0.0")
}

func TestWatchSelectsReleasesThatACommitAdds(t *testing.T) {
	n := newNamespace(t)
	infra := rt.Applied("infra", oldCommit)
	labelled := func(r rt.Release) rt.Release {
		r.AppliedBy("infra").Labels["tier"] = "data"
		return r
	}
	n.put(rt.Cloned("fleet", newCommit), infra, rt.Created("unselected", "1.0.0"))

	w := n.Watch("-l", "tier=data", "--revision", newCommit[:8])
	w.Await("has not yet applied commit 22222222")
	db := labelled(rt.Created("db", "1.0.0").Start())
	n.put(db, infra.Check(newCommit))
	w.Await("db installing")
	n.put(db.Succeed())
	w.End(0, "db rolled-out 1.0.0")
}

func TestWatchAcrossNamespaces(t *testing.T) {
	var want []string
	var n namespace
	// More namespaces than are read one by one.
	for range 6 {
		n = newNamespace(t)
		db := rt.Installed("db", "1.0.0")
		db.Labels = map[string]string{"test": "across"}
		n.put(db, rt.Deployed("db", "image-of-"+n.Name))
		want = append(want, n.Name+"/db  rolled-out", "image-of-"+n.Name)
	}
	fixture.WantText(t, n.CLI(0, "watch", "-A", "-l", "test=across").Stdout, append(want, "6 rolled-out")...)
}

func TestWatchEndsWhenTheReleaseIsDeleted(t *testing.T) {
	n := newNamespace(t)
	db := rt.Created("db", "1.0.0").Start()
	n.put(db)
	w := n.Watch("db")
	w.Await("installing")
	testenv.Must(t, suite.Admin.Delete(t.Context(), n.object(db)))
	fixture.WantText(t, w.End(1, "db failed"), "db was deleted")
}

func TestBadArguments(t *testing.T) {
	n := newNamespace(t)
	n.put(rt.Installed("keycloak", "1.0.0"))
	meant := "did you mean " + n.Name + "/keycloak?"
	for args, want := range map[string]string{
		"watch keycloack":                 meant,
		"watch default/keycloak":          meant,
		"why keycloack":                   meant,
		"watch":                           "name the releases",
		"watch Keycloak":                  "is not the name of a release",
		"watch keycloak@latest":           "want a version or a range",
		"watch keycloak@1.0.0 keycloak@2": "two versions",
		"watch keycloak -A":               "cannot be combined",
		"watch keycloak --revision main":  "is not a commit",
		"watch keycloak --base main":      "needs --from",
		"watch keycloak --timeout=-1s":    "cannot be negative",
		"watch -l tier=none":              "no HelmRelease matches tier=none in namespace",
		"watch -l tier=(":                 "--selector",
	} {
		fixture.WantText(t, n.CLI(2, strings.Fields(args)...).Stderr, want)
	}
}
