package fix

import (
	"fmt"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// Diff returns the changes as a unified diff, which git apply and patch -p1 take.
func (r *Result) Diff() (text []byte) {
	for _, c := range r.Changes {
		changes := diff.Diff("a/"+c.Name, c.Old, "b/"+c.Name, c.New)
		if len(changes) > 0 && secret.InYAML(c.Old) {
			changes = []byte(narrowed(string(changes)))
		}
		text = append(text, changes...)
	}
	return text
}

// Summary counts what was mended, or would be, and what is left.
func (r *Result) Summary(written bool) string {
	text := fmt.Sprintf("%s in %s", termtext.Count(r.Entries, "entry", "entries"), termtext.Count(len(r.Changes), "file", "files"))
	switch {
	case r.Entries == 0:
		text = "changed nothing"
	case written:
		text = "fixed " + text
	default:
		text = "--write would fix " + text
	}
	if len(r.Left) > 0 {
		text += fmt.Sprintf("; %d left", len(r.Left))
	}
	return text
}
