package policy

import (
	"slices"
	"sync"

	"github.com/helmlatch/helmlatch/graph"
)

// Rule describes a built-in rule and its defaults.
type Rule struct {
	ID string
	// Summary says in a line what it finds.
	Summary string
	// Explanation says why that matters and what to do.
	Explanation string
	// Direct and Batch are what admission does about a new finding. They are
	// empty for a rule that admission does not run.
	Direct, Batch Action
	// Severity is that of its findings in Check. It is empty for a guardrail,
	// which is off until a policy names it, and for a rule that judges only writes.
	Severity Severity
}

// The rules whose findings come from reading the input. See Input.Reported.
const (
	BuildFailed     = "build-failed"
	IncompleteInput = "incomplete-input"
)

// Rules returns the built-in rules.
func Rules() []Rule {
	var described []Rule
	for _, r := range builtins() {
		described = append(described, r.Rule)
	}
	return described
}

// registry is filled on first use, since one rule reads it and so cannot be a part of its initializer.
var registry struct {
	once  sync.Once
	rules []rule
}

// builtins returns a list that all callers share. They may append to it.
func builtins() []rule {
	registry.once.Do(func() { registry.rules = slices.Clip(newBuiltins()) })
	return registry.rules
}

func newBuiltins() []rule {
	return []rule{
		cycleRule(),
		invalidConstraintRule(),
		unsatisfiableConstraintRule(),
		invalidReadyExprRule(),
		invalidPostRendererRule(),
		invalidFieldRule(),
		missingDependencyRule(),
		missingReferenceRule(),
		versionMismatchRule(),
		conflictingConstraintsRule(),
		breaksDependentsRule(),
		hasDependentsRule(),
		duplicateReleaseRule(),
		unknownVersionRule(),
		floatingVersionRule(),
		dependencySkipsWaitRule(),
		suspendedDependencyRule(),
		gateDisabledRule(),
		deadlockRule(),
		applyOrderRule(),
		rolloutOrderRule(),
		pruneOrderRule(),
		weakenedPolicyRule(),
		orphanedReleaseRule(),
		missingChartRule(),
		renderFailedRule(),
		ineffectivePostRendererRule(),
		unservedAPIRule(),
		undeclaredDependencyRule(),
		buildFailedRule(),
		incompleteInputRule(),
		crossNamespaceRule(),
		maxDepthRule(),
		requireConstraintRule(),
		requirePinnedVersionRule(),
	}
}

// rule is a Rule with its code. It has one or more of the three checks. None
// of them sets a finding's Rule or Severity.
type rule struct {
	Rule
	// check judges one release as it stands.
	check func(in input) []Finding
	// checkWrite judges a write to one release, or to its source, by comparing
	// the graph with in.before. It returns only what the write brings about.
	checkWrite func(in input) []Finding
	// checkGraph judges what belongs to no one release. Only Check calls it.
	// It reports one finding at a time, since there may be too many to keep.
	checkGraph func(x *run, report func(Finding))

	// reach lists the other releases whose findings a write to r can change.
	reach func(x *run, r *graph.Release) []*graph.Release
	// holds reports whether a finding is true of another state too. It is for
	// rules that report a sample of their faults, where keys cannot be compared.
	holds func(other *run, f Finding) bool
	// readsVersions is true of the rules whose findings a write to a source can change.
	readsVersions bool
	// readsSource is true of a custom rule that looks at the repository of a release's chart.
	readsSource bool
	// owner is the policy that defines a custom rule.
	owner *Policy
}

// reportEach makes a checkGraph of a check that has few findings for each object.
func reportEach(check func(*run) []Finding) func(*run, func(Finding)) {
	return func(x *run, report func(Finding)) {
		for _, f := range check(x) {
			report(f)
		}
	}
}

// waivableByDefault is true of the rules that another write could put right.
func (r rule) waivableByDefault() bool { return r.Direct == Deny && r.Batch == Warn }

// input is what a rule sees: one release, its graph, and the rule's parameters.
type input struct {
	*run
	release *graph.Release
	config  RuleConfig
}

// finding starts a finding about the release.
func (in input) finding(field, message, fix string, related ...graph.ID) Finding {
	return Finding{Object: in.release.Ref(), Related: related, Field: field, Message: message, Fix: fix}
}

func directDependents(x *run, r *graph.Release) []*graph.Release { return x.Graph.Dependents(r.ID) }
