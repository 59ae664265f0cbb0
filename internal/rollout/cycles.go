package rollout

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/live"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/waits"
)

const cycleFix = "remove one dependency of the cycle"

func waitsForReady(_ *graph.Kustomization, d graph.Edge) bool { return d.WaitsForReady() }

func kustomizationGraph(c *Snapshot) *graph.Graph {
	if c.graph == nil {
		c.graph = graph.New()
		for _, k := range kustomizations(c) {
			c.graph.Put(k.Kustomization)
		}
	}
	return c.graph
}

// cycleThrough returns a dependsOn cycle through k, along the entries that follow accepts, or nil.
func cycleThrough(c *Snapshot, k *live.Kustomization, follow func(*graph.Kustomization, graph.Edge) bool) []graph.ID {
	var first []graph.ID
	for _, d := range k.Dependencies {
		if follow(k.Kustomization, d) {
			first = append(first, d.ID)
		}
	}
	return waits.KustomizationCycle(kustomizationGraph(c), k.ID, first, follow)
}

func describeCycle[T any](members []T, name func(T) string) string {
	return strings.Join(append(lists.Map(members, name), name(members[0])), " -> ")
}

func judgeInCycle(c *Snapshot, s *Status, k *live.Kustomization) *Status {
	members := cycleThrough(c, k, waitsForReady)
	mayBeRepaired := slices.ContainsFunc(kustomizations(c), func(member *live.Kustomization) bool {
		if !slices.Contains(members, member.ID) {
			return false
		}
		parent := ownerOf(c, member.Labels)
		return parent != nil && behind(c, parent) && !slices.Contains(members, parent.ID)
	})
	s.Fix = cycleFix
	return s.in(Waiting, "is in a dependency cycle", describeCycle(members, graph.ID.String)).blockedIf(!mayBeRepaired)
}

// cycleBeside returns a cycle that keeps k from hearing of its source's new revision, or "". kustomize-controller
// sorts the users of a source before it wakes any, with no regard to readyExpr, and gives up on a cycle.
func cycleBeside(c *Snapshot, k *live.Kustomization) string {
	from := get[*live.Source](c, k.From)
	if from == nil || k.Suspended || from.Artifact.Revision == k.Status.LastAttemptedRevision || k.Status.LastAttemptedRevision == "" {
		return ""
	}
	if _, known := c.cycles[k.From]; !known {
		c.cycles[k.From] = ""
		sameSource := func(other *graph.Kustomization, _ graph.Edge) bool { return other.Source() == k.From }
		for _, other := range kustomizations(c) {
			if members := cycleThrough(c, other, sameSource); members != nil {
				c.cycles[k.From] = describeCycle(members, graph.ID.String)
				break
			}
		}
	}
	return c.cycles[k.From]
}

// judgeBesideCycle judges a Kustomization that only shares its source with a cycle. It still runs at its interval.
func judgeBesideCycle(c *Snapshot, s *Status, k *live.Kustomization) *Status {
	s.Fix = cycleFix + ", and then run: " + fluxCommand("reconcile", s.Ref)
	reason := fmt.Sprintf("sees new commits only every %s, since Kustomizations of its source form a cycle", k.Interval)
	return s.in(Waiting, reason, cycleBeside(c, k)).blockedIf(k.Interval > c.Patience)
}
