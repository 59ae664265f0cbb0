package check

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/plan"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/config"
	"github.com/helmlatch/helmlatch/policy"
)

// Options holds what a cluster is judged with, beside its own objects.
type Options struct {
	// Base is the cluster before a change. With it, only new findings are reported.
	Base *repo.Cluster
	// Plan is the step from Base, if that has been worked out. Reported has further findings about that step.
	Plan     *plan.Plan
	Reported []policy.Finding
	// Live is a running cluster on top of which the manifests are judged.
	Live     *repo.Cluster
	Policies []*policy.Policy
	Now      time.Time
	// Config, if set, has the incomplete input that is accepted.
	Config *config.File
}

// RulesInput returns what the rules are told of a cluster on its own.
func RulesInput(c *repo.Cluster, o Options) policy.Input {
	return policy.Input{
		Graph: c.Graph, Policies: slices.Concat(c.Policies, o.Policies), NamespaceLabels: c.NamespaceLabels,
		Now: o.Now, Stored: c.Stored, Inventory: c.Inventory, OnlyNamespace: c.OnlyNamespace, ChartFaults: c.ChartFaults(o.Base),
	}
}

// runRules returns a cluster's findings, and its policies.
func runRules(c *repo.Cluster, o Options) ([]policy.Finding, []PolicyReach) {
	in := RulesInput(c, o)
	problems := c.Problems
	if o.Base != nil {
		in.Base, problems = o.Base.Graph, newProblems(problems, o.Base.Problems)
		if in.Plan = o.Plan; o.Plan == nil {
			in.Plan = Compare(o.Base, c)
		}
		addUpgradeFaults(in.ChartFaults, in.Plan, o.Base, c)
		problems = append(problems, uncomparedCharts(in.Plan, o.Base, c, problems)...)
		in.BaseChartFaults = o.Base.ChartFaults(nil)
		in.BaseInventory = o.Base.Inventory
		in.Former = &policy.Governance{Policies: slices.Concat(o.Base.Policies, o.Base.GivenPolicies), NamespaceLabels: o.Base.NamespaceLabels}
	}
	if o.Live != nil {
		problems = slices.Concat(problems, unrepaired(c, o.Live))
	}
	in.Reported = slices.Concat(problems, undecidedSelectors(c, o), o.Reported)

	crossing := crossingDeadlocks(c, o.Base, in)
	if o.Live == nil {
		return append(withoutEchoes(c, policy.Check(in)), crossing...), reachOf(in)
	}
	in = over(c, o.Live, o.Base, in)
	return append(withoutEchoes(c, checkOver(c, o.Live, in)), crossing...), reachOf(in)
}

// Judge runs the rules, and returns the findings in the order of their files.
func Judge(c *repo.Cluster, o Options) (Summary, []Finding) {
	found, policies := runRules(c, o)
	found = accept(o.Config, c, found)
	findings := make([]Finding, len(found))
	for i, f := range found {
		position := locate(c, f)
		if position.File == "" && o.Base != nil { // It was deleted.
			position = locate(o.Base, f)
		}
		if m := c.Inventory.Get(f.Object); m != nil && f.Rule == "invalid-field" {
			if message, fix := repo.Retyped(m, f.Field); message != "" {
				f.Message, f.Fix = message, fix
			}
		}
		if m := c.Inventory.Get(f.Object); m != nil && m.Owner.Kind == graph.KindRelease {
			f.Message = fmt.Sprintf("in the chart of %s: %s", m.Owner.ID, f.Message)
		}
		findings[i] = Finding{Finding: f, Cluster: c.Path}
		findings[i].Position = position
		if o.Base != nil && f.Position.File == "" {
			change{o.Base, c}.point(&findings[i])
		}
		if c.StableName != nil {
			findings[i].StableCluster, findings[i].StableFile = c.StablePath, c.StableName(position.File)
		}
	}
	slices.SortStableFunc(findings, func(x, y Finding) int {
		a, b := x.Position, y.Position
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	unaccepted := slices.DeleteFunc(slices.Clone(c.Problems), o.Config.Accepts)
	return Summary{
		Policies: policies, Path: c.Path, Releases: len(c.Graph.Releases()), Complete: c.Complete(), Skipped: c.Skipped,
		Accepted: len(c.Problems) - len(unaccepted), AllAccepted: len(unaccepted) == 0, Unread: quietParts(unaccepted),
	}, findings
}

// withoutEchoes drops the warnings of rules about a variable of a release for
// which rendering, which knows why it is unresolved, has reported one. It also drops
// the notice of a second copy that duplicate-object reports.
func withoutEchoes(c *repo.Cluster, found []policy.Finding) []policy.Finding {
	reported, duplicated := map[graph.Ref]bool{}, map[graph.Ref]bool{}
	for _, f := range found {
		if f.Rule == policy.DuplicateObject {
			duplicated[f.Object] = true
		}
		if f.Position.File != "" {
			reported[f.Object] = true
		}
	}
	return slices.DeleteFunc(found, func(f policy.Finding) bool {
		r, isRelease := c.Graph.Get(f.Object).(*graph.Release)
		switch {
		case f.Subject == policy.DuplicateObject:
			return duplicated[f.Object]
		case !isRelease || !reported[f.Object]:
			return false
		case f.Rule == policy.IncompleteInput:
			return len(f.Related) == 1 && graph.Unresolved(f.Related[0].String())
		}
		return f.Severity == policy.Warning && slices.ContainsFunc(r.Defects, func(d graph.Defect) bool {
			return d.Kind == graph.UnresolvedConstraint && d.Field == f.Field
		})
	})
}

// newProblems leaves out those that the base has too, on whatever line.
func newProblems(problems, base []policy.Finding) []policy.Finding {
	type fault struct {
		rule, file, message string
		object              graph.Ref
	}
	identity := func(p policy.Finding) fault { return fault{p.Rule, p.Position.File, p.Message, p.Object} }
	old := map[fault]int{}
	for _, p := range base {
		old[identity(p)]++
	}
	return slices.DeleteFunc(slices.Clone(problems), func(p policy.Finding) bool {
		old[identity(p)]--
		return old[identity(p)] >= 0
	})
}

// locate returns the finding's own position, or else that of its field or, if its object
// is a live one, that of the manifest that has a part in the fault.
func locate(c *repo.Cluster, f policy.Finding) graph.Position {
	if f.Position.File != "" {
		return f.Position
	}
	if m := c.Manifest(f.Object); m != nil {
		return m.Locate(cmp.Or(f.Field, "/metadata/name"))
	}
	for i, id := range f.Related {
		m := c.Inventory.Get(graph.Ref{Kind: graph.KindRelease, ID: id})
		if m == nil {
			continue
		}
		next := f.Object.ID
		if i+1 < len(f.Related) {
			next = f.Related[i+1]
		}
		for _, d := range c.Graph.Release(id).Dependencies {
			if d.ID == next {
				return m.Locate(d.Field)
			}
		}
		return m.Locate("/metadata/name")
	}
	return graph.Position{}
}
