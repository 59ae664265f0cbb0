//go:build flux

package flux_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func TestCheckLeavesOutLinksAsSourceControllerDoes(t *testing.T) {
	flux.WithoutHelmlatch(t)
	binary, err := testenv.Binary(t.Context())
	testenv.Must(t, err)
	r := newRealRepo(t)
	dir, entry := r.origin.checkout, t.TempDir()
	writeFiles(t, entry, map[string]string{"sync.yaml": `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: fleet}}
`})
	push := func(files map[string]string, wantCode int, want string) string {
		t.Helper()
		writeFiles(t, dir, files)
		r.origin.git("add", ".")
		r.origin.git("commit", "--message=change")
		r.request(&sourcev1.GitRepository{ObjectMeta: metav1.ObjectMeta{Namespace: r.Name, Name: syncName}})
		result := testenv.Run(exec.CommandContext(t.Context(), binary, "check", entry, "--source", "GitRepository/flux-system/fleet="+dir))
		if fixture.WantText(t, result.Stdout, want); result.Code != wantCode {
			t.Errorf("check exits %d, want %d:\n%s%s", result.Code, wantCode, result.Stdout, result.Stderr)
		}
		return r.origin.git("rev-parse", "HEAD")
	}

	testenv.Must(t, os.Symlink("web.txt", filepath.Join(dir, "web.yaml")))
	sha := push(map[string]string{
		"db.yaml": fixture.Manifests(r.Name, fixture.Release{Name: "db"}), "web.txt": fixture.Manifests(r.Name, fixture.Release{Name: "web"}),
	}, 0, "Flux applies nothing through it")
	testenv.Eventually(t, func() error {
		if got := r.kustomization().Status.LastAppliedRevision; got != gitRevision(sha) {
			return fmt.Errorf("it has applied %q", got)
		}
		return nil
	})
	r.WantReleases("db")

	push(map[string]string{"kustomization.yaml": "resources: [db.yaml, web.yaml]\n"}, 1, "web.yaml is reached through a symbolic link")
	r.awaitRefusal("web.yaml: no such file or directory")
}
