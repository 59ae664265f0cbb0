package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/text/encoding/unicode"

	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/testing/charttest"
)

var update = flag.Bool("update", false, "rewrite the files that the scripts compare output with")

const rangedRelease = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: web
  namespace: apps
  annotations:
    helmlatch.io/depends-on: '[{name: db, version: ">=1.0.0"}]'
spec:
  chartRef: {kind: OCIRepository, name: web}
`

// TestMain puts helmlatch on PATH, as a copy of the test binary.
func TestMain(m *testing.M) {
	repo.ServeWorker()
	version = "v1.2.3" // A report states it.
	testscript.Main(m, map[string]func(){"helmlatch": main})
}

// TestScripts runs the commands that need no cluster.
func TestScripts(t *testing.T) {
	testscript.Run(t, scripts("testdata/script"))
}

// scripts returns the settings for a folder of scripts, which also run with variables given as NAME=VALUE.
func scripts(dir string, variables ...string) testscript.Params {
	return testscript.Params{
		Dir: dir, UpdateScripts: *update, RequireExplicitExec: true, RequireUniqueNames: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "resave": resave, "replace": replace, "registry": registry},
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, gitVariables()...), variables...)
			env.Setenv("XDG_CACHE_HOME", env.WorkDir+"/.tmp/cache")
			env.Values[registryKey{}] = new(*charttest.Server)
			return nil
		},
	}
}

// gitVariables let git commit, whatever its settings on this machine are.
func gitVariables() []string {
	return []string{
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull,
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.com", "GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.com",
	}
}

// exits is exec with an exact exit code, and requires a fix for each error: exits CODE PROGRAM ARG...
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE PROGRAM ARG...")
	}
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	for finding := range strings.SplitSeq(ts.ReadFile("stdout"), "\n\n") {
		if strings.Contains(finding, ": error: ") && !strings.Contains(finding, "fix: ") {
			ts.Fatalf("an error has no fix:\n%s", finding)
		}
	}
}

// replace edits the first match in a file, with \n for a line break: replace FILE OLD NEW
func replace(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: replace FILE OLD NEW")
	}
	lines := strings.NewReplacer(`\n`, "\n")
	before, after, found := strings.Cut(ts.ReadFile(args[0]), lines.Replace(args[1]))
	if !found {
		ts.Fatalf("%s has no %q", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(before+lines.Replace(args[2])+after), 0o600))
}

// resave writes a file again as another editor would: resave FILE FORM...
func resave(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: resave FILE FORM...")
	}
	text := ts.ReadFile(args[0])
	for _, form := range args[1:] {
		var err error
		switch form {
		case "crlf":
			text = strings.ReplaceAll(text, "\n", "\r\n")
		case "bom":
			text = "\uFEFF" + text
		case "utf-16le":
			text, err = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().String(text)
		case "utf-16be":
			text, err = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewEncoder().String(text)
		default:
			ts.Fatalf("unknown form %s", form)
		}
		ts.Check(err)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}
