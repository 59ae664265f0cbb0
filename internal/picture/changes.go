package picture

import (
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/plan"
	"github.com/helmlatch/helmlatch/policy"
)

const (
	// maxChanges bounds the work on a drawing of changes, each of which may have a thousand dependents.
	maxChanges = 200
	// Beyond maxSeparate changes, those that would have the same arrows share a box.
	maxSeparate = 12
	// More boxes or arrows cannot be read in a comment. Mermaid itself stops at 500 arrows.
	maxBoxes, maxArrows = 40, 100
)

// OfChanges returns the part of a cluster that a commit moves: the changes in their waves, and then the unchanged releases
// that wait for them. failing has the releases with an error. whole is false if the later ones did not fit.
func OfChanges(changes []plan.Change, failing map[graph.ID]bool) (c Cluster, whole bool) {
	c = Cluster{Releases: movingPart(changes), ofChanges: true}
	c.markEdges(false)
	for i := range c.Releases {
		r := &c.Releases[i]
		r.Needs = slices.DeleteFunc(r.Needs, func(n Need) bool { return n.Implied })
		if failing[r.ID] {
			r.Faults = []policy.Finding{{Severity: policy.Error}}
		}
	}
	c.Releases = grouped(c.Releases, len(changes) > maxSeparate)

	shown, arrows := map[graph.ID]bool{}, 0
	for _, r := range c.Releases {
		if arrows += len(r.Needs); len(shown) == maxBoxes || arrows > maxArrows {
			break
		}
		shown[r.ID] = true
	}
	whole = len(changes) <= maxChanges && len(shown) == len(c.Releases)
	c.Releases = c.Releases[:len(shown)]
	for i, r := range c.Releases {
		c.Releases[i].Needs = slices.DeleteFunc(r.Needs, func(n Need) bool { return !shown[n.ID] })
	}
	return c, whole
}

// movingPart returns releases by wave, each with an arrow to every change that it waits for.
func movingPart(changes []plan.Change) (releases []Release) {
	changed := make(map[graph.ID]bool, len(changes))
	for _, change := range changes {
		changed[change.ID] = true
	}
	changes = slices.SortedStableFunc(slices.Values(changes), func(a, b plan.Change) int { return a.Wave - b.Wave })
	changes = changes[:min(len(changes), maxChanges)]

	index, lastWave := map[graph.ID]int{}, 0
	add := func(r Release) {
		if _, known := index[r.ID]; !known { // Names in which a secret is hidden may be the same.
			index[r.ID], releases = len(releases), append(releases, r)
		}
	}
	for _, change := range changes {
		add(Release{ID: change.ID, Wave: change.Wave, Change: change})
		lastWave = change.Wave
	}
	for _, change := range changes {
		if change.Action == plan.Uninstall { // Nothing waits for an uninstall.
			continue
		}
		for _, id := range change.Dependents {
			if !changed[id] {
				add(Release{ID: id, Wave: lastWave + 1})
			}
			if i, drawn := index[id]; drawn && id != change.ID && !releases[i].Absent() {
				releases[i].Needs = append(releases[i].Needs, Need{ID: change.ID})
			}
		}
	}
	return releases
}

// grouped gives one box to the unchanged releases that have the same arrows and colour, and to the changed ones too if asked.
func grouped(releases []Release, changedToo bool) (boxes []Release) {
	neededBy := map[graph.ID][]graph.ID{}
	for _, r := range releases {
		for _, n := range r.Needs {
			neededBy[n.ID] = append(neededBy[n.ID], r.ID)
		}
	}
	index, merged := map[string]int{}, map[graph.ID]bool{}
	for _, r := range releases {
		key := fmt.Sprint(r.Wave, r.Tone(), r.Change.Action, r.Needs, neededBy[r.ID])
		if i, known := index[key]; known && (changedToo || r.Change.Action == "") {
			boxes[i].others, merged[r.ID] = append(boxes[i].others, r.ID), true
		} else {
			index[key], boxes = len(boxes), append(boxes, r)
		}
	}
	for i, r := range boxes {
		boxes[i].Needs = slices.DeleteFunc(r.Needs, func(n Need) bool { return merged[n.ID] })
	}
	return boxes
}
