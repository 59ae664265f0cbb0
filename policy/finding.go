package policy

import (
	"cmp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
)

// These are declared in package graph, since the readers of files report findings too.
type (
	// Finding is one fault, or one thing that could not be decided.
	Finding = graph.Finding
	// Severity says how grave a finding is.
	Severity = graph.Severity
	// Place is a field of an object.
	Place = graph.Place
)

// The severities.
const (
	Error   = graph.Error
	Warning = graph.Warning
)

// The rules whose findings come from reading the input. See Input.Reported.
const (
	BuildFailed     = graph.BuildFailed
	IncompleteInput = graph.IncompleteInput
)

func compareFindings(a, b Finding) int {
	if c := a.Object.Compare(b.Object); c != 0 {
		return c
	}
	return cmp.Or(
		strings.Compare(a.Rule, b.Rule),
		slices.CompareFunc(a.Related, b.Related, graph.ID.Compare),
		strings.Compare(a.Field, b.Field),
		strings.Compare(a.Subject, b.Subject),
		strings.Compare(a.Position.File, b.Position.File),
		a.Position.Line-b.Position.Line,
		a.Position.Column-b.Position.Column,
	)
}
