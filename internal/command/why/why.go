// Package why says what a release waits for, down to the object at fault.
package why

import (
	"cmp"
	"io"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/jsonout"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/rollout"
	"github.com/helmlatch/helmlatch/internal/rollout/inspect"
)

// Answer is all that is to be said about one release. Its Fix is that of the root cause.
type Answer struct{ *rollout.Status }

// Ask judges a release. One that does not exist is an error, unless a Kustomization has failed to apply it.
func Ask(reader rollout.Reader, id graph.ID, inspector *inspect.Inspector) (Answer, error) {
	c := rollout.NewSnapshot(reader, rollout.Question{Namespace: id.Namespace, Nested: true, Inspector: inspector})
	if err := c.Require(id); err != nil && !rollout.FailedToCreate(c, id) {
		return Answer{}, err
	}
	s := c.Release(id)
	s.Fix = s.Root().Fix
	if owner := rollout.StuckOwner(c, id); owner != nil && len(s.Waits) == 0 {
		s.Notes = append(s.Notes, "changes in Git do not reach it, because "+owner.Sentence())
		s.Fix = cmp.Or(s.Fix, owner.Root().Fix)
	}
	return Answer{s}, c.Err()
}

// WriteText writes the sentence, every other cause as a tree, and what to do about the root cause.
func (a Answer) WriteText(w io.Writer) error {
	paint := termtext.NewPainter(w)
	var b strings.Builder
	b.WriteString(termtext.Clean(a.Sentence()) + "\n")
	if branches(a.Status) {
		b.WriteString("\n" + strings.Join(a.Tree(), "\n") + "\n\n")
	}
	if a.Fix != "" {
		b.WriteString("  " + paint.Paint(termtext.Cyan, "fix:") + " " + termtext.Clean(a.Fix) + "\n")
	}
	for _, note := range a.Notes {
		b.WriteString("  " + paint.Paint(termtext.Yellow, "note:") + " " + termtext.Clean(note) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// branches reports whether there is a cause that the sentence leaves out.
func branches(s *rollout.Status) bool {
	for len(s.Waits) == 1 {
		s = s.Waits[0].On
	}
	return len(s.Waits) > 1
}

// WriteJSON writes the sentence and the objects that it names, the one at fault last.
func (a Answer) WriteJSON(w io.Writer) error {
	type step struct {
		Kind  graph.Kind    `json:"kind"`
		ID    string        `json:"id"`
		Phase rollout.Phase `json:"phase"`
	}
	out := struct {
		ID      string          `json:"id"`
		Outcome rollout.Outcome `json:"outcome,omitempty"`
		Message string          `json:"message"`
		Fix     string          `json:"fix,omitempty"`
		Chain   []step          `json:"chain"`
		Notes   []string        `json:"notes,omitempty"`
	}{ID: a.ID.String(), Outcome: a.Outcome, Message: a.Sentence(), Fix: a.Fix, Notes: a.Notes}
	for s := a.Status; ; s = s.Waits[0].On {
		out.Chain = append(out.Chain, step{s.Kind, s.ID.String(), s.Phase})
		if len(s.Waits) == 0 {
			break
		}
	}
	return jsonout.Write(w, out)
}
