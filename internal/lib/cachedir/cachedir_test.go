package cachedir

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAResultOpensOnlyWithItsKeyKindAndProgram(t *testing.T) {
	dir, got := t.TempDir(), ""
	d := Open(dir, nil)
	d.Save(Builds, Key{1}, "the text")
	if !Open(dir, nil).Load(Builds, Key{1}, &got) || got != "the text" {
		t.Fatalf("another run got %q", got)
	}
	name, _ := d.entry(Builds, Key{1})
	sealed := d.Read(name)
	if len(sealed) == 0 || bytes.Contains(sealed, []byte("text")) {
		t.Errorf("the file holds %q", sealed)
	}

	other := Open(dir, nil)
	other.program = func() ([]byte, error) { return []byte("another build"), nil }
	moved, _ := d.entry(Builds, Key{2})
	d.Write(moved, sealed)
	if other.Load(Builds, Key{1}, &got) || d.Load(Renderings, Key{1}, &got) || d.Load(Builds, Key{2}, &got) {
		t.Error("it opened for another program, kind or key")
	}
	for i := range sealed {
		flipped := bytes.Clone(sealed)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{flipped, sealed[:i]} {
			if d.Write(name, damaged); d.Load(Builds, Key{1}, &got) {
				t.Fatalf("it opened with damage at byte %d", i)
			}
		}
	}
}

func TestWhatIsForeignIsNeitherReadNorChanged(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"a/one", "a/two", "b/one"} {
		Open(dir, nil).Write(name, []byte("theirs"))
	}
	d := Open(dir, []string{"A/One", "b"})
	for name, own := range map[string]bool{"a/one": false, "a/two": true, "b/one": false} {
		read := d.Read(name) != nil
		d.Write(name, []byte("ours"))
		if text, _ := os.ReadFile(filepath.Join(dir, name)); read != own || (string(text) == "ours") != own {
			t.Errorf("%s: read %v, and now holds %q", name, read, text)
		}
	}
}

func TestNoLinkLeadsOutOfTheFolder(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(outside, "file"), []byte("theirs"), 0o600))
	must(t, os.Symlink(outside, filepath.Join(dir, "folder")))
	must(t, os.Symlink(filepath.Join(outside, "file"), filepath.Join(dir, "file")))
	d := Open(dir, nil)
	for _, name := range []string{"folder/file", "file"} {
		if d.Read(name) != nil {
			t.Errorf("%s was read", name)
		}
		d.Write(name, []byte("ours"))
	}
	if text, _ := os.ReadFile(filepath.Join(outside, "file")); string(text) != "theirs" {
		t.Errorf("the file outside holds %q", text)
	}
}

func TestCloseRemovesOnlyWhatHasLongBeenUnused(t *testing.T) {
	dir := t.TempDir()
	d, long := Open(dir, []string{"builds/foreign.sealed"}), time.Now().Add(-maxUnused-time.Hour)
	stays := map[string]bool{
		"builds/old.sealed": false, "renderings/old.sealed": false, "tmp/helmlatch-1.part": false,
		"builds/read.sealed": true, "builds/foreign.sealed": true, "builds/notes.txt": true, "blobs/chart": true,
	}
	for name := range stays {
		Open(dir, nil).Write(name, []byte("text"))
		must(t, os.Chtimes(filepath.Join(dir, name), long, long))
	}
	d.Write("builds/new.sealed", nil)
	stays["builds/new.sealed"] = true
	d.Read("builds/read.sealed")
	d.Close()
	for name, want := range stays {
		if _, err := os.Stat(filepath.Join(dir, name)); (err == nil) != want {
			t.Errorf("%s: want it to stay: %v, got %v", name, want, err)
		}
	}
}
