package rollout_test

import (
	"fmt"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/command/watch"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/rollout"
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
				infra().With("healthChecks: [{kind: HelmRelease, name: db, namespace: apps}]").Check(newCommit), rolledBack().AppliedBy("infra"), fleet),
			want: "blocked", sentence: "web waits for Kustomization apps/front, which waits for Kustomization apps/infra, which waits for db; " + rollback},
	}
	for i := range stories {
		stories[i].revision = newCommit[:7]
	}
	tell(t, stories)
}

func TestWhatNeedsANewCommit(t *testing.T) {
	const denial = `HelmRelease/apps/db dry-run failed: admission webhook "a" denied the request: apps/db -> apps/web -> apps/db`
	const refused = "db waits for Kustomization apps/infra, which is refused by a webhook: "
	fleet := rt.Cloned("fleet", newCommit)
	db := func() rt.Release { return db().AppliedBy("infra") }
	web := func() rt.Release { return rt.Created("web", "1.0.0").AppliedBy("front") }
	old := func(name string) rt.Kustomization { return rt.Applied(name, oldCommit) }
	done := func(name string) rt.Kustomization { return old(name).Apply(newCommit) }
	denied := func(message string) rt.Kustomization {
		return old("infra").Fail(newCommit, "ReconciliationFailed", message)
	}
	stories := []story{
		{name: "a denial", states: states(db(), denied(denial), fleet), want: "blocked", sentence: refused + denial},
		{name: "a denial that another Kustomization may end", states: states(db(), denied(denial), old("front"), fleet),
			want: "waiting", sentence: refused + denial},
		{name: "or has ended since", states: states(db(), denied(denial), done("front"), fleet), want: "waiting", sentence: refused + denial},
		{name: "but not one that waits for it", states: states(db(), denied(denial), old("front").Hold("infra"), fleet),
			want: "blocked", sentence: refused + denial},
		{name: "a denial that asks for a retry", states: states(db(), denied(denial+"; retry "+flux.TransientMark), fleet),
			want: "waiting", sentence: "db waits for Kustomization apps/infra, which is failing, and Flux keeps trying: " + denial + "; retry " + flux.TransientMark},
		{name: "a denial of an earlier commit", states: states(db(), old("infra").Fail(oldCommit, "ReconciliationFailed", denial), fleet),
			want: "waiting", sentence: "db waits for Kustomization apps/infra, which has not yet applied commit 2222222: " + denial},
		{name: "a cycle of Kustomizations", states: states(db(), old("infra").Hold("front"), old("front").Hold("infra"), fleet),
			want: "blocked", sentence: "db waits for Kustomization apps/infra, which is in a dependency cycle: apps/infra -> apps/front -> apps/infra"},
		{name: "a Kustomization that depends on nothing", states: states(db(), old("infra").Hold("gone"), old("front").Hold("infra"), done("root"), fleet),
			want: "blocked", sentence: "db waits for Kustomization apps/infra, which waits for Kustomization apps/gone, which does not exist"},
		{name: "a missing dependency", states: states(web().Needs("gone").Hold("gone"), done("front"), fleet),
			want: "blocked", sentence: "web waits for gone, which does not exist"},
		{name: "one that the commit may yet bring", states: states(web().Needs("gone").Hold("gone"), done("front"), old("infra"), fleet),
			want: "waiting", sentence: "web waits for gone, which does not exist, and may be yet to come from Kustomization apps/infra, which has not yet applied commit 2222222"},
		{name: "or a chart", states: states(web().Needs("gone").Hold("gone"), done("front"), rt.Created("platform", "1.0.0").Start(), fleet),
			want: "waiting", sentence: "web waits for gone, which does not exist"},
		{name: "a range that the commit does not meet", states: states(web().Needs("db ^2").Hold("db"), db(), done("front"), done("infra"), fleet),
			want: "blocked", sentence: "web needs db ^2; db runs 1.4.0 and is not being upgraded"},
	}
	for i := range stories {
		stories[i].revision = newCommit[:7]
	}
	tell(t, stories)
}

func TestABumpThatLeavesADependentsRange(t *testing.T) {
	web := func() rt.Release { return rt.Installed("web", "1.0.0").Needs("db ^1").AppliedBy("front") }
	outcomes := func(s ...rt.State) (all string) {
		target := rollout.Target{ID: graph.ID{Namespace: rt.Namespace, Name: "db"}}
		report, err := watch.Watch(t.Context(), rt.Of(t, s...), watch.Goal{Question: rollout.Question{Targets: []rollout.Target{target}}}, func(rollout.Report) {})
		must(t, err)
		for _, r := range report.Releases {
			all += fmt.Sprintf("%s %s, ", r.Name, r.Phase)
		}
		return all
	}
	for want, got := range map[string]string{
		"db rolled-out, web blocked, ": outcomes(upgrade().Succeed(), web()),
		"db rolled-out, web waiting, ": outcomes(upgrade().Succeed(), web(), rt.Applied("front", oldCommit), rt.Cloned("fleet", newCommit)),
		"db rolled-out, ":              outcomes(upgrade().Succeed().Ask("2.1.0").Start().Succeed(), web()),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestArtifactGenerator(t *testing.T) {
	const content = "sha256:abcdef"
	fleet := rt.Cloned("fleet", newCommit)
	generator := func(from rt.Git) rt.Raw { return rt.Generator("split", from) }
	artifact := rt.Raw(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: ExternalArtifact, metadata: {name: part},
  spec: {sourceRef: {kind: ArtifactGenerator, name: split}}, status: {artifact: {revision: "latest@` + content + `", digest: "` + content + `"}}}`)
	infra := func(applied string) rt.Kustomization {
		k := rt.Applied("infra", oldCommit).With("sourceRef: {kind: ExternalArtifact, name: part}")
		k.Status.LastAppliedRevision, k.Status.LastAttemptedRevision = applied, applied
		return k
	}
	db := db().AppliedBy("infra")
	const waits, ready = "db waits for Kustomization apps/infra, which ", "db is ready and runs 1.4.0"
	tell(t, []story{
		{name: "not generated", revision: newCommit, states: states(db, infra("latest@"+content), artifact, generator(rt.Cloned("fleet", oldCommit)), fleet),
			want: "waiting", sentence: waits + "waits for ExternalArtifact apps/part, which has not yet been generated from commit 222222222222"},
		{name: "not applied", revision: newCommit, states: states(db, infra("latest@sha256:0"), artifact, generator(fleet), fleet),
			want: "waiting", sentence: waits + "has not yet applied commit 222222222222"},
		{name: "applied", revision: newCommit, states: states(db, infra("latest@"+content), artifact, generator(fleet), fleet), want: "rolled-out", sentence: ready},
		{name: "no generator to be read", revision: newCommit, states: states(db, infra("latest@"+content), artifact, fleet), want: "rolled-out", sentence: ready},
	})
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
			want: "waiting", sentence: "web needs db >=2.0.0; db runs 1.4.0 and is not being upgraded, and is applied by " + cause},
		{name: "missing", states: states(web, broken),
			want: "waiting", sentence: "web needs db >=2.0.0; db does not exist, and may be yet to come from " + cause},
	})
}
