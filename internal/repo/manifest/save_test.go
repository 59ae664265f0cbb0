package manifest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/repo/manifest"
)

func TestEditFileKeepsHowTheFileWasSaved(t *testing.T) {
	for in, want := range map[string]string{
		"\uFEFFl:\r\n- a\r\nz: 1\r\n":     "\uFEFFl:\r\n- a\r\n- b\r\nz: 1\r\n",
		"l:\r- a\rz: 1":                   "l:\r- a\r- b\rz: 1",
		"l:\n- a\r\nz: 1\r\n\uFEFF---\ny": "l:\n- a\r\n- b\nz: 1\r\n\uFEFF---\ny",
		"l: |\r\n  # why\r\n  - a\r\n":    "l: |\r\n  # why\r\n  - a\r\n  - b\r\n",
		"l: ''\n":                         "l: |\n  - b\n",
	} {
		docs, _ := manifest.Read("f", []byte(in), manifest.Options{Whole: true})
		to, err := manifest.Set(docs[0].JSON, "/l/-", "b")
		if err != nil {
			t.Fatal(err)
		}
		got, err := manifest.EditFile([]byte(in), docs, []manifest.Edit{{Document: docs[0], To: to, KeepLayout: true}})
		if string(got) != want || err != nil {
			t.Errorf("%q became %q, %v; want %q", in, got, err, want)
		}
	}
}

func TestSaveWritesNothingIfAFileHasChangedMeanwhile(t *testing.T) {
	var changes []manifest.Change
	for _, now := range []string{"old", "someone else's"} {
		name := filepath.Join(t.TempDir(), "f")
		if err := os.WriteFile(name, []byte(now), 0o600); err != nil {
			t.Fatal(err)
		}
		changes = append(changes, manifest.Change{Name: name, Old: []byte("old"), New: []byte("new")})
	}
	err := manifest.Save(t.Context(), changes, false, func(name string) { t.Errorf("wrote %s", name) })
	if err == nil || !strings.Contains(err.Error(), "has changed since it was read") {
		t.Errorf("got %v", err)
	}
}
