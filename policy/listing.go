package policy

import (
	"fmt"
	"maps"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// How many findings of one rule and severity are listed of a stored cluster. Each has
// its own count, so that warnings cannot push out an error, nor one rule another.
const (
	maxListedPerObject, maxListedPerNamespace = 32, 1000
	// Once the listed findings take maxListedBytes, a namespace still lists minListedPerNamespace.
	maxListedBytes, minListedPerNamespace = 8 << 20, 3
	// bytesOfDecision is about what one takes beside its texts.
	bytesOfDecision = 500
)

// listing gathers the decisions of Check as they are made.
type listing struct {
	// bounded is false for files, whose findings are all listed.
	bounded   bool
	decisions []Decision
	bytes     int
	listed    map[findingGroup]int
	// unlisted counts, for each namespace's group, what is left out of each object.
	unlisted map[findingGroup]map[graph.Ref]int
}

// findingGroup is the findings of one rule and severity on an object or, with no name and kind, in a namespace.
type findingGroup struct {
	rule     string
	severity Severity
	on       graph.Ref
}

func newListing(bounded bool) *listing {
	return &listing{bounded: bounded, listed: map[findingGroup]int{}, unlisted: map[findingGroup]map[graph.Ref]int{}}
}

// add must get all the decisions on one finding in one call, so that it counts once.
func (l *listing) add(decisions []Decision) {
	if !l.bounded {
		l.decisions = append(l.decisions, decisions...)
		return
	}
	for _, d := range strictest(decisions) {
		object := findingGroup{d.Rule, d.Severity, d.Object}
		namespace := findingGroup{d.Rule, d.Severity, graph.Ref{ID: graph.ID{Namespace: d.Object.Namespace}}}
		room := maxListedPerNamespace
		if l.bytes > maxListedBytes {
			room = minListedPerNamespace
		}
		if l.listed[object] >= maxListedPerObject || l.listed[namespace] >= room {
			if l.unlisted[namespace] == nil {
				l.unlisted[namespace] = map[graph.Ref]int{}
			}
			l.unlisted[namespace][d.Object]++
			continue
		}
		l.listed[object]++
		l.listed[namespace]++
		d.RestsOn = nil // Only admission reads them, and they can be all of a release's dependents.
		l.bytes += bytesOfDecision + len(d.Message) + len(d.Fix) + 64*(len(d.Related)+len(d.Causes))
		l.decisions = append(l.decisions, d)
	}
}

// findings returns those that are listed, sorted, and one for each group that counts the rest.
func (l *listing) findings() (findings []Finding) {
	for group, counts := range l.unlisted {
		first := slices.MinFunc(slices.Collect(maps.Keys(counts)), graph.Ref.Compare)
		f := Finding{Rule: group.rule, Severity: group.severity, Object: first, Field: "/metadata/name", Unlisted: counts}
		f.Subject = "unlisted " + string(group.severity)
		total := 0
		for _, count := range counts {
			total += count
		}
		f.Message = fmt.Sprintf("%d more findings of this rule in the namespace %s are not listed, starting with %s", total, group.on.Namespace, f.Object)
		f.Fix = "mend those that are listed, and these take their place"
		l.decisions = append(l.decisions, Decision{Finding: f})
	}
	for _, d := range strictest(l.decisions) {
		findings = append(findings, d.Finding)
	}
	return findings
}
