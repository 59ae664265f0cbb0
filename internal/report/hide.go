package report

import (
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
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
	out.Clusters = each(r.Clusters, func(c check.Summary) check.Summary {
		c.Path = cluster(c.Path)
		return c
	})
	out.Findings = each(r.Findings, func(f check.Finding) check.Finding {
		f.Cluster, f.Object.ID, f.Related, f.Message, f.Fix = cluster(f.Cluster), id(f.Object.ID), each(f.Related, id), hide(f.Message), hide(f.Fix)
		if f.Position.Text = secret.HideURLs(f.Position.Text); f.Position.Secret {
			f.Position.Text = ""
		}
		f.Also = each(f.Also, func(end check.End) check.End {
			end.Subject = hide(end.Subject)
			return end
		})
		return f
	})
	return &out
}

func each[T any](list []T, change func(T) T) []T {
	list = slices.Clone(list)
	for i := range list {
		list[i] = change(list[i])
	}
	return list
}
