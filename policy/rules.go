package policy

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// Rule is a rule with its defaults and its code, which is one or more of the four checks.
// A check reads a state and returns findings. It sets neither their Rule nor their Severity: see pass.
type Rule struct {
	ID string `json:"id"`
	// Summary says in a line what it finds.
	Summary string `json:"summary"`
	// Explanation says why that matters and what to do.
	Explanation string `json:"explanation"`
	// Direct and Batch are what admission does about a new finding. They are
	// empty for a rule that admission does not run.
	Direct Action `json:"direct,omitempty"`
	Batch  Action `json:"batch,omitempty"`
	// Severity is that of its findings in Check. It is empty for a guardrail,
	// which is off until a policy names it, and for a rule that judges only writes.
	Severity Severity `json:"severity,omitempty"`

	// check judges one release as it stands.
	check func(in input) []Finding
	// checkWrite judges a write to one release, or to its source, by comparing the graph with
	// in.before. It returns only what the write brings about, and admission calls it in place of check.
	checkWrite func(in input) []Finding
	// checkCluster judges what belongs to no one object. Admission does not call it.
	checkCluster func(st *state) []Finding
	// checkCommit judges the step from the base to the manifests. It is called only if there is a base.
	checkCommit func(base, now *state) []Finding

	// anyKind gives check the objects of every kind, and checkWrite the writes of Kustomizations too.
	anyKind bool
	// reach lists the other releases whose findings a write to r can change.
	reach func(st *state, r *graph.Release) []*graph.Release
	// holds reports whether a finding is true of another state too. It is for
	// rules that report a sample of their faults, where keys cannot be compared.
	holds func(other *state, f Finding) bool
	// readsVersions is true of the rules whose findings a write to a source can change.
	readsVersions bool
	// readsSource is true of a custom rule that looks at the repository of a release's chart.
	readsSource bool
	// waivedOnce is true of a rule whose waiver counts only for the change that adds or alters it.
	waivedOnce bool
	// heedsFormer has a commit judged by the policies of the base too, so that it cannot turn the rule off for itself.
	heedsFormer bool
	// owner is the policy that defines a custom rule.
	owner *Policy
	// terms stands for the conditions of a custom rule. See celrule.Expression.
	terms []string
}

// waivableByDefault is true of the rules that another write could put right, and of those about a change that may be meant.
func (r *Rule) waivableByDefault() bool { return r.Direct == Deny && r.Batch == Warn || r.waivedOnce }

func directDependents(st *state, r *graph.Release) []*graph.Release { return st.Graph.Dependents(r.ID) }

// builtins is filled by init, since some rules run all the others, and Go refuses such a cycle among variables.
var builtins []*Rule

func init() { //nolint:gochecknoinits // See builtins.
	builtins = []*Rule{
		cycleRule,
		invalidConstraintRule,
		unsatisfiableConstraintRule,
		invalidReadyExprRule,
		invalidPostRendererRule,
		invalidFieldRule,
		missingDependencyRule,
		missingReferenceRule,
		versionMismatchRule,
		conflictingConstraintsRule,
		breaksDependentsRule,
		hasDependentsRule,
		duplicateReleaseRule,
		duplicateObjectRule,
		unknownVersionRule,
		floatingVersionRule,
		dependencySkipsWaitRule,
		suspendedDependencyRule,
		gateDisabledRule,
		deadlockRule,
		applyOrderRule,
		rolloutOrderRule,
		pruneOrderRule,
		reinstallRule,
		dataLossRule,
		immutableChangeRule,
		unusedValueRule,
		unappliedChangeRule,
		weakenedPolicyRule,
		unmatchedPolicyRule,
		orphanedReleaseRule,
		staleGatesRule,
		postRenderersUnstampedRule,
		postRenderersNotAppliedRule,
		missingChartRule,
		renderFailedRule,
		ineffectivePostRendererRule,
		unservedAPIRule,
		undeclaredDependencyRule,
		buildFailedRule,
		incompleteInputRule,
		crossNamespaceRule,
		maxDepthRule,
		requireConstraintRule,
		requirePinnedVersionRule,
	}
}

// Rules returns the built-in rules.
func Rules() (rules []Rule) {
	for _, r := range builtins {
		rules = append(rules, *r)
	}
	return rules
}

// rulesOf returns the built-in rules and every policy's own.
func rulesOf(policies []*Policy) []*Rule {
	rules := slices.Clip(builtins)
	for _, p := range policies {
		rules = append(rules, p.custom...)
	}
	return rules
}
