package report

import (
	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
)

// These types are the documented form of -o json.
type (
	jsonReport struct {
		Clusters     []check.Summary `json:"clusters"`
		Findings     []jsonFinding   `json:"findings"`
		ReleaseFiles int             `json:"releaseFiles"`
		Unreached    []string        `json:"unreached"`
		Unapplied    []string        `json:"unreachedKustomizations,omitempty"`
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
	out := jsonReport{append([]check.Summary{}, r.Clusters...), lists.Map(r.Findings, jsonFindingOf), r.ReleaseFiles, append([]string{}, r.Unreached...), r.Unapplied, nil}
	if r.Base != "" {
		out.Changes = lists.Map(r.Changes, func(c check.Change) jsonChange {
			return jsonChange{c.Cluster, c.ID.String(), string(c.Action), c.From, c.To, c.Wave, lists.Map(c.Dependents, graph.ID.String)}
		})
	}
	return out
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
