package report

import (
	"slices"
	"strings"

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
	location := func(l Location) Location {
		l.Subject, l.Text = hide(l.Subject), secret.HideURLs(l.Text)
		return l
	}
	out.Clusters = each(r.Clusters, func(c Cluster) Cluster {
		c.Path = cluster(c.Path)
		return c
	})
	out.Findings = each(r.Findings, func(f Finding) Finding {
		f.Cluster, f.Object, f.Related, f.Message, f.Fix = cluster(f.Cluster), hide(f.Object), each(f.Related, hide), hide(f.Message), hide(f.Fix)
		f.Location, f.RelatedLocations = location(f.Location), each(f.RelatedLocations, location)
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
