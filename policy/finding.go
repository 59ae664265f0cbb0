package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
)

// Severity says how grave a finding is.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// Finding is one fault, or one thing that could not be decided.
type Finding struct {
	Rule     string
	Severity Severity
	Object   graph.Ref
	// Related lists the other objects that make up the fault.
	Related []graph.ID
	Message string
	Fix     string
	// Field is a JSON pointer to the part of Object at fault. It may continue
	// into the YAML of an annotation, and may name a field that is absent.
	Field string
	// Causes lists the other fields that take part in the fault, such as the version
	// that a range excludes. A change to any of them can bring it about.
	Causes []Place
	// Unlisted is set on a finding that stands for those of its rule, severity and namespace
	// that are too many to list. It counts them by their object.
	Unlisted map[graph.Ref]int
	// Position is set on a finding of Input.Reported, which may be about a file and no object.
	Position graph.Position
	// Lacks names what an IncompleteInput finding is for want of, as accept in
	// .helmlatch.yaml does: URLs, a Kind/namespace/name or variables.
	Lacks []string
	// MissingPath is the path in a source, if a BuildFailed finding is about one that does not exist.
	MissingPath string
	// Repaired is set on a BuildFailed finding whose document was read as if it were corrected.
	Repaired bool

	// subject tells apart the faults of one rule that have the same objects.
	subject string
	// advisory marks a finding too uncertain to be more than a warning.
	advisory bool
	// unjudged marks a custom rule's finding that it met a limit, and gave no answer.
	unjudged bool
	// leftOut marks what is no fault, but a release that the rule had no budget for.
	leftOut bool
	// parties lists the releases that share the blame, if Object is not alone.
	parties []graph.ID
	// grounds lists releases that the finding rests on, beyond Related.
	grounds []graph.ID
	// sources lists the sources that a custom rule read, or looked for.
	sources []graph.Ref
}

// Counts returns how many findings f stands for on each object.
func (f Finding) Counts() map[graph.Ref]int {
	if f.Unlisted != nil {
		return f.Unlisted
	}
	return map[graph.Ref]int{f.Object: 1}
}

// Failed reports whether the finding says that Flux cannot build a part of the input.
func (f Finding) Failed() bool { return f.Rule == BuildFailed }

// Error returns the position and the message, for a finding that stops a command.
func (f Finding) Error() string { return f.Position.String() + ": " + f.Message }

// Key identifies the fault by its rule, object and related objects. It stays
// the same while versions, wording and positions change.
func (f Finding) Key() string {
	parts := []string{f.Rule, f.Object.String()}
	for _, id := range f.Related {
		parts = append(parts, id.String())
	}
	if f.subject != "" {
		parts = append(parts, f.subject)
	}
	return strings.Join(parts, " ")
}

func compareFindings(a, b Finding) int {
	if c := a.Object.Compare(b.Object); c != 0 {
		return c
	}
	return cmp.Or(
		strings.Compare(a.Rule, b.Rule),
		slices.CompareFunc(a.Related, b.Related, graph.ID.Compare),
		strings.Compare(a.Field, b.Field),
		strings.Compare(a.subject, b.subject),
		strings.Compare(a.Position.File, b.Position.File),
		a.Position.Line-b.Position.Line,
		a.Position.Column-b.Position.Column,
	)
}
