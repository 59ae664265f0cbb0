package report

import (
	"cmp"
	"net/url"
	"path"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/policy"
)

// These types are the part of SARIF 2.1.0 that helmlatch writes. go-sarif checks
// them in the tests; linking it would make every command set up a schema validator.
type (
	sarifLog struct {
		Schema  string     `json:"$schema"`
		Version string     `json:"version"`
		Runs    []sarifRun `json:"runs"`
	}
	sarifRun struct {
		Tool struct {
			Driver sarifDriver `json:"driver"`
		} `json:"tool"`
		ColumnKind string        `json:"columnKind"`
		Results    []sarifResult `json:"results"`
	}
	sarifDriver struct {
		Name           string      `json:"name"`
		Version        string      `json:"version"`
		InformationURI string      `json:"informationUri"`
		Rules          []sarifRule `json:"rules"`
	}
	sarifRule struct {
		ID               string    `json:"id"`
		ShortDescription sarifText `json:"shortDescription"`
		FullDescription  sarifText `json:"fullDescription"`
		Help             sarifText `json:"help"`
	}
	sarifText struct {
		Text string `json:"text"`
	}
	sarifResult struct {
		RuleID              string            `json:"ruleId"`
		RuleIndex           int               `json:"ruleIndex"`
		Kind                string            `json:"kind"`
		Level               string            `json:"level"`
		Message             sarifText         `json:"message"`
		Locations           []sarifLocation   `json:"locations"`
		RelatedLocations    []sarifLocation   `json:"relatedLocations,omitempty"`
		PartialFingerprints map[string]string `json:"partialFingerprints"`
	}
	sarifLocation struct {
		ID               int       `json:"id,omitempty"`
		Message          sarifText `json:"message,omitzero"`
		PhysicalLocation struct {
			ArtifactLocation struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				StartLine   int `json:"startLine"`
				StartColumn int `json:"startColumn"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
)

func (r *Report) sarif() sarifLog {
	driver := sarifDriver{
		Name: "helmlatch", Version: r.Version, InformationURI: "https://github.com/helmlatch/helmlatch", Rules: []sarifRule{},
	}
	run := sarifRun{ColumnKind: "unicodeCodePoints", Results: []sarifResult{}}
	// A SARIF viewer reads [text](target) in a plain message as a link.
	unlinked := strings.NewReplacer("](", "] (")
	indexes, summaries := map[string]int{}, map[string]string{}
	for _, rule := range policy.Rules() {
		summaries[rule.ID] = rule.Summary
	}
	for i, fingerprint := range r.fingerprints() {
		f := r.Findings[i]
		if _, listed := indexes[f.Rule]; !listed {
			indexes[f.Rule] = len(driver.Rules)
			description := sarifText{cmp.Or(summaries[f.Rule], "a custom rule of a HelmReleasePolicy")}
			driver.Rules = append(driver.Rules, sarifRule{f.Rule, description, description, description})
		}
		result := sarifResult{
			RuleID: f.Rule, RuleIndex: indexes[f.Rule], Kind: "fail", Level: string(f.Severity),
			Message:   sarifText{unlinked.Replace(r.prose(f))},
			Locations: []sarifLocation{sarifLocationOf(graph.Position{File: pathOf(f), Line: f.Position.Line, Column: f.Position.Column})},
			// GitHub's upload action adds primaryLocationLineHash, and warns of each one that is not its own.
			PartialFingerprints: map[string]string{"helmlatch/v1": fingerprint},
		}
		for i, l := range f.Also {
			related := sarifLocationOf(l.Position)
			related.ID, related.Message.Text = i+1, unlinked.Replace(l.Subject)
			result.RelatedLocations = append(result.RelatedLocations, related)
		}
		run.Results = append(run.Results, result)
	}
	run.Tool.Driver = driver
	return sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}}
}

func sarifLocationOf(l graph.Position) (location sarifLocation) {
	uri := url.URL{Path: l.File}
	if path.IsAbs(l.File) {
		uri.Scheme = "file"
	}
	physical := &location.PhysicalLocation
	physical.ArtifactLocation.URI = uri.String()
	physical.Region.StartLine, physical.Region.StartColumn = max(1, l.Line), max(1, l.Column)
	return location
}
