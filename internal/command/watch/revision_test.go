package rollout_test

import (
	"testing"

	"sigs.k8s.io/yaml"

	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
)

const (
	oldCommit   = "1111111111111111111111111111111111111111"
	newCommit   = "2222222222222222222222222222222222222222"
	laterCommit = "3333333333333333333333333333333333333333"
)

func TestRevision(t *testing.T) {
	db := func() rt.Release { return db().AppliedBy("infra") }
	infra := func() rt.Kustomization { return rt.Applied("infra", oldCommit) }
	fleet := rt.Cloned("fleet", newCommit)
	const waits, ready = "db waits for Kustomization apps/infra, which ", "db is ready and runs 1.4.0"
	const rollback = "db runs 1.4.0 because its upgrade to 2.0.0 was rolled back: Helm upgrade failed: timeout"
	stories := []story{
		{name: "not fetched", states: states(db(), infra(), rt.Cloned("fleet", oldCommit)),
			want: "waiting", sentence: waits + "waits for GitRepository apps/fleet, which is at main@sha1:111111111111, not at commit 2222222"},
		{name: "not applied", states: states(db(), infra(), fleet),
			want: "waiting", sentence: waits + "has not yet applied commit 2222222"},
		{name: "a failure from before the commit", states: states(rolledBack().AppliedBy("infra"), infra().Fail(oldCommit, "HealthCheckFailed", "db failed"), fleet),
			want: "waiting", sentence: waits + "has not yet applied commit 2222222: db failed"},
		{name: "a commit that does not build", states: states(db(), infra().Fail(newCommit, "BuildFailed", "bad YAML"), fleet),
			want: "waiting", sentence: waits + "is failing, and Flux keeps trying: bad YAML"},
		{name: "suspended", states: states(db(), infra().With("suspend: true"), fleet),
			want: "blocked", sentence: waits + "is suspended"},
		{name: "applied", states: states(db(), infra().Apply(newCommit), fleet),
			want: "rolled-out", sentence: ready},
		{name: "applied, and replaced since", states: states(db(), infra().Apply(newCommit).Apply(laterCommit), rt.Cloned("fleet", laterCommit)),
			want: "rolled-out", sentence: ready},
		{name: "applied, replaced, and gone back to", states: states(db(), infra().Apply(newCommit).Apply(laterCommit), fleet),
			want: "waiting", sentence: waits + "has not yet applied commit 2222222"},
		{name: "applied, with health checks that cannot pass", states: states(rolledBack().AppliedBy("infra"), infra().Check(newCommit), fleet),
			want: "rolled-back", sentence: rollback},
		{name: "the parent may yet patch the Kustomization", states: states(db(), infra().Apply(newCommit).AppliedBy("root"), rt.Applied("root", oldCommit), fleet),
			want: "waiting", sentence: "db waits for Kustomization apps/root, which has not yet applied commit 2222222"},
		{name: "another repository is not waited for",
			states: states(db(), infra().With("sourceRef: {name: other}"), rt.Cloned("other", oldCommit), rt.Applied("root", newCommit), fleet),
			want:   "rolled-out", sentence: ready},
		{name: "a release with no Kustomization waits for all", states: states(rt.Installed("db", "1.4.0"), infra(), fleet),
			want: "waiting", sentence: waits + "has not yet applied commit 2222222"},
		{name: "a release that the commit may create", states: states(infra(), fleet), target: "db",
			want: "waiting", sentence: waits + "has not yet applied commit 2222222"},
		{name: "a release that the commit did not create", states: states(rt.Installed("cache", "1.0.0"), infra().Apply(newCommit), fleet), target: "cahce",
			want: "failed", sentence: "cahce is not in commit 2222222 (did you mean apps/cache?)"},
		{name: "held behind a Kustomization that waits for a failed release",
			states: states(rt.Installed("web", "1.0.0").AppliedBy("front"), rt.Applied("front", oldCommit).Hold("infra"),
				infra().With("healthChecks: [{kind: HelmRelease, name: db}]").Check(newCommit), rolledBack().AppliedBy("infra"), fleet),
			want: "blocked", sentence: "web waits for Kustomization apps/front, which waits for Kustomization apps/infra, which waits for db; " + rollback},
	}
	for i := range stories {
		stories[i].revision = newCommit[:7]
	}
	tell(t, stories)
}

func TestAKustomizationThatWaitsForAllItApplies(t *testing.T) {
	infra := rt.Applied("infra", oldCommit).With("wait: true").Check(newCommit)
	must(t, yaml.Unmarshal([]byte(`inventory: {entries: [{id: apps_infra_kustomize.toolkit.fluxcd.io_Kustomization},
  {id: apps_db_source.toolkit.fluxcd.io_OCIRepository}, {id: apps_db_helm.toolkit.fluxcd.io_HelmRelease}]}`), &infra.Status))
	tell(t, []story{{
		name: "holds the next one", revision: newCommit,
		states: states(rt.Installed("web", "1.0.0").AppliedBy("front"), rt.Applied("front", oldCommit).Hold("infra"), infra, upgrade().AppliedBy("infra"), rt.Cloned("fleet", newCommit)),
		want:   "waiting", sentence: "web waits for Kustomization apps/front, which waits for Kustomization apps/infra, which waits for db; db is being upgraded to 2.0.0",
	}})
}

func TestKustomizationsBehindADependency(t *testing.T) {
	web := rt.Created("web", "1.0.0").Needs("db >=2.0.0").Hold("db")
	broken := rt.Applied("infra", oldCommit).Fail(newCommit, "BuildFailed", "bad YAML")
	const cause = "Kustomization apps/infra, which is failing, and Flux keeps trying: bad YAML"
	tell(t, []story{
		{name: "out of range", states: states(web, db().AppliedBy("infra"), broken),
			want: "waiting", sentence: "web needs db >=2.0.0; db runs 1.4.0, which is what it asks for, and is applied by " + cause},
		{name: "missing", states: states(web, broken),
			want: "waiting", sentence: "web needs db >=2.0.0; db does not exist, and may be yet to come from " + cause},
	})
}
