package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// projectFile returns a file of the checkout.
func projectFile(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("..", "..", name))
	testenv.Must(t, err)
	return string(text)
}

// examples returns a page's YAML blocks by the file name on their first line,
// and the commands of its console blocks, each followed by its output.
func examples(t *testing.T, page string) (files map[string]string, commands []string) {
	t.Helper()
	text, files := projectFile(t, page), map[string]string{}
	for _, block := range regexp.MustCompile("(?s)```yaml\n# (\\S+)\n(.*?)```").FindAllStringSubmatch(text, -1) {
		files[block[1]] = block[2]
	}
	for _, block := range regexp.MustCompile("(?s)```console\n(.*?)```").FindAllStringSubmatch(text, -1) {
		commands = append(commands, regexp.MustCompile(`(?m)^\$ `).Split(block[1], -1)[1:]...)
	}
	return files, commands
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		testenv.Must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700))
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
}

// shell runs a script as a CI runner does, with variables given as NAME=VALUE.
func shell(t *testing.T, dir, script string, variables ...string) testenv.Result {
	cmd := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", script)
	cmd.Dir = dir
	cmd.Env = append(append(os.Environ(), gitVariables()...), variables...)
	return testenv.Run(cmd)
}

func TestDocumentedCommandsPrintWhatIsShown(t *testing.T) {
	helm, err := testenv.Helm(t.Context())
	testenv.Must(t, err)
	var dir string
	for _, page := range []string{"docs/check.md", "README.md", "docs/ci.md", "docs/charts.md"} {
		files, commands := examples(t, page)
		if len(commands) == 0 {
			t.Errorf("%s shows no command", page)
		}
		if page != "README.md" { // It shows the repository that the page before it has made.
			dir = t.TempDir()
		}
		writeFiles(t, dir, files)
		for _, shown := range commands {
			command, want, _ := strings.Cut(shown, "\n")
			got := shell(t, dir, command, "PATH="+os.Getenv("PATH")+string(filepath.ListSeparator)+filepath.Dir(helm))
			if diff := cmp.Diff(want, got.Stdout); diff != "" || got.Code > 1 {
				t.Errorf("%s: %s: exit code %d\n%s%s", page, command, got.Code, got.Stderr, diff)
			}
		}
	}
}

func TestEveryFlagOfCheckIsDocumented(t *testing.T) {
	page := projectFile(t, "docs/check.md")
	newCheckCommand().Flags().VisitAll(func(f *pflag.Flag) {
		if !f.Hidden && !regexp.MustCompile("(?m)^\\| [^|]*`--"+f.Name+"[ `]").MatchString(page) {
			t.Errorf("the table lacks --%s", f.Name)
		}
	})
}
