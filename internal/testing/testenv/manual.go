package testenv

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// RunDocumented runs a shell block of the docs as written, as admin and in the checkout:
// the nth, from 0, under a second-level heading of docs/<page>.
func (c *Cluster) RunDocumented(t testing.TB, page, heading string, n int) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(c.root, "docs", page))
	Must(t, err)
	_, section, _ := strings.Cut(string(text), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(section, -1)
	if n >= len(blocks) {
		t.Fatalf("%s has %d shell blocks under %q", page, len(blocks), heading)
	}
	binary, err := c.binary(t.Context())
	Must(t, err)
	helm, err := Helm(t.Context())
	Must(t, err)
	tools := t.TempDir()
	Must(t, errors.Join(os.Symlink(binary, filepath.Join(tools, "helmlatch")), os.Symlink(helm, filepath.Join(tools, "helm"))))
	cmd := c.Command(t.Context(), "sh", "-ec", "PATH=$0:$PATH\n"+blocks[n][1], tools)
	cmd.Dir = c.root
	Must(t, Run(cmd).Err())
}
