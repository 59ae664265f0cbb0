package report

import (
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/plan"
)

// hidden returns the report without secrets. That is done before any format
// escapes or cuts a text, and leaves files, rules and numbers alone.
func (r *Report) hidden() *Report {
	out, hide := *r, r.Secrets.Hide
	// Only the name of a cluster behind a kubeConfig is more than a path.
	cluster := func(name string) string {
		if path, kubeConfig, found := strings.Cut(name, "@"); found {
			return path + "@" + hide(kubeConfig)
		}
		return name
	}
	id := func(id graph.ID) graph.ID {
		if name := hide(id.String()); name != id.String() {
			return graph.ID{Name: name}
		}
		return id
	}
	out.Clusters = lists.Map(r.Clusters, func(c check.Summary) check.Summary {
		c.Path, c.Unread = cluster(c.Path), lists.Map(c.Unread, hide)
		c.Policies = lists.Map(c.Policies, func(p check.PolicyReach) check.PolicyReach {
			p.Name = hide(p.Name)
			return p
		})
		return c
	})
	out.Findings = lists.Map(r.Findings, func(f check.Finding) check.Finding {
		f.Cluster, f.Object.ID, f.Related, f.Message, f.Fix = cluster(f.Cluster), id(f.Object.ID), lists.Map(f.Related, id), hide(f.Message), hide(f.Fix)
		if f.Position.Text = secret.HideURLs(f.Position.Text); f.Position.Secret {
			f.Position.Text = ""
		}
		f.Likewise = lists.Map(f.Likewise, func(ref graph.Ref) graph.Ref {
			return graph.Ref{Kind: graph.Kind(hide(string(ref.Kind))), ID: id(ref.ID)}
		})
		f.Also = lists.Map(f.Also, func(end check.End) check.End {
			end.Subject = hide(end.Subject)
			return end
		})
		return f
	})
	out.Changes = lists.Map(r.Changes, func(c check.Change) check.Change {
		c.Cluster, c.ID, c.Before, c.Dependents, c.From, c.To = cluster(c.Cluster), id(c.ID), id(c.Before), lists.Map(c.Dependents, id), hide(c.From), hide(c.To)
		if c.Field = ""; c.Reason != nil {
			c.Reason = &plan.Reason{Clause: hide(c.Reason.Clause)}
		}
		return c
	})
	out.Objects = lists.Map(r.Objects, func(o check.ObjectChange) check.ObjectChange {
		o.Cluster, o.Object.Kind, o.Object.ID, o.Owner.ID = cluster(o.Cluster), graph.Kind(hide(string(o.Object.Kind))), id(o.Object.ID), id(o.Owner.ID)
		return o
	})
	return &out
}
