package flux

import (
	"cmp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// HealthCheck is an entry of a Kustomization's healthChecks.
type HealthCheck struct {
	graph.Ref
	// APIVersion is as it is written, and may be empty.
	APIVersion string
	Field      string
}

// HealthChecksOf returns those of a Kustomization's manifest, whether or not it has wait: true.
func HealthChecksOf(kustomization []byte) (checks []HealthCheck) {
	var entries []typedReference
	_ = unmarshal(specOf(kustomization).get("healthChecks"), &entries) // Decode reports it.
	for i, e := range entries {
		if e.Kind != "" && e.Name != "" {
			checks = append(checks, HealthCheck{graph.Ref{Kind: e.Kind, ID: e.id("")}, e.APIVersion, field.Join("/spec/healthChecks", i)})
		}
	}
	return checks
}

// Group returns the API group in which kustomize-controller looks for the object. It ignores the version.
func (c HealthCheck) Group() string {
	apiVersion := cmp.Or(c.APIVersion, "apps/v1")
	return apiVersion[:max(0, strings.Index(apiVersion, "/"))]
}

// Impossible reports whether its group is known to have no such kind.
func (c HealthCheck) Impossible() bool {
	switch group := c.Group(); group {
	case "apps":
		return !slices.Contains(append(KindsIn(group), "ReplicaSet", "ControllerRevision"), string(c.Kind))
	case "batch":
		return c.Kind != "Job" && c.Kind != "CronJob"
	case HelmGroup, KustomizeGroup, SourceGroup:
		return !slices.Contains(KindsIn(group), string(c.Kind))
	case "", "extensions":
		return apis[c.Kind].Group != "" || c.Kind == "Job" || c.Kind == "CronJob"
	}
	return false
}
