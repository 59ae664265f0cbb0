// Package fault says why a release's chart gave no objects.
package fault

import (
	"errors"
	"fmt"
)

// Reason is the kind of an Error.
type Reason string

const (
	// Missing means that the repository answers, and would not give Flux that chart or version.
	Missing Reason = "missing"
	// Unfetched means that the chart could not be had, which says nothing about the release.
	Unfetched Reason = "unfetched"
	// BadSource means that a URL, range, filter or layer selector cannot work.
	BadSource Reason = "bad-source"
	// BadChart means that Flux would not load the chart.
	BadChart Reason = "bad-chart"
	// BadValues means that an entry of valuesFrom is absent or does not parse, and BadValuesFile that one of valuesFiles is.
	BadValues     Reason = "bad-values"
	BadValuesFile Reason = "bad-values-file"
	// SchemaRefused means that a values schema refuses values that are known.
	SchemaRefused Reason = "schema-refused"
	// ValuesRefused means that the chart's templates fail on the values, or give invalid objects.
	ValuesRefused Reason = "values-refused"
	// KubeVersionRefused means that the chart's kubeVersion excludes the cluster's.
	KubeVersionRefused Reason = "kube-version-refused"
	// PostRenderFailed means that a post-renderer fails on the chart's objects.
	PostRenderFailed Reason = "post-render-failed"
	// Limit means that the chart is larger, or takes more time or memory, than helmlatch allows.
	Limit Reason = "limit"
)

// Error is the failure of one chart. It quotes no credential and no value of a Secret.
type Error struct {
	Reason Reason
	Cause  string
	// OfVersion is true if the version is at fault, and not the name.
	OfVersion bool
	// Fix, if set, is better advice than the Reason alone would give.
	Fix string
}

// New returns an Error with a formatted Cause.
func New(reason Reason, format string, args ...any) *Error {
	return &Error{Reason: reason, Cause: fmt.Sprintf(format, args...)}
}

// From returns a copy of the Error in err, or else makes err one of the given reason.
func From(err error, reason Reason) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		copied := *known
		return &copied
	}
	return New(reason, "%v", err)
}

func (e *Error) Error() string { return e.Cause }
