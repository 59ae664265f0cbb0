package yamledit_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/yamledit"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

func TestEditFileKeepsHowTheFileWasSaved(t *testing.T) {
	for in, want := range map[string]string{
		"\uFEFFl:\r\n- a\r\nz: 1\r\n":     "\uFEFFl:\r\n- a\r\n- b\r\nz: 1\r\n",
		"l:\r- a\rz: 1":                   "l:\r- a\r- b\rz: 1",
		"l:\n- a\r\nz: 1\r\n\uFEFF---\ny": "l:\n- a\r\n- b\nz: 1\r\n\uFEFF---\ny",
		"l: |\r\n  # why\r\n  - a\r\n":    "l: |\r\n  # why\r\n  - a\r\n  - b\r\n",
		"l: ''\n":                         "l: |\n  - b\n",
	} {
		docs, _ := yamlfile.Read("f", []byte(in), yamlfile.Options{Whole: true})
		to, err := yamledit.Set(docs[0].JSON, "/l/-", "b")
		if err != nil {
			t.Fatal(err)
		}
		got, err := yamledit.EditFile([]byte(in), docs, []yamledit.Edit{{Document: docs[0], To: to, KeepLayout: true}})
		if string(got) != want || err != nil {
			t.Errorf("%q became %q, %v; want %q", in, got, err, want)
		}
	}
}

func TestEditFileKeepsTheLayoutOfALongDocument(t *testing.T) {
	var values strings.Builder
	for i := range 9000 {
		fmt.Fprintf(&values, "    k%d:  v\r\n\n", i)
		if i%3000 == 0 {
			fmt.Fprintf(&values, "    folded%d: a\n      b\n", i)
		}
	}
	in := "l:\n- a\n\nvalues:\n" + values.String() + "z:\n- a\n"
	docs, _ := yamlfile.Read("f", []byte(in), yamlfile.Options{Whole: true})
	to, _ := yamledit.Set(docs[0].JSON, "/l/-", "b")
	to, _ = yamledit.Set(to, "/z/-", "b")
	got, err := yamledit.EditFile([]byte(in), docs, []yamledit.Edit{{Document: docs[0], To: to}})
	if want := strings.ReplaceAll(in, "- a\n", "- a\n- b\n"); string(got) != want || err != nil {
		t.Errorf("got %d bytes, want %d: %v", len(got), len(want), err)
	}
}
