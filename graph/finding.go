package graph

import "strings"

// Severity says how grave a finding is.
type Severity string

// The severities.
const (
	Error   Severity = "error"
	Warning Severity = "warning"
)

// The rules whose findings come from reading the input.
const (
	BuildFailed     = "build-failed"
	IncompleteInput = "incomplete-input"
	// InvalidField is for a field that could not be decoded.
	InvalidField = "invalid-field"
)

// Finding is one fault, or one thing that could not be decided.
type Finding struct {
	Rule     string
	Severity Severity
	Object   Ref
	// Related lists the other objects that make up the fault.
	Related []ID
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
	Unlisted map[Ref]int
	// Position is set on a finding of what read the manifests, which may be about a file and no object.
	Position Position
	// Lacks names what an IncompleteInput finding is for want of, as accept in
	// .helmlatch.yaml does: URLs, a Kind/namespace/name or variables.
	Lacks []string
	// MissingPath is the path in a source, if a BuildFailed finding is about one that does not exist.
	MissingPath string
	// Repaired is set on a BuildFailed finding whose document was read as if it were corrected.
	Repaired bool
	// Quiet is set on an IncompleteInput finding about a part that can only add objects, and that is not the
	// repository's own. It is reported only if a rule looks for an object that is absent, or a policy names the rule.
	Quiet bool
	// SharedCause is the same in the findings of a rule that have one cause. check reports them as one.
	SharedCause string

	// The rest is what a rule tells the engine of package policy.

	// Subject tells apart the faults of one rule that have the same objects.
	Subject string
	// Advisory marks a finding too uncertain to be more than a warning.
	Advisory bool
	// Unjudged marks a custom rule's finding that it met a limit, and gave no answer.
	Unjudged bool
	// Read is a digest of what a custom rule reads. A fault is an old one only while that stays the same.
	Read string
	// LeftOut marks what is no fault, but a release that the rule had no budget for.
	LeftOut bool
	// Parties lists the releases that share the blame, if Object is not alone.
	Parties []ID
	// RestsOn lists releases that the finding rests on, beyond Related.
	RestsOn []ID
	// Sources lists the sources that a custom rule read, or looked for.
	Sources []Ref
}

// Counts returns how many findings f stands for on each object.
func (f Finding) Counts() map[Ref]int {
	if f.Unlisted != nil {
		return f.Unlisted
	}
	return map[Ref]int{f.Object: 1}
}

// Failed reports whether the finding says that Flux cannot build or apply a part of the input.
func (f Finding) Failed() bool {
	return !f.Advisory && (f.Rule == BuildFailed || f.Rule == InvalidField)
}

// Error returns the position and the message, for a finding that stops a command.
func (f Finding) Error() string { return f.Position.String() + ": " + f.Message }

// Key identifies the fault by its rule, object and related objects. It stays
// the same while versions, wording and positions change.
func (f Finding) Key() string {
	parts := []string{f.Rule, f.Object.String()}
	for _, id := range f.Related {
		parts = append(parts, id.String())
	}
	if f.Subject != "" {
		parts = append(parts, f.Subject)
	}
	return strings.Join(parts, " ")
}

// Place is a field of an object, as a JSON pointer. The field may be absent.
type Place struct {
	Object Ref
	Field  string
}

// Because adds to a finding's causes.
func (f Finding) Because(places ...Place) Finding {
	f.Causes = append(f.Causes, places...)
	return f
}
