package rollout_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// commitBase makes a repository of a folder, and commits what it has.
func commitBase(t *testing.T, dir string) {
	for _, args := range []string{"init -q", "add .", "commit -qm base"} {
		identity := []string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"}
		testenv.Must(t, testenv.Run(exec.Command("git", append(identity, strings.Fields(args)...)...)).Err())
	}
}

func save(t *testing.T, dir, name, text string) {
	testenv.Must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700))
	testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
}

func TestWatchACommitThatOnlyDeletes(t *testing.T) {
	const before, after = "1111111111111111111111111111111111111111", "2222222222222222222222222222222222222222"
	n, dir := newNamespace(t), t.TempDir()
	save(t, dir, "cluster/sync.yaml", fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: front, namespace: %s},
  spec: {path: ./releases, prune: true, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}`, n.Name))
	// The folder has no kustomization.yaml, and the release that stays has values.
	stays := fixture.Release{Name: "stays", Spec: []string{"values: {replicas: 2}"}}
	save(t, dir, "releases/all.yaml", fixture.Manifests(n.Name, stays, fixture.Release{Name: "web"}))
	commitBase(t, dir)
	save(t, dir, "releases/all.yaml", fixture.Manifests(n.Name, stays))
	web, front := rt.Installed("web", "1.0.0").AppliedBy("front"), rt.Applied("front", before)
	web.Finalizers = []string{"example.com/uninstall"}
	n.put(web, front, rt.Cloned("fleet", after))

	w := n.Watch("--from", filepath.Join(dir, "cluster"), "--root", dir, "--base", "HEAD", "--revision", after)
	w.Await("web waiting 1.0.0: waits for Kustomization")
	testenv.Must(t, n.Cluster.Admin.Delete(t.Context(), n.Release("web")))
	n.put(front.Apply(after))
	w.Await("web uninstalling")
	testenv.Must(t, n.Cluster.Admin.Patch(t.Context(), n.Release("web"), client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
	w.End(0, "web rolled-out")
}

func TestWatchBehindAnEncryptedSecretGenerator(t *testing.T) {
	n, dir := newNamespace(t), t.TempDir()
	save(t, dir, "release.yaml", fixture.Manifests(n.Name, fixture.Release{Name: "web", Spec: []string{"valuesFrom: [{kind: Secret, name: values}]"}}))
	save(t, dir, "values.enc.yaml", "password: ENC[AES256_GCM,data:AA==,type:str]\nsops: {version: 3.9.0}\n")
	save(t, dir, "names.yaml", "nameReference: [{kind: Secret, fieldSpecs: [{kind: HelmRelease, path: spec/valuesFrom/name}]}]")
	save(t, dir, "kustomization.yaml", "{namespace: "+n.Name+", resources: [release.yaml], configurations: [names.yaml], secretGenerator: [{name: values, files: [values.yaml=values.enc.yaml]}]}")
	n.put(rt.Installed("web", "1.0.0").With("valuesFrom: [{kind: Secret, name: values-2222222222}]"))
	fixture.WantText(t, n.CLI(0, "watch", "--from", dir, "--timeout=0").Stdout, "is generated from encrypted files")
}

func TestWatchFromManifests(t *testing.T) {
	n := newNamespace(t)
	dir := t.TempDir()
	write := func(releases ...fixture.Release) {
		save(t, dir, "releases.yaml", fixture.Manifests(n.Name, releases...))
	}
	write(fixture.Release{Name: "db", OCI: true}, fixture.Release{Name: "untouched"}, fixture.Release{Name: "web"})
	commitBase(t, dir)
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
