package inspect

import (
	"cmp"
	"slices"
	"time"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/command/check/report"
	render "github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
	"github.com/helmlatch/helmlatch/policy"
)

// Options holds what a cluster is judged with, beside its own objects.
type Options struct {
	// Base is the cluster before a change. With it, only new findings are reported.
	Base *Cluster
	// Live is a running cluster on top of which the manifests are judged.
	Live     *Cluster
	Policies []*policy.Policy
	Now      time.Time
}

// Judge runs the rules, and returns the findings in the order of their files.
func (c *Cluster) Judge(o Options) (report.Cluster, []report.Finding) {
	in := policy.Input{
		Graph: c.Graph, Policies: slices.Concat(c.Policies, o.Policies), NamespaceLabels: c.NamespaceLabels,
		Now: o.Now, Stored: c.Stored, Incomplete: !c.Complete(),
	}
	problems := c.Problems
	if o.Base != nil {
		in.Base, problems = o.Base.Graph, newProblems(problems, o.Base.Problems)
	}
	if o.Live != nil {
		problems = slices.Concat(problems, c.unrepaired(o.Live))
	}
	problems = slices.Concat(problems, c.undecidedSelectors(o))
	// A problem has a position and no field, so its position stands in for one.
	positions := map[string]manifest.Position{}
	for _, p := range problems {
		f := policy.Finding{Rule: policy.BuildFailed, Object: p.Object, Message: p.Message, Fix: p.Fix, Field: "@" + p.String()}
		if p.Incomplete {
			f.Rule = policy.IncompleteInput
		}
		in.Reported, positions[f.Field] = append(in.Reported, f), p.Position
	}

	var found []policy.Finding
	if o.Live != nil {
		found = c.checkOver(o.Live, o.Base, in)
	} else {
		found = policy.Check(in)
	}
	crossing, manifests := c.crossingDeadlocks(o.Base, in)
	found = append(c.withoutEchoes(found, positions), crossing...)
	findings := make([]report.Finding, len(found))
	for i, f := range found {
		position, known := positions[f.Field]
		if m := manifests[f.Object]; !known && m != nil {
			position = m.Locate(cmp.Or(f.Field, "/metadata/name"))
		} else if !known {
			position = c.locate(f)
		}
		findings[i] = report.Finding{
			Rule: f.Rule, Severity: string(f.Severity), Cluster: c.Path, Kind: string(f.Object.Kind), Object: f.Object.ID.String(),
			Message: f.Message, Fix: f.Fix, File: position.File, Line: position.Line, Column: position.Column, Text: position.Text,
		}
		if c.stableName != nil {
			findings[i].StableCluster, findings[i].StableFile = c.stablePath, c.stableName(position.File)
		}
		for _, id := range f.Related {
			findings[i].Related = append(findings[i].Related, id.String())
		}
	}
	slices.SortStableFunc(findings, func(a, b report.Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return report.Cluster{Path: c.Path, Releases: len(c.Graph.Releases()), Complete: c.Complete(), Skipped: c.Skipped}, findings
}

// withoutEchoes drops the warnings of rules about a variable of a release for
// which rendering, which knows why it is unresolved, has reported one.
func (c *Cluster) withoutEchoes(found []policy.Finding, problems map[string]manifest.Position) []policy.Finding {
	reported := map[graph.Ref]bool{}
	for _, f := range found {
		if _, isProblem := problems[f.Field]; isProblem && f.Rule == policy.IncompleteInput {
			reported[f.Object] = true
		}
	}
	return slices.DeleteFunc(found, func(f policy.Finding) bool {
		r, isRelease := c.Graph.Get(f.Object).(*graph.Release)
		switch {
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
func newProblems(problems, base []render.Problem) []render.Problem {
	identity := func(p render.Problem) render.Problem {
		p.Position, p.Fix = manifest.Position{File: p.File}, ""
		return p
	}
	old := map[render.Problem]int{}
	for _, p := range base {
		old[identity(p)]++
	}
	return slices.DeleteFunc(slices.Clone(problems), func(p render.Problem) bool {
		old[identity(p)]--
		return old[identity(p)] >= 0
	})
}

// locate points at the finding's field or, if its object is a live one, at the
// manifest that has a part in the fault.
func (c *Cluster) locate(f policy.Finding) manifest.Position {
	if m := c.manifests[f.Object]; m != nil {
		return m.Locate(cmp.Or(f.Field, "/metadata/name"))
	}
	for i, id := range f.Related {
		m := c.manifests[graph.Ref{Kind: graph.KindRelease, ID: id}]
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
	return manifest.Position{}
}
