package why

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/command/drift"
	"github.com/helmlatch/helmlatch/internal/command/watch"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/jsonout"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// Answer is all that is to be said about one release.
type Answer struct {
	*watch.Status
	// owner is the Kustomization that keeps changes in Git from a release that is fine otherwise.
	owner *watch.Status
}

// Ask judges a release. The inspector may be nil.
func Ask(reader watch.Reader, id graph.ID, inspector *drift.Inspector) (Answer, error) {
	judge := watch.NewJudge(reader, watch.Goal{Targets: []watch.Target{{ID: id}}, Inspector: inspector})
	status, err := judge.Explain(id)
	if err != nil {
		return Answer{}, err
	}
	a := Answer{Status: status}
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
		a.tree(&b, a.Status, "", map[*watch.Status]bool{})
		b.WriteByte('\n')
	}
	if fix := a.fix(); fix != "" {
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
		Kind  graph.Kind  `json:"kind"`
		ID    string      `json:"id"`
		Phase watch.Phase `json:"phase"`
	}
	out := struct {
		ID      string        `json:"id"`
		Outcome watch.Outcome `json:"outcome,omitempty"`
		Message string        `json:"message"`
		Fix     string        `json:"fix,omitempty"`
		Chain   []step        `json:"chain"`
		Notes   []string      `json:"notes,omitempty"`
	}{ID: a.ID.String(), Outcome: a.Outcome, Message: Sentence(a.Status), Fix: a.fix(), Notes: a.notes()}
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
func branches(s *watch.Status) bool {
	for len(s.Waits) == 1 {
		s = s.Waits[0].On
	}
	return len(s.Waits) > 1
}

func (a Answer) tree(b *strings.Builder, s *watch.Status, indent string, shown map[*watch.Status]bool) {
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

func (a Answer) fix() string {
	if own := fix(Root(a.Status)); own != "" || a.owner == nil {
		return own
	}
	return fix(Root(a.owner))
}

// fix returns the step that frees the root cause, where one is plain.
func fix(root *watch.Status) string {
	noun := map[graph.Kind]string{
		graph.KindRelease: "helmrelease", graph.KindKustomization: "kustomization",
		graph.KindOCIRepository: "source oci", graph.KindHelmChart: "source chart",
		flux.KindGitRepository: "source git", flux.KindHelmRepository: "source helm", flux.KindBucket: "source bucket",
	}[root.Kind]
	object := fmt.Sprintf("%s %s -n %s", noun, root.Name, root.Namespace)
	switch {
	case root.Outcome == watch.Suspended && noun != "":
		return "flux resume " + object
	case root.OutOfRetries:
		return "correct its chart or values, or try again with: flux reconcile " + object + " --reset"
	}
	return root.Fix
}
