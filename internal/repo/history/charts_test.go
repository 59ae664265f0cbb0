package history_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/chart/fetch"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/history"
	"github.com/helmlatch/helmlatch/internal/testing/charttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func TestMain(m *testing.M) {
	chart.ServeWorker()
	os.Exit(m.Run())
}

func TestAnUnchangedReleaseIsRenderedOnceForBothCommits(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(name, text string) {
		testenv.Must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		testenv.Must(t, os.WriteFile(name, []byte(text), 0o600))
	}
	release := func(name, values string) {
		write("apps/"+name+".yaml", fmt.Sprintf(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: flux-system},
  spec: {chart: {spec: {chart: web, sourceRef: {kind: GitRepository, name: flux-system}}}, values: %s}}`, name, values))
	}
	for name, text := range charttest.New("web", "1.0.0", "crds/a.yaml", charttest.CRD("a.example.com", "Kiln", "v1")).Files {
		write("web/"+name, text)
	}
	for _, name := range []string{"a", "b", "c"} {
		release(name, "{}")
	}
	commit := "git init -q && git add . && git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm base"
	testenv.Must(t, testenv.Run(exec.CommandContext(t.Context(), "sh", "-c", commit)).Err())
	release("b", "{replicas: 2}")

	renderer, err := chart.New(chart.Options{Fetch: fetch.Options{Offline: true}})
	testenv.Must(t, err)
	defer renderer.Close()
	o := repo.Options{Root: ".", Charts: renderer}
	_, err = repo.Load(t.Context(), []string{"apps"}, o)
	testenv.Must(t, err)
	earlier, err := history.Base(t.Context(), "HEAD", []string{"apps"}, o)
	testenv.Must(t, err)
	defer earlier.Close()
	base := earlier.Clusters
	for _, r := range base[0].Graph.Releases() {
		if r.APIs == nil || len(r.APIs.Provides) != 1 {
			t.Errorf("at the base, %s has the APIs %v: %v", r.ID, r.APIs, base[0].Problems)
		}
	}
	if got := renderer.Renderings(); got != 4 {
		t.Errorf("%d renderings, want one for each of three releases, and one for the change", got)
	}
}
