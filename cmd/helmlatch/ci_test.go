package main

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

const (
	oldFault = "old depends on default/gone"
	newFault = "new depends on default/gone"
)

// pullRequest returns a clone of a branch that adds a fault to a base that has one already.
func pullRequest(t *testing.T, cloneFlags string) (clone, base string) {
	t.Helper()
	faulty := func(name string) string {
		return "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: " + name + "}\nspec: {dependsOn: [{name: gone}]}\n"
	}
	dir := t.TempDir()
	writeFiles(t, dir, map[string]string{
		"origin/.helmlatch.yaml":        "clusters: [clusters/prod]",
		"origin/clusters/prod/old.yaml": faulty("old"), "new.yaml": faulty("new"),
		"my policy.yaml": "{apiVersion: helmlatch.io/v1, kind: HelmReleasePolicy, metadata: {name: p}, spec: {rules: {missing-dependency: {action: warn}}}}",
	})
	result := shell(t, dir, `cd origin
		git init -q -b main && git add . && git commit -q -m base && git rev-parse HEAD
		git checkout -q -b change && cp ../new.yaml clusters/prod && git add . && git commit -q -m change
		git clone -q `+cloneFlags+` "file://$PWD" ../clone`)
	testenv.Must(t, result.Err())
	return filepath.Join(dir, "clone"), strings.TrimSpace(result.Stdout)
}

