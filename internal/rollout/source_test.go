package rollout_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
)

func TestOCIRepository(t *testing.T) {
	source := func() rt.OCI { return rt.Fetched("db", "1.4.0") }
	bumped := func() rt.OCI { return source().Edit("ref: {tag: 2.0.0}") }
	fetched := func() rt.OCI { return bumped().Fetch("2.0.0", "") }
	db := func() rt.Release { return rt.InstalledFrom(source()) }
	tell(t, []story{
		{name: "installed", states: states(db(), source()),
			want: "rolled-out", sentence: "db is ready and runs 1.4.0"},
		{name: "a new tag, not fetched", states: states(db(), bumped()),
			want: "waiting", sentence: "db waits for OCIRepository apps/db, which has not yet fetched 2.0.0"},
		{name: "a tag that is not there", states: states(db(), bumped().Fail("MANIFEST_UNKNOWN")),
			want: "waiting", sentence: "db waits for OCIRepository apps/db, which cannot fetch 2.0.0: MANIFEST_UNKNOWN"},
		{name: "a new tag on a suspended source", states: states(db(), bumped().Edit("suspend: true").Fetch("1.4.0", "")),
			want: "blocked", sentence: "db waits for OCIRepository apps/db, which is suspended, so it does not fetch 2.0.0"},
		{name: "a new tag, fetched", states: states(db(), fetched()),
			want: "pending", sentence: "db waits for helm-controller to pick up 2.0.0"},
		{name: "the same tag, pushed again", states: states(db(), source().Fetch("1.4.0", "again")),
			want: "pending", sentence: "db waits for helm-controller to pick up 1.4.0"},
		{name: "a range that has moved", states: states(db(), source().Edit("ref: {semver: 1.x}").Fetch("1.5.0", "")),
			want: "pending", sentence: "db waits for helm-controller to pick up 1.5.0"},
		{name: "a failure of the tag before", states: states(db().StartFrom(source()).Fail("timeout").GiveUp(), fetched()),
			want: "pending", sentence: "db waits for helm-controller to pick up 2.0.0"},
		{name: "a new tag, rolled out", states: states(db().StartFrom(fetched()).Succeed(), fetched()),
			want: "rolled-out", sentence: "db is ready and runs 2.0.0"},
		{name: "a registry that is down changes nothing", states: states(db(), source().Fail("503")),
			want: "rolled-out", sentence: "db is ready and runs 1.4.0"},
		{name: "Ready, and its source is gone", states: states(db()),
			want: "rolled-out", sentence: "db is ready and runs 1.4.0"},
		{name: "no such source", states: states(db().Obstruct("ArtifactFailed", "could not get Source object")),
			want: "waiting", sentence: "db waits for OCIRepository apps/db, which does not exist"},
	})
}

func TestDigests(t *testing.T) {
	first := rt.Fetched("db", "2.0.0")
	_, digest, _ := strings.Cut(first.Status.Artifact.Revision, "@")
	stale := rt.Fetched("db", "2.0.0").Edit("ref: {tag: 1.0.0, digest: '"+digest+"'}").Fetch("2.0.0", "")
	inline := func(digest string) rt.Raw {
		var o map[string]any
		must(t, json.Unmarshal(rt.JSON(t, rt.InstalledFrom(first), rt.Namespace), &o))
		o["spec"] = json.RawMessage(`{"chart": {"kind": "OCIRepository", "spec": {"ref": {"tag": "2.0.0", "digest": "` + digest + `"}}}}`)
		raw, err := json.Marshal(o)
		must(t, err)
		return rt.Raw(raw)
	}
	tell(t, []story{
		{name: "a stale tag beside a digest", states: states(rt.InstalledFrom(first), stale), want: "rolled-out", sentence: "db is ready and runs 2.0.0"},
		{name: "and the version in the argument", states: states(rt.InstalledFrom(first), stale), target: "db@2.0.0",
			want: "rolled-out", sentence: "db is ready and runs 2.0.0"},
		{name: "inline", states: states(inline(digest)), want: "rolled-out", sentence: "db is ready and runs 2.0.0"},
		{name: "inline, bumped", states: states(inline("sha256:" + newCommit)),
			want: "pending", sentence: "db waits for helm-controller to pick up sha256:222222222222"},
	})
}

