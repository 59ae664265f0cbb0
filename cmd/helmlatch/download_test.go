package main

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// published makes a repository with this project's scripts, laid out as GitHub serves one. Its program
// only says whether it was built or released. v1.0.0 has a release, v1.1.0 a damaged one, and v1.2.0 none.
func published(t *testing.T) (dir string) {
	t.Helper()
	dir = t.TempDir()
	writeFiles(t, dir, map[string]string{
		"hack/download.sh":      projectFile(t, "hack/download.sh"),
		"hack/pre-commit.sh":    projectFile(t, "hack/pre-commit.sh"),
		"go.mod":                "module example.com/helmlatch\n\ngo 1.21\n",
		"cmd/helmlatch/main.go": "package main\n\nfunc main() { println(\"built\") }\n",
	})
	testenv.Must(t, shell(t, dir, `chmod +x hack/*
		git init -q -b main && git add .
		for tag in v1.0.0 v1.1.0 v1.2.0; do git commit -q --allow-empty -m $tag && git tag -a -m $tag $tag; done
		git commit -q --allow-empty -m untagged
		for version in 1.0.0 1.1.0; do (
			mkdir -p releases/download/v$version && cd releases/download/v$version
			printf '#!/bin/sh\necho released "$@" >&2\n' > helmlatch && chmod +x helmlatch
			archive=helmlatch_${version}_$PLATFORM.tar.gz
			tar -czf $archive helmlatch
			echo "$(openssl dgst -sha256 -r $archive | cut -d ' ' -f 1)  $archive" > flux-helmlatch_${version}_checksums.txt
		) done
		echo >> releases/download/v1.1.0/helmlatch_1.1.0_$PLATFORM.tar.gz`, "PLATFORM="+runtime.GOOS+"_"+runtime.GOARCH).Err())
	return dir
}

func TestTheActionUsesAReleaseWhereThereIsOne(t *testing.T) {
	origin := published(t)
	script := decodeYAML[compositeAction](t, projectFile(t, "action.yml")).step("release").Run
	for ref, want := range map[string]string{"v1.0.0": "found", "v1.1.0": "failed", "v1.2.0": "absent", "main": "absent", "": "absent", "v1.0.0/../v1.0.0": "absent"} {
		temp := t.TempDir()
		result := shell(t, temp, script, "ACTION_PATH="+origin, "ACTION_URL=file://"+origin, "ACTION_REF="+ref, "RUNNER_TEMP="+temp, "GITHUB_OUTPUT=output")
		output, _ := os.ReadFile(filepath.Join(temp, "output"))
		got := "absent"
		if result.Code != 0 {
			got = "failed"
		} else if string(output) == "found=true\n" {
			got = "found"
		}
		if runs := shell(t, temp, "helmlatch-bin/helmlatch").Code == 0; got != want || runs != (want == "found") {
			t.Errorf("%q: the release was %s, want %s; a binary runs: %t\n%s", ref, got, want, runs, result.Stderr)
		}
	}
}

func TestPreCommitHook(t *testing.T) {
	type hook struct {
		ID, Entry, Language string
		Args                []string
	}
	files, _ := examples(t, "docs/ci.md")
	used := decodeYAML[struct{ Repos []struct{ Hooks []hook } }](t, files[".pre-commit-config.yaml"]).Repos[0].Hooks[0]
	hooks := decodeYAML[[]hook](t, projectFile(t, ".pre-commit-hooks.yaml"))
	args := " " + strings.Join(used.Args, " ")
	clone, base := pullRequest(t, "")
	testenv.Must(t, shell(t, clone, "git reset -q --soft "+base).Err())
	for _, h := range hooks {
		if h.Language != "script" {
			reports(t, h.ID, shell(t, clone, h.Entry+args), 1, newFault)
		}
	}

	origin := published(t)
	entry := hooks[slices.IndexFunc(hooks, func(h hook) bool { return h.ID == used.ID })].Entry
	for rev, want := range map[string]string{"v1.0.0": "released check --base=HEAD\n", "v1.1.0": "does not match its checksum\n", "v1.2.0": "built\n", "main": "built\n"} {
		// This is how pre-commit clones.
		hooked := t.TempDir()
		testenv.Must(t, shell(t, hooked, "git init -q && git remote add origin file://"+origin+" && git fetch -q --depth=1 origin "+rev+" && git checkout -q FETCH_HEAD").Err())
		got := shell(t, clone, hooked+"/"+entry+args, "GIT_DIR="+filepath.Join(clone, ".git"))
		if !strings.HasSuffix(got.Stderr, want) || (got.Code != 0) != (rev == "v1.1.0") {
			t.Errorf("%s: want %q, got exit code %d and %q", rev, want, got.Code, got.Stderr)
		}
	}
}
