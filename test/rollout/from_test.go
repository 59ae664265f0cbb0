package rollout_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func TestWatchFromManifests(t *testing.T) {
	n := newNamespace(t)
	dir := t.TempDir()
	write := func(releases ...fixture.Release) {
		testenv.Must(t, os.WriteFile(filepath.Join(dir, "releases.yaml"), []byte(fixture.Manifests(n.Name, releases...)), 0o600))
	}
	git := func(args ...string) {
		cmd := exec.Command("git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}, args...)...)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("git %v: %v\n%s", args, err, out)
		}
	}
	write(fixture.Release{Name: "db", OCI: true}, fixture.Release{Name: "untouched"}, fixture.Release{Name: "web"})
	git("init", "-q")
	git("add", ".")
	git("commit", "-qm", "base")
	source := rt.Fetched("db", "1.0.0")
	db, web := rt.InstalledFrom(source), rt.Installed("web", "1.0.0")
	n.put(source, db, web, rt.Installed("untouched", "1.0.0").With("suspend: true"))

	n.Watch("--from", dir).End(1, "db rolled-out 1.0.0", "untouched suspended 1.0.0", "web rolled-out 1.0.0")
	n.Watch("--from", dir, "--base", "HEAD").End(0)

	// A new tag, a change to the values alone, and a new release: the cluster is Ready without any of them.
	const values = "values: {replicas: 2, empty: null}"
	write(fixture.Release{Name: "db", OCI: true, Version: "2.0.0"}, fixture.Release{Name: "untouched"},
		fixture.Release{Name: "web", Spec: []string{values}}, fixture.Release{Name: "worker"})
	w := n.Watch("--from", dir, "--base", "HEAD")
	w.Await("db pending 1.0.0 → 2.0.0: still asks for 1.0.0, not 2.0.0")
	w.Await("web pending 1.0.0: does not yet have the values")
	w.Await("worker missing")
	n.put(source.Edit("ref: {tag: 2.0.0}").Fetch("2.0.0", ""), db.StartFrom(source).Succeed(), rt.Installed("worker", "1.0.0"))
	n.put(web.Edit("values: {replicas: 2}").Start().Succeed())
	w.End(0, "db rolled-out 2.0.0", "web rolled-out 1.0.0", "worker rolled-out 1.0.0")
}
