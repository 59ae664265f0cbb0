package flux

import (
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/helmlatch/helmlatch/graph"
)

// Status is the little of a status that versions, drift and ownership need.
type Status struct {
	ObservedDigest  string
	Failures        int
	UpgradeFailures int
	// AttemptedGeneration is the generation that the failures are counted for.
	AttemptedGeneration int64
	Conditions          []Condition
	// History lists Helm's revisions, the newest first.
	History []Revision
	// Inventory lists the Flux objects that it has applied. It is nil, and not just empty, until
	// Flux has recorded one, which for a release takes Flux 2.8.
	Inventory []graph.Ref
	// InventoryTime is when a Kustomization last recorded it, in Unix time, or 0 if unknown.
	InventoryTime int64
}

// Condition is a status condition, without its message, which can quote values.
type Condition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
	Reason string `json:"reason"`
}

// Revision is one revision of a Helm release.
type Revision struct {
	Namespace     string
	Name          string
	Version       int
	Status        string
	Action        string
	ChartVersion  string
	FirstDeployed string
}

// Condition returns the condition of a type, or the zero value.
func (s Status) Condition(conditionType string) Condition {
	if i := slices.IndexFunc(s.Conditions, func(c Condition) bool { return c.Type == conditionType }); i >= 0 {
		return s.Conditions[i]
	}
	return Condition{}
}

// summarize returns the part of a release's status that is kept for every release of a cluster.
func summarize(stored *helmv2.HelmReleaseStatus) Status {
	s := Status{
		ObservedDigest: stored.ObservedPostRenderersDigest, Inventory: inventoryOf(stored.Inventory),
		Failures: int(stored.Failures), UpgradeFailures: int(stored.UpgradeFailures), AttemptedGeneration: stored.LastAttemptedGeneration,
	}
	for _, c := range stored.Conditions {
		s.Conditions = append(s.Conditions, Condition{Type: c.Type, Status: string(c.Status), Reason: c.Reason})
	}
	history := stored.History
	// The revisions before the deployed one matter only after a rollback, whose target tells what is running.
	if len(history) > 1 && history[0].Status == "deployed" && history[1].Status == "superseded" && history[0].Action != "rollback" {
		history = history[:1]
	}
	for _, r := range history {
		revision := Revision{
			Namespace: r.Namespace, Name: r.Name, Version: r.Version, Status: r.Status, Action: string(r.Action), ChartVersion: r.ChartVersion,
		}
		if !r.FirstDeployed.IsZero() {
			revision.FirstDeployed = r.FirstDeployed.UTC().Format(time.RFC3339Nano)
		}
		s.History = append(s.History, revision)
	}
	return s
}
