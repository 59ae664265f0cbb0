package why

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	rollout "github.com/helmlatch/helmlatch/internal/command/watch"
	"github.com/helmlatch/helmlatch/internal/lib/jsonout"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// Answer is all that is to be said about one release.
type Answer struct {
	*rollout.Status
	// owner is the Kustomization that keeps changes in Git from a release that is fine otherwise.
	owner *rollout.Status
}

// Ask judges a release. One that does not exist is an error.
func Ask(reader rollout.Reader, id graph.ID) (Answer, error) {
	judge := rollout.NewJudge(reader, rollout.Goal{Targets: []rollout.Target{{ID: id}}})
	if err := judge.Require(id); err != nil {
		return Answer{}, err
	}
	a := Answer{Status: judge.Release(id)}
	if len(a.Waits) == 0 {
		a.owner = judge.Owner(id)
	}
	return a, judge.Err()
}

// WriteText writes the sentence, every other cause as a tree, and what to do about the root cause.
func (a Answer) WriteText(w io.Writer) error {
	paint := termtext.NewPainter(w)
	var b strings.Builder
	b.WriteString(termtext.Clean(Sentence(a.Status)) + "\n")
	if branches(a.Status) {
		b.WriteString("\n" + termtext.Clean(name(a.Ref, a.Namespace)) + "\n")
		a.tree(&b, a.Status, "", map[*rollout.Status]bool{})
		b.WriteByte('\n')
	}
	if fix := fix(Root(a.Status)); fix != "" {
		b.WriteString("  " + paint.Paint(termtext.Cyan, "fix:") + " " + termtext.Clean(fix) + "\n")
	}
	for _, note := range a.notes() {
		b.WriteString("  " + paint.Paint(termtext.Yellow, "note:") + " " + termtext.Clean(note) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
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
	}{ID: a.ID.String(), Outcome: a.Outcome, Message: Sentence(a.Status), Fix: fix(Root(a.Status)), Notes: a.notes()}
	for s := a.Status; ; s = s.Waits[0].On {
		out.Chain = append(out.Chain, step{s.Kind, s.ID.String(), s.Phase})
		if len(s.Waits) == 0 {
			break
		}
	}
	return jsonout.Write(w, out)
}

func (a Answer) notes() []string {
	notes := slices.Clone(a.Notes)
	if a.owner != nil {
		notes = append(notes, "changes in Git do not reach it, because "+Sentence(a.owner))
	}
	return notes
}

// branches reports whether there is a cause that the sentence leaves out.
func branches(s *rollout.Status) bool {
	for len(s.Waits) == 1 {
		s = s.Waits[0].On
	}
	return len(s.Waits) > 1
}

func (a Answer) tree(b *strings.Builder, s *rollout.Status, indent string, shown map[*rollout.Status]bool) {
	for i, w := range s.Waits {
		branch, below := "├── ", "│   "
		if i == len(s.Waits)-1 {
			branch, below = "└── ", "    "
		}
		line := link(w, a.Namespace)
		switch {
		case shown[w.On]:
			line += " (see above)"
		case w.On.Reason != "":
			line += ", which " + finding(w.On)
		}
		b.WriteString(indent + branch + termtext.Clean(line) + "\n")
		if !shown[w.On] {
			shown[w.On] = true
			a.tree(b, w.On, indent+below, shown)
		}
	}
}

// fix returns the step that frees the root cause, where one is plain.
func fix(root *rollout.Status) string {
	noun := map[graph.Kind]string{
		graph.KindRelease: "helmrelease", graph.KindKustomization: "kustomization",
		graph.KindOCIRepository: "source oci", graph.KindHelmChart: "source chart",
		rollout.KindGitRepository: "source git", rollout.KindHelmRepository: "source helm", rollout.KindBucket: "source bucket",
	}[root.Kind]
	object := fmt.Sprintf("%s %s -n %s", noun, root.Name, root.Namespace)
	switch {
	case root.Outcome == rollout.Suspended && noun != "":
		return "flux resume " + object
	case root.OutOfRetries:
		return "correct its chart or values, or try again with: flux reconcile " + object + " --reset"
	case root.Outcome == rollout.Blocked:
		return "remove one dependency of the cycle"
	}
	return ""
}
