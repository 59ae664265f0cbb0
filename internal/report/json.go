package report

import (
	"fmt"
	"io"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/jsonout"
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

func (r *Report) writeJSON(w io.Writer) error {
	location := func(p graph.Position, subject string) jsonLocation {
		return jsonLocation{p.File, p.Line, p.Column, subject}
	}
	// Scripts iterate over these lists, so none is null.
	out := jsonReport{[]jsonCluster{}, []jsonFinding{}, r.ReleaseFiles, append([]string{}, r.Unreached...), r.Unapplied, nil}
	if r.Base != "" {
		out.Changes = []jsonChange{}
	}
	for _, c := range r.Changes {
		out.Changes = append(out.Changes, jsonChange{c.Cluster, c.ID.String(), string(c.Action), c.From, c.To, c.Wave, names(c.Dependents)})
	}
	for _, c := range r.Clusters {
		cluster := jsonCluster{
			Path: c.Path, Releases: c.Releases, Complete: c.Complete, Skipped: c.Skipped, Accepted: c.Accepted, Unread: c.Unread, Webhooks: string(c.Webhooks),
		}
		for _, p := range c.Policies {
			cluster.Policies = append(cluster.Policies, jsonPolicy(p))
		}
		out.Clusters = append(out.Clusters, cluster)
	}
	for _, f := range r.Findings {
		finding := jsonFinding{
			Rule: f.Rule, Severity: string(f.Severity), Cluster: f.Cluster, Kind: string(f.Object.Kind), Object: f.Object.ID.String(),
			Related: names(f.Related), Likewise: names(f.Likewise), Message: f.Message, Fix: f.Fix, jsonLocation: location(f.Position, ""),
		}
		for _, end := range f.Also {
			finding.RelatedLocations = append(finding.RelatedLocations, location(end.Position, end.Subject))
		}
		out.Findings = append(out.Findings, finding)
	}
	return jsonout.Write(w, out)
}

func names[T fmt.Stringer](ids []T) []string {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = id.String()
	}
	return list
}
