package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/helmlatch/helmlatch/internal/testing/charttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// registry serves each folder NAME/VERSION below DIR as a chart, and puts its address in place of HOST in some
// files: registry DIR FILE... After that, "registry count" prints how many connections it has had since the last time.
func registry(ts *testscript.TestScript, _ bool, args []string) {
	running := ts.Value(registryKey{}).(**charttest.Server)
	if args[0] == "count" {
		_, err := ts.Stdout().Write([]byte(strconv.FormatInt((*running).Connections.Swap(0), 10) + " connections\n"))
		ts.Check(err)
		return
	}
	s := charttest.Start()
	*running = s
	ts.Defer(s.Close)
	folders, _ := filepath.Glob(ts.MkAbs(args[0] + "/*/*"))
	for _, folder := range folders {
		c := charttest.New(filepath.Base(filepath.Dir(folder)), filepath.Base(folder))
		ts.Check(fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				c.Files[name] = ts.ReadFile(filepath.Join(folder, name))
			}
			return err
		}))
		s.Publish(c)
	}
	for _, file := range args[1:] {
		ts.Check(os.WriteFile(ts.MkAbs(file), []byte(strings.ReplaceAll(ts.ReadFile(file), "HOST", s.Host)), 0o600))
	}
}

type registryKey struct{}

func TestTheCIJobsKeepChartsWhereTheirCachesLook(t *testing.T) {
	s := charttest.Start(charttest.New("web", "1.0.0"))
	defer s.Close()
	dir, temp := t.TempDir(), t.TempDir()
	writeFiles(t, dir, map[string]string{"web.yaml": `
{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, spec: {chartRef: {kind: OCIRepository, name: web}}}
---
{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: web}, spec: {url: "` + s.OCI + `/web", ref: {tag: 1.0.0}}}`})
	cached := func(job, folder string) {
		t.Helper()
		if got := shell(t, dir, `helmlatch check --charts --offline --fail-on warning --cache-dir "$CACHE"`, "CACHE="+folder); got.Code != 0 {
			t.Errorf("%s: %v", job, got.Err())
		}
	}

	testenv.Must(t, runAction(t, dir, map[string]string{"base": "", "charts": "true"}, "RUNNER_TEMP="+temp).Err())
	steps := decodeYAML[struct{ Runs struct{ Steps []step } }](t, projectFile(t, "action.yml")).Runs.Steps
	identify, save := steps[len(steps)-2], steps[len(steps)-1]
	// Without the input, a private chart must not reach a cache that forks can read.
	saved, onlyBuilds := strings.CutSuffix(save.With["path"], "${{ inputs.charts != 'true' && '/builds' || '' }}")
	if !onlyBuilds {
		t.Errorf("the action saves %s", saved)
	}
	cached("the action", strings.Replace(saved, "${{ runner.temp }}", temp, 1))
	if got := shell(t, dir, identify.Run, "RUNNER_TEMP="+temp, "GITHUB_OUTPUT="+filepath.Join(temp, "out")); got.Code != 0 {
		t.Error(got.Err())
	} else if out, _ := os.ReadFile(filepath.Join(temp, "out")); !strings.HasPrefix(string(out), "key=helmlatch-cache-") {
		t.Errorf("the action names its cache %q", out)
	}

	files, _ := examples(t, "docs/ci.md")
	job := decodeYAML[map[string]struct {
		Script []string
		Cache  struct{ Paths []string }
	}](t, files[".gitlab-ci.yml"])["helmlatch"]
	testenv.Must(t, shell(t, dir, strings.Join(job.Script, "\n"), "CI_MERGE_REQUEST_DIFF_BASE_SHA=").Err())
	cached("the GitLab job", job.Cache.Paths[0])
}
