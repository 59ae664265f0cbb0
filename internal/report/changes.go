package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/plan"
)

// byRisk has first the actions that a reviewer must not miss.
var byRisk = []plan.Action{plan.Uninstall, plan.Reinstall, plan.Downgrade, plan.Upgrade, plan.Install, plan.Reconfigure}

// sharedChange is a change with the clusters that have it, and its dependents in any of them.
type sharedChange struct {
	plan.Change
	clusters []string
}

// mergedChanges returns them by risk, so that a list that is cut loses the harmless ones.
func (r *Report) mergedChanges() (list []sharedChange) {
	index := map[string]int{}
	for _, c := range r.Changes {
		key := fmt.Sprintf("%q %q %q %d %s", c.ID, c.From, c.To, c.Wave, c.Action)
		i, seen := index[key]
		if !seen || slices.Contains(list[i].clusters, c.Cluster) { // Names in which a secret is hidden may be the same.
			index[key], list = len(list), append(list, sharedChange{c.Change, []string{c.Cluster}})
			continue
		}
		all := slices.Concat(list[i].Dependents, c.Dependents)
		slices.SortFunc(all, graph.ID.Compare)
		list[i].Dependents, list[i].clusters = slices.Compact(all), append(list[i].clusters, c.Cluster)
	}
	slices.SortStableFunc(list, func(a, b sharedChange) int {
		return cmp.Or(slices.Index(byRisk, a.Action)-slices.Index(byRisk, b.Action), a.Wave-b.Wave)
	})
	return list
}

// byWave returns changes in the order of the rollout, with the uninstalls last.
func byWave(changes []sharedChange) []sharedChange {
	return slices.SortedStableFunc(slices.Values(changes), func(a, b sharedChange) int {
		return cmp.Or(cmp.Or(a.Wave, math.MaxInt)-cmp.Or(b.Wave, math.MaxInt), a.ID.Compare(b.ID))
	})
}

// totals gives a list such as "1 uninstall", "3 upgrades", "2 objects added".
func totals(changes []sharedChange, deleted, added []sharedObject) []string {
	byAction := lists.GroupBy(changes, func(c sharedChange) plan.Action { return c.Action })
	parts := lists.Map(byAction, func(same []sharedChange) string { return count(len(same), string(same[0].Action)) })
	if len(deleted) > 0 {
		parts = append(parts, count(len(deleted), "object")+" deleted")
	}
	if len(added) > 0 {
		parts = append(parts, count(len(added), "object")+" added")
	}
	return parts
}

// sharedObject is an object that comes or goes, with the clusters where it does.
type sharedObject struct {
	check.ObjectChange
	clusters []string
}

// mergedObjects leaves out the releases that are changes already.
func (r *Report) mergedObjects() (deleted, added []sharedObject) {
	listed := map[check.ObjectChange]bool{}
	for _, c := range r.Changes {
		listed[check.ObjectChange{Cluster: c.Cluster, Object: graph.Ref{Kind: graph.KindRelease, ID: c.ID}, Deleted: c.Action == plan.Uninstall}] = true
	}
	index := map[check.ObjectChange]int{}
	for _, o := range r.Objects {
		if listed[check.ObjectChange{Cluster: o.Cluster, Object: o.Object, Deleted: o.Deleted}] {
			continue
		}
		list, cluster := &added, o.Cluster
		if o.Cluster = ""; o.Deleted {
			list = &deleted
		}
		if i, seen := index[o]; seen && !slices.Contains((*list)[i].clusters, cluster) {
			(*list)[i].clusters = append((*list)[i].clusters, cluster)
		} else {
			index[o], *list = len(*list), append(*list, sharedObject{o, []string{cluster}})
		}
	}
	return deleted, added
}

func oneOrCount[T any](items []T, noun string) string {
	if len(items) == 1 {
		return fmt.Sprint(items[0])
	}
	return count(len(items), noun)
}

// writeChanges writes what fits on a screen with the summary.
func (r *Report) writeChanges(w *strings.Builder, p termtext.Painter) {
	const maxRows, maxCell = 15, 120
	changes := r.mergedChanges()
	deleted, added := r.mergedObjects()
	if len(changes)+len(deleted)+len(added) == 0 {
		return
	}
	line(w, "")
	line(w, "%s %s", p.Paint(termtext.Bold, "plan:"), strings.Join(totals(changes, deleted, added), ", "))

	shown := byWave(changes[:min(len(changes), maxRows)])
	var table strings.Builder
	columns := tabwriter.NewWriter(&table, 0, 0, 2, ' ', tabwriter.DiscardEmptyColumns)
	for _, c := range shown {
		var wave, dependents, clusters string
		if c.Wave > 0 {
			wave = fmt.Sprintf("wave %d", c.Wave)
		}
		if len(c.Dependents) > 0 {
			dependents = "needed by " + oneOrCount(c.Dependents, "release")
		}
		if len(r.Clusters) > 1 {
			clusters = "in " + oneOrCount(c.clusters, "cluster")
		}
		cells := []string{wave, string(c.Action), c.ID.String(), c.Versions(), clusters, dependents}
		_, _ = fmt.Fprintln(columns, strings.Join(lists.Map(cells, func(cell string) string { return termtext.Line(cell, maxCell) }), "\v"))
	}
	_ = columns.Flush() // A Builder does not fail.
	rows := strings.Split(table.String(), "\n")
	for i, c := range shown {
		row := strings.TrimRight(rows[i], " ")
		if c.Removes() {
			row = p.Paint(termtext.Yellow, row)
		}
		line(w, "  %s", row)
	}
	if len(changes) > maxRows {
		line(w, "  and %d more, which -o json lists", len(changes)-maxRows)
	}
}
