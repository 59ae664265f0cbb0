package gitrev

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func commit(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(text), 0o600))
	}
	for _, args := range []string{"init -q", "add -A", "-c user.name=test -c user.email=test@example.com commit -q -m test"} {
		_, err := git(t.Context(), dir, strings.Fields(args)...)
		must(t, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestExportWritesTheStoredCommit(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	top, dest := t.TempDir(), t.TempDir()
	commit(t, filepath.Join(top, "module"), map[string]string{"m.yaml": "module"})
	must(t, os.Symlink("apps/a b.yaml", filepath.Join(top, "link")))
	commit(t, top, map[string]string{"apps/a b.yaml": "\nold\n", "empty": "", ".gitattributes": "apps export-ignore\n"})
	commit(t, top, map[string]string{"apps/a b.yaml": "new"})

	must(t, Export(t.Context(), top, "HEAD~1", dest))
	for name, want := range map[string]string{"apps/a b.yaml": "\nold\n", "link": "\nold\n", "empty": "", "module/m.yaml": "module"} {
		if got, err := os.ReadFile(filepath.Join(dest, name)); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
	if status, err := git(t.Context(), top, "status", "--porcelain"); status != "" || err != nil {
		t.Errorf("the work tree changed: %s %v", status, err)
	}
	for _, ref := range []string{"absent", "--all"} {
		if err := Export(t.Context(), top, ref, dest); err == nil || !strings.Contains(err.Error(), "is not a commit") {
			t.Errorf("%s: %v", ref, err)
		}
	}
}

func TestExportKeepsTheLineEndsOfAnUnchangedFile(t *testing.T) {
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	top, dest := t.TempDir(), t.TempDir()
	commit(t, top, map[string]string{".gitattributes": "*.sh text eol=crlf\n", "same.sh": "a\r\n", "edited.sh": "a\r\n", "converted.txt": "a\n"})
	must(t, os.WriteFile(filepath.Join(top, "edited.sh"), []byte("b\r\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(top, "converted.txt"), []byte("a\r\n"), 0o600))

	must(t, Export(t.Context(), top, "HEAD", dest))
	for name, want := range map[string]string{"same.sh": "a\r\n", "edited.sh": "a\n", "converted.txt": "a\n"} {
		if got, err := os.ReadFile(filepath.Join(dest, name)); err != nil || string(got) != want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, want)
		}
	}
}
