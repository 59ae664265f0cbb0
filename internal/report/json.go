package report

import (
	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
)

// These types are the documented form of -o json.
type (
	jsonReport struct {
		Clusters     []jsonCluster `json:"clusters"`
		Findings     []jsonFinding `json:"findings"`
		ReleaseFiles int           `json:"releaseFiles"`
		Unreached    []string      `json:"unreached"`
		Unapplied    []string      `json:"unreachedKustomizations,omitempty"`
		// Changes is absent without a base.
		Changes []jsonChange `json:"changes,omitzero"`
	}
	jsonChange struct {
		Cluster    string   `json:"cluster"`
		ID         string   `json:"id"`
		Action     string   `json:"action"`
		From       string   `json:"from"`
		To         string   `json:"to"`
		Wave       int      `json:"wave"`
		Dependents []string `json:"dependents"`
	}
	jsonCluster struct {
		Path     string       `json:"path"`
		Releases int          `json:"releases"`
		Complete bool         `json:"complete"`
		Skipped  int          `json:"skipped,omitempty"`
		Accepted int          `json:"accepted,omitempty"`
		Unread   []string     `json:"unread,omitempty"`
		Policies []jsonPolicy `json:"policies,omitempty"`
		Webhooks string       `json:"webhooks,omitempty"`
	}
	jsonPolicy struct {
		Name     string `json:"name"`
		Releases int    `json:"releases"`
	}
	jsonFinding struct {
		Rule     string   `json:"rule"`
		Severity string   `json:"severity"`
		Cluster  string   `json:"cluster"`
		Kind     string   `json:"kind"`
		Object   string   `json:"object"`
		Related  []string `json:"related"`
		Likewise []string `json:"likewise,omitempty"`
		Message  string   `json:"message"`
		Fix      string   `json:"fix"`
		jsonLocation
		RelatedLocations []jsonLocation `json:"relatedLocations,omitempty"`
	}
	jsonLocation struct {
		File    string `json:"file"`
		Line    int    `json:"line"`
		Column  int    `json:"column"`
		Subject string `json:"subject,omitempty"`
	}
)

// json leaves no list null, since scripts iterate over them.
func (r *Report) json() jsonReport {
	out := jsonReport{lists.Map(r.Clusters, jsonClusterOf), lists.Map(r.Findings, jsonFindingOf), r.ReleaseFiles, append([]string{}, r.Unreached...), r.Unapplied, nil}
	if r.Base != "" {
		out.Changes = lists.Map(r.Changes, func(c check.Change) jsonChange {
			return jsonChange{c.Cluster, c.ID.String(), string(c.Action), c.From, c.To, c.Wave, lists.Map(c.Dependents, graph.ID.String)}
		})
	}
	return out
}

func jsonClusterOf(c check.Summary) jsonCluster {
	return jsonCluster{
		Path: c.Path, Releases: c.Releases, Complete: c.Complete, Skipped: c.Skipped, Accepted: c.Accepted, Unread: c.Unread, Webhooks: string(c.Webhooks),
		Policies: lists.Map(c.Policies, func(p check.PolicyReach) jsonPolicy { return jsonPolicy(p) }),
	}
}

func jsonFindingOf(f check.Finding) jsonFinding {
	location := func(end check.End) jsonLocation {
		return jsonLocation{end.Position.File, end.Position.Line, end.Position.Column, end.Subject}
	}
	return jsonFinding{
		Rule: f.Rule, Severity: string(f.Severity), Cluster: f.Cluster, Kind: string(f.Object.Kind), Object: f.Object.ID.String(),
		Related: lists.Map(f.Related, graph.ID.String), Likewise: lists.Map(f.Likewise, graph.Ref.String), Message: f.Message, Fix: f.Fix,
		jsonLocation: location(check.End{Position: f.Position}), RelatedLocations: lists.Map(f.Also, location),
	}
}
