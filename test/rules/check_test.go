package rules

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

type finding struct{ Rule, Severity, Kind, Object, Message, Fix string }

func (f finding) String() string {
	return fmt.Sprintf("%s on %s: %s [%s]", f.Severity, strings.TrimSpace(f.Kind+" "+f.Object), f.Message, f.Rule)
}

func lines(findings []finding) []string {
	var texts []string
	for _, f := range findings {
		texts = append(texts, f.String())
	}
	slices.Sort(texts)
	return texts
}

func findingsOf(t *testing.T, result testenv.Result) []finding {
	t.Helper()
	var report struct{ Findings []finding }
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
		t.Fatalf("%v: %v", err, result.Err())
	}
	for _, f := range report.Findings {
		if f.Severity == "error" && f.Fix == "" {
			t.Errorf("no fix for %s", f)
		}
	}
	return report.Findings
}

// check runs the command on the state after the write, as a commit on top of the stored state.
func (f *fixture) check(t *testing.T, binary string, flags ...string) []finding {
	t.Helper()
	dir := t.TempDir()
	run := func(program string, args ...string) testenv.Result {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = dir
		return testenv.Run(cmd)
	}
	save := func(documents []string, policy string) {
		documents = append(documents, f.documents(t, policy)...)
		testenv.Must(t, os.WriteFile(filepath.Join(dir, "cluster", "all.yaml"), []byte(strings.Join(documents, "\n---\n")), 0o644))
	}
	testenv.Must(t, os.Mkdir(filepath.Join(dir, "cluster"), 0o755))
	testenv.Must(t, os.Mkdir(filepath.Join(dir, "empty"), 0o755))
	testenv.Must(t, txtar.Write(&txtar.Archive{Files: f.charts()}, dir))
	if len(flags) > 0 {
		policy := "policy"
		if f.file("former") != nil {
			policy = "former"
		}
		save(f.documents(t, "stored"), policy)
		for _, args := range []string{"init -q", "add .", "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm base"} {
			testenv.Must(t, run("git", strings.Fields(args)...).Err())
		}
	}
	if len(f.charts()) > 0 {
		flags = append(flags, "--charts", "--offline")
	}
	save(f.after(t), "policy")
	for _, file := range f.edited() {
		testenv.Must(t, os.WriteFile(filepath.Join(dir, file.Name), file.Data, 0o644))
	}
	return findingsOf(t, run(binary, append([]string{"check", "cluster", "--root", ".", "-o", "json"}, flags...)...))
}

func TestCheck(t *testing.T) {
	binary, err := testenv.Binary(t.Context())
	testenv.Must(t, err)
	for _, f := range loadFixtures(t) {
		t.Run(f.name, func(t *testing.T) {
			if f.file("base") != nil {
				f.want(t, "base", lines(f.check(t, binary, "--base", "HEAD")))
			}
			f.want(t, "check", lines(f.check(t, binary)))
		})
	}
}
