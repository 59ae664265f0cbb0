package rollout_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

const tenantRules = `{apiGroups: [helm.toolkit.fluxcd.io, kustomize.toolkit.fluxcd.io, source.toolkit.fluxcd.io], resources: ["*"], verbs: [get, list, watch]}`

// share lets the user of another namespace get one object of n.
func (n namespace) share(with namespace, group, resource, name string) {
	n.T.Helper()
	testenv.Must(n.T, testenv.Apply(n.T.Context(), suite.Admin, fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %[5]s, namespace: %[1]s}, rules: [{apiGroups: [%[3]s], resources: [%[4]s], resourceNames: [%[5]s], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: %[5]s, namespace: %[1]s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[5]s}, subjects: [{kind: ServiceAccount, name: pipeline, namespace: %[2]s}]}
`, n.Name, with.Name, group, resource, name)))
	testenv.Eventually(n.T, func() error {
		return suite.Kubectl(n.T.Context(), "", "get", resource, name, "-n", n.Name, "--as="+testenv.ServiceAccount(with.Name, "pipeline")).Err()
	})
}

func TestATenantWaitsForACommit(t *testing.T) {
	n, platform, dir := newNamespace(t), newNamespace(t), t.TempDir()
	own, shared := rt.Applied("own", oldCommit), rt.Applied("shared", oldCommit)
	db, web := rt.Installed("db", "1.0.0").AppliedBy("own"), rt.Installed("web", "1.0.0").AppliedBy("shared")
	own.Labels = map[string]string{"kustomize.toolkit.fluxcd.io/name": "shared", "kustomize.toolkit.fluxcd.io/namespace": platform.Name}
	web.Labels = own.Labels
	n.put(own, db, web, rt.Cloned("fleet", newCommit))
	platform.put(shared)
	user := n.User(tenantRules)

	// Its own Kustomization is enough, whatever applies that.
	w := n.Watch("db", "--revision", newCommit, user)
	w.Await("has not yet applied commit")
	n.put(own.Apply(newCommit))
	w.End(0, "db rolled-out 1.0.0")

	// Nothing in its namespace tells whether the platform's has applied the commit, but the manifests do.
	fixture.WantText(t, n.CLI(2, "watch", "web", "--revision", newCommit, user).Stderr, "or add --from")
	save(t, dir, "web.yaml", fixture.Manifests(n.Name, fixture.Release{Name: "web", Version: "2.0.0"}))
	w = n.Watch("--from", dir, "--revision", newCommit, user)
	w.Await("still asks for 1.0.0, not 2.0.0")
	n.put(web.Ask("2.0.0").Start().Succeed())
	fixture.WantText(t, w.End(0, "web rolled-out 2.0.0"), "was not waited for")

	platform.share(n, "kustomize.toolkit.fluxcd.io", "kustomizations", "shared")
	w = n.Watch("web", "--revision", newCommit, user)
	w.Await("has not yet applied commit")
	platform.put(shared.Apply(newCommit))
	w.End(0, "web rolled-out 2.0.0")
}

func TestATenantsDependencyIsRolledBack(t *testing.T) {
	n, platform := newNamespace(t), newNamespace(t)
	db := rt.Installed("db", "1.0.0")
	n.put(db)
	platform.put(db)
	db.Ask("2.0.0").Start().Fail("timeout").RollBack().GiveUp()
	platform.put(db)
	n.put(db, rt.Created("api", "1.0.0").Needs("db >=2.0.0").Hold("db"),
		rt.Created("web", "1.0.0").With("dependsOn: [{name: db, namespace: "+platform.Name+"}]").Hold("db"))
	user := n.User(tenantRules)

	n.Watch("api", user).End(1, "api blocked")
	fixture.WantText(t, n.Watch("web", "--timeout=0", user).End(3, "web timed-out"), "ask for the right to get HelmRelease "+platform.Name+"/db")
	platform.share(n, "helm.toolkit.fluxcd.io", "helmreleases", "db")
	fixture.WantText(t, n.Watch("web", user).End(1, "web blocked"), "was rolled back")
}

func TestCommandsTakeATenantsNamespaceFromItsContext(t *testing.T) {
	n := newNamespace(t)
	n.put(rt.Installed("db", "1.0.0"))
	user := n.User(tenantRules)
	run := func(args ...string) testenv.Result { return suite.CLI(t.Context(), append(args, user)...) }
	fixture.WantText(t, run("drift").Stderr, "pass -n")

	testenv.Must(t, suite.Kubectl(t.Context(), "", user, "config", "set-context", "--current", "--namespace", n.Name).Err())
	dir := t.TempDir()
	save(t, dir, "settings.yaml", "{}")
	for want, args := range map[string][]string{
		"1 without post-renderers":     {"drift"},
		"/db 1.0.0 rolled-out":         {"graph", "--cluster"},
		"only " + n.Name + " was read": {"check", "--cluster", "--config", filepath.Join(dir, "settings.yaml")},
	} {
		result := run(args...)
		fixture.WantText(t, result.Stdout, want)
		fixture.WantText(t, result.Stderr, "that of your context")
		if strings.Contains(result.Stdout, "accept") {
			t.Errorf("accept has no name for a part of a cluster, but %s advises it:\n%s", args[0], result.Stdout)
		}
	}
	fixture.WantText(t, run("drift", "-A").Stderr, "forbidden")
}