func decodeYAML[T any](t *testing.T, text string) (value T) {
	t.Helper()
	testenv.Must(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

// reports fails unless a job ended with the code, and its output has exactly those of the two faults.
func reports(t *testing.T, job string, got testenv.Result, code int, faults ...string) {
	t.Helper()
	found := slices.DeleteFunc([]string{oldFault, newFault}, func(fault string) bool { return !strings.Contains(got.Stdout, fault) })
	if got.Code != code || !slices.Equal(found, faults) {
		t.Errorf("%s: want exit code %d and %q, got %d and\n%s%s", job, code, faults, got.Code, got.Stdout, got.Stderr)
	}
}

func bothFaultsIn(t *testing.T, path string) {
	t.Helper()
	text, err := os.ReadFile(path)
	testenv.Must(t, err)
	reports(t, filepath.Base(path), testenv.Result{Stdout: string(text)}, 0, oldFault, newFault)
}

type step struct {
	ID, Run   string
	Env, With map[string]string
}

type compositeAction struct {
	Inputs map[string]struct{ Default string }
	Runs   struct{ Steps []step }
}

func (a compositeAction) step(id string) step {
	return a.Runs.Steps[slices.IndexFunc(a.Runs.Steps, func(s step) bool { return s.ID == id })]
}

// runAction runs the step "check" of action.yml, as a runner would with these inputs.
func runAction(t *testing.T, dir string, with map[string]string, variables ...string) testenv.Result {
	t.Helper()
	action := decodeYAML[compositeAction](t, projectFile(t, "action.yml"))
	values, page := map[string]string{}, projectFile(t, "docs/ci.md")
	for name, input := range action.Inputs {
		values[name] = input.Default
		if !strings.Contains(page, "| `"+name+"` |") {
			t.Errorf("the input %s is not documented", name)
		}
	}
	if maps.Copy(values, with); len(values) != len(action.Inputs) {
		t.Fatalf("the action lacks one of the inputs %v", with)
	}
	check := action.step("check")
	temp := t.TempDir()
	variables = append([]string{"RUNNER_TEMP=" + temp, "GITHUB_STEP_SUMMARY=" + temp + "/summary", "GITHUB_OUTPUT=" + temp + "/output"}, variables...)
	for name, expression := range check.Env {
		if strings.HasPrefix(expression, "${{ github.event.") { // The caller's variables stand for the event.
			continue
		}
		value, known := values[strings.TrimSuffix(strings.TrimPrefix(expression, "${{ inputs."), " }}")]
		if !known {
			t.Fatalf("%s names no input", expression)
		}
		variables = append(variables, name+"="+value)
	}
	return shell(t, dir, check.Run, variables...)
}

func TestGitHubAction(t *testing.T) {
	files, _ := examples(t, "docs/ci.md")
	workflow := decodeYAML[struct {
		Jobs map[string]struct{ Steps []step }
	}](t, files[".github/workflows/helmlatch.yaml"])
	documented := workflow.Jobs["check"].Steps[1].With
	clone, base := pullRequest(t, "--depth=1")
	documented["base"] = base
	got := runAction(t, clone, documented, "GITHUB_STEP_SUMMARY=../summary", "GITHUB_OUTPUT=../output")
	summary := shell(t, clone, `cmp ../summary "$(sed -n 's/^markdown-file=//p' ../output)" && cat ../summary`)
	if !strings.HasPrefix(summary.Stdout, "## helmlatch: 1 new error\n\n**Plan:** 1 install") {
		t.Errorf("the job summary and the output: %s%s", summary.Stdout, summary.Stderr)
	}
	reports(t, "a shallow checkout", got, 1, newFault)
	if want := "::error title=helmlatch missing-dependency,file=clusters/prod/new.yaml,line=4,"; !strings.HasPrefix(got.Stdout, want) {
		t.Errorf("want %s, got %s", want, got.Stdout)
	}
	reports(t, "no base", runAction(t, clone, map[string]string{"base": ""}), 1, oldFault, newFault)
	reports(t, "a remote branch", runAction(t, clone, map[string]string{"base": "origin/main"}), 1, newFault)
	reports(t, "no such base", runAction(t, clone, map[string]string{"base": "absent"}), 128)
	reports(t, "settings that are absent", runAction(t, clone, map[string]string{"base": "", "config": "absent.yaml"}), 2)
	reports(t, "a path is no flag", runAction(t, clone, map[string]string{"base": "", "paths": "--help"}), 2)

	with := map[string]string{"base": "main", "policy": "../my policy.yaml\n", "sarif-file": "out.sarif"}
	reports(t, "a branch and a policy", runAction(t, clone, with), 0, newFault)
	bothFaultsIn(t, filepath.Join(clone, "out.sarif"))
	with["fail-on"] = "warning"
	reports(t, "failing on warnings", runAction(t, clone, with), 1, newFault)
}

func TestTheActionCountsOnlyThePullRequestsCommits(t *testing.T) {
	clone, base := pullRequest(t, "")
	dir := filepath.Dir(clone)
	// Someone else adds a fault to main, and GitHub merges the pull request into that.
	result := shell(t, dir, `cd origin && git rev-parse change && git checkout -q main
		sed 's/name: old/name: theirs/' clusters/prod/old.yaml > clusters/prod/theirs.yaml && git rm -q clusters/prod/old.yaml
		git add . && git commit -q -m theirs && git rev-parse main
		git checkout -q -b merge && git merge -q --no-ff -m merge change
		git clone -q --depth=1 "file://$PWD" ../merged && git -C ../clone fetch -q`)
	testenv.Must(t, result.Err())
	commits := strings.Fields(result.Stdout)
	for checkout, eventBase := range map[string]string{"merged": base, "clone": commits[1]} {
		got := runAction(t, filepath.Join(dir, checkout), map[string]string{"base": eventBase}, "PR_BASE="+eventBase, "PR_HEAD="+commits[0])
		if reports(t, checkout, got, 1, newFault); strings.Contains(got.Stdout, "theirs") {
			t.Errorf("%s: another's commit counts:\n%s", checkout, got.Stdout)
		}
	}
}

func TestGitLabJob(t *testing.T) {
	files, _ := examples(t, "docs/ci.md")
	job := decodeYAML[map[string]struct {
		Script    []string
		After     []string `json:"after_script"`
		Artifacts struct{ Reports struct{ Codequality string } }
	}](t, files[".gitlab-ci.yml"])["helmlatch"]
	clone, base := pullRequest(t, "")
	script := strings.Join(job.Script, "\n")
	reports(t, "a merge request", shell(t, clone, script, "CI_MERGE_REQUEST_DIFF_BASE_SHA="+base), 1, newFault)
	bothFaultsIn(t, filepath.Join(clone, job.Artifacts.Reports.Codequality))
	comments := make(chan string, 1)
	gitlab := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		comments <- r.URL.Path + " " + r.Header.Get("PRIVATE-TOKEN") + " " + r.PostFormValue("body")
	}))
	defer gitlab.Close()
	testenv.Must(t, shell(t, clone, job.After[0], "CI_API_V4_URL="+gitlab.URL, "CI_MERGE_REQUEST_PROJECT_ID=1", "CI_MERGE_REQUEST_IID=2", "COMMENT_TOKEN=t", "no_proxy=*").Err())
	if len(comments) == 0 || !strings.HasPrefix(<-comments, "/projects/1/merge_requests/2/notes t ## helmlatch: 1 new error") {
		t.Error("the plan was not posted")
	}
	reports(t, "a branch", shell(t, clone, script, "CI_MERGE_REQUEST_DIFF_BASE_SHA="), 1, oldFault, newFault)
}