func TestHelmChart(t *testing.T) {
	chart := func(kind, version, status string) rt.Raw {
		return rt.Raw(fmt.Sprintf(`{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmChart, metadata: {name: apps-db, generation: 1},
  spec: {chart: db, version: %q, sourceRef: {kind: %s, name: fleet}}, status: {observedGeneration: 1, %s}}`, version, kind, status))
	}
	charted := func(r rt.Release) rt.Release {
		r.Status.HelmChart = "apps/apps-db"
		return r
	}
	unready := func() rt.Release {
		return charted(db().Ask("2.0.0").Obstruct("SourceNotReady", "HelmChart is not ready"))
	}
	floating := func() rt.Release { return charted(rt.Created("db", "1.x").StartAt("1.4.0").Succeed()) }
	repository := func(conditions string) rt.Raw {
		return rt.Raw("{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: fleet}, status: {conditions: [" + conditions + "]}}")
	}
	const noVersion = `conditions: [{type: Ready, status: "False", message: no such version}, {type: Stalled, status: "True", reason: InvalidChartReference}]`
	tell(t, []story{
		{name: "the release's status alone", states: states(unready()),
			want: "waiting", sentence: "db waits for its chart: HelmChart is not ready"},
		{name: "a version that the next index may bring", states: states(unready(), chart("HelmRepository", "2.0.0", noVersion), repository("")),
			want: "waiting", sentence: "db waits for HelmChart apps/apps-db, which cannot fetch 2.0.0: no such version"},
		{name: "a repository that refuses", states: states(unready(), chart("HelmRepository", "2.0.0", noVersion), repository(`{type: Ready, status: "False", message: "401"}`)),
			want: "waiting", sentence: "db waits for HelmChart apps/apps-db, which waits for HelmRepository apps/fleet, which cannot fetch its latest change: 401"},
		{name: "a range that has moved", states: states(floating(), chart("HelmRepository", "1.x", "artifact: {revision: 1.5.0}")),
			want: "pending", sentence: "db waits for helm-controller to pick up 1.5.0"},
		{name: "a chart in Git that trails its repository",
			states: states(floating(), chart("GitRepository", "*", `artifact: {revision: 1.4.0}, observedSourceArtifactRevision: "main@sha1:`+oldCommit+`"`), rt.Cloned("fleet", newCommit)),
			want:   "waiting", sentence: "db waits for HelmChart apps/apps-db, which has not yet fetched its latest change"},
	})
}

func TestVersionInTheArgument(t *testing.T) {
	floating := func() rt.Release { return rt.Created("db", ">=1").StartAt("1.4.0") }
	tell(t, []story{
		{name: "not yet applied", states: states(db()), target: "db@2.0.0",
			want: "pending", sentence: "db still asks for 1.4.0, not 2.0.0"},
		{name: "a failure of another version", states: states(rolledBack()), target: "db@2.0.1",
			want: "pending", sentence: "db still asks for 2.0.0, not 2.0.1"},
		{name: "a range that has not moved", states: states(floating().Succeed()), target: "db@2.0.0",
			want: "pending", sentence: "db runs 1.4.0, and Flux has not yet moved it to 2.0.0"},
		{name: "a range that failed on another version", states: states(floating().Fail("timeout").GiveUp()), target: "db@2.0.0",
			want: "pending", sentence: "db last tried 1.4.0, not yet 2.0.0"},
		{name: "reached", states: states(upgrade().Succeed()), target: "apps/db@v2.0.0",
			want: "rolled-out", sentence: "db is ready and runs 2.0.0"},
		{name: "a range", states: states(upgrade().Succeed()), target: "db@2.x",
			want: "rolled-out", sentence: "db is ready and runs 2.0.0"},
	})
}
