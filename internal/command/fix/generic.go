package fix

import (
	"cmp"
	"path"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo"
)

// genericFrom is how many releases with unrelated names make their chart a generic one.
const genericFrom = 3

// genericChart returns the name of the dependency's chart, if that installs whatever its values describe.
func (n need) genericChart() string {
	if n.charts[n.in] == nil {
		n.charts[n.in] = unrelatedUsers(n.in)
	}
	chart := chartOf(n.in, n.in.Graph.Release(n.dependency))
	if chart == "app-template" || chart == "raw" || n.charts[n.in][chart] >= genericFrom && !namedAfter(n.dependency.Name, chart) {
		return chart
	}
	return ""
}

// unrelatedUsers counts, for each chart, the names of its releases that do not echo its own.
func unrelatedUsers(c *repo.Cluster) map[string]int {
	users, seen := map[string]int{}, map[[2]string]bool{}
	for _, r := range c.Graph.Releases() {
		if chart := chartOf(c, r); !namedAfter(r.Name, chart) && !seen[[2]string{chart, r.Name}] {
			seen[[2]string{chart, r.Name}] = true
			users[chart]++
		}
	}
	return users
}

// namedAfter is true of shop-postgres and the chart postgresql, and of a chart with no name.
func namedAfter(release, chart string) bool {
	for word := range strings.SplitSeq(release, "-") {
		if len(word) > 3 && strings.Contains(chart, word) {
			return true
		}
	}
	return strings.Contains(release, chart)
}

func chartOf(c *repo.Cluster, r *graph.Release) string {
	name := gjson.GetBytes(c.Inventory.Get(r.Ref()).JSON, "spec.chart.spec.chart").Str
	if r.ChartRef != nil && c.Inventory.Get(*r.ChartRef) != nil {
		spec := gjson.GetBytes(c.Inventory.Get(*r.ChartRef).JSON, "spec")
		name = cmp.Or(spec.Get("chart").Str, spec.Get("url").Str)
	}
	_, name = path.Split(strings.TrimSuffix(name, "/"))
	return name
}
