package check

import (
	"context"
	"fmt"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/plan"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/policy"
)

// Change is what a commit does to a release of one cluster.
type Change struct {
	plan.Change
	Cluster string
}

// ObjectChange is an object that a commit adds to a cluster, or deletes from it. One that is created anew has one of each.
type ObjectChange struct {
	Cluster string
	// Object has its kind without the API group. Owner is zero for what an argument holds itself.
	Object, Owner graph.Ref
	Deleted       bool
}

func (r *Result) addPlan(cluster string, p *plan.Plan) {
	for _, change := range p.Changes {
		r.Changes = append(r.Changes, Change{change, cluster})
	}
	add := func(o *inventory.Object, deleted bool) {
		kind := o.Kind
		// What only an upgrade renders was not there when the output learned what to hide.
		if o.Owner.Kind == graph.KindRelease && !apis.IsKnown(apis.Of(o.APIVersion, kind)) {
			kind = secret.Of(o.Secrets...).Hide(kind)
		}
		r.Objects = append(r.Objects, ObjectChange{cluster, graph.Ref{Kind: graph.Kind(kind), ID: o.ID()}, o.Owner, deleted})
	}
	for _, d := range p.Deleted {
		if !d.Races { // It only moves, if all goes well.
			add(d.Object, true)
		}
	}
	for _, o := range p.Added {
		add(o, false)
	}
}

// Plans returns the plan of each of Clusters, or nil if the request has no Base.
func (in *Input) Plans(ctx context.Context) (plans []*plan.Plan, _ error) {
	if in.request.Base == "" {
		return nil, nil
	}
	bases, err := in.Bases(ctx)
	for i, base := range bases {
		plans = append(plans, Compare(base, in.Clusters[i]))
	}
	return plans, err
}

// Compare returns the plan of the step from a cluster's base to the cluster.
func Compare(base, now *repo.Cluster) *plan.Plan { return plan.Compare(sideOf(base), sideOf(now)) }

func sideOf(c *repo.Cluster) plan.Side {
	s := plan.Side{Graph: c.Graph, Inventory: c.Inventory, Charts: map[graph.ID]plan.Chart{}}
	for id, made := range c.Installations {
		s.Charts[id] = made.Chart()
	}
	if c.Home != nil {
		s.Home = new(sideOf(c.Home))
	}
	return s
}

// addUpgradeFaults adds what is wrong with the releases that Helm will upgrade.
func addUpgradeFaults(faults map[graph.ID][]policy.Finding, p *plan.Plan, base, now *repo.Cluster) {
	for _, change := range p.Changes {
		if change.InPlace() {
			faults[change.ID] = append(faults[change.ID], now.Installations[change.ID].UpgradeFaults(base.Installations[change.Before])...)
		}
	}
}

// uncomparedCharts reports the releases that change, and whose chart at the base was not rendered. It leaves out those among some findings.
func uncomparedCharts(p *plan.Plan, base, now *repo.Cluster, reported []policy.Finding) (findings []policy.Finding) {
	known := sets.New(lists.Map(reported, func(f policy.Finding) graph.Ref { return f.Object })...)
	for _, change := range p.Changes {
		release, was := now.Inventory.Get(graph.Ref{Kind: graph.KindRelease, ID: change.ID}), base.Installations[change.Before]
		if was != nil && was.APIs == nil && release != nil && !known.Has(release.Ref()) {
			findings = append(findings, chart.Notice(release, "/metadata/name",
				fmt.Sprintf("%s changes, and what that deletes was not checked: its chart at the base could not be rendered", change.ID),
				"run check --charts at the base to see why, and compare the claims and CRDs by hand"))
		}
	}
	return findings
}

// unappliedFiles reports the manifests that the base lacks, that lie beside those of a cluster, and that no cluster applies.
func (in *Input) unappliedFiles(c *repo.Cluster) (findings []policy.Finding) {
	isNew := func(disk string) bool {
		if slices.ContainsFunc(in.Clusters, func(other *repo.Cluster) bool { return other.Visited.Files[disk] }) {
			return false
		}
		_, missing := os.Lstat(in.base.Path(disk))
		return missing != nil
	}
	for _, left := range c.LeftOut(isNew) {
		findings = append(findings, policy.Finding{
			Rule: policy.UnappliedChange, Object: left.Ref, Position: left.Position,
			Message: fmt.Sprintf("%s is new and nothing applies it, so %s will not reach the cluster", left.Position.File, left.Ref),
			Fix:     fmt.Sprintf("list %s under resources in the kustomization.yaml that is to apply it", left.Entry),
		})
	}
	return findings
}
