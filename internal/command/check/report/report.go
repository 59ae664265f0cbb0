// Package report writes the findings of a check for people and for CI systems.
package report

import (
	"bufio"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/jsonout"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// The severities of a Finding.
const (
	Error   = "error"
	Warning = "warning"
)

// Report is the outcome of one check. Every format derives from it.
type Report struct {
	Clusters []Cluster `json:"clusters"`
	Findings []Finding `json:"findings"`
	Coverage

	// Rules describes the built-in rules by ID.
	Rules map[string]string `json:"-"`
	// Version is helmlatch's own.
	Version string `json:"-"`
	// Base is the commit whose findings were left out, if any.
	Base          string `json:"-"`
	FailOnWarning bool   `json:"-"`
	// Secrets is what no format shows.
	Secrets *secret.Set `json:"-"`
}

// Cluster is a set of manifests that was judged as one.
type Cluster struct {
	Path     string `json:"path"`
	Releases int    `json:"releases"`
	// Complete is false when a part could not be read or rendered.
	Complete bool `json:"complete"`
	// Skipped counts the files that are not Kubernetes objects.
	Skipped int `json:"skipped,omitempty"`
	// Accepted counts the parts that could not be rendered and that the owner has accepted.
	Accepted    int  `json:"accepted,omitempty"`
	AllAccepted bool `json:"-"`
}

// Finding is a fault, with the place where it was written.
type Finding struct {
	Rule     string   `json:"rule"`
	Severity string   `json:"severity"`
	Cluster  string   `json:"cluster"`
	Kind     string   `json:"kind"`
	Object   string   `json:"object"`
	Related  []string `json:"related"`
	Message  string   `json:"message"`
	Fix      string   `json:"fix"`
	Location
	// RelatedLocations are the other ends of the fault. Only a check of a change has them.
	RelatedLocations []Location `json:"relatedLocations,omitempty"`

	// StableCluster and StableFile are Cluster and File as they are named from
	// any working directory. Where set, fingerprints use them instead.
	StableCluster, StableFile string `json:"-"`
}

// Location is a place in a file.
type Location struct {
	// File is empty for an object of a live cluster.
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
	// Subject says what is written at a related location.
	Subject string `json:"subject,omitempty"`
	// Text is the line of the file.
	Text string `json:"-"`
}

func (l Location) String() string {
	return graph.Position{File: l.File, Line: l.Line, Column: l.Column}.String()
}

// Formats lists the names that Write takes, the default first.
func Formats() []string { return []string{"text", "json", "sarif", "junit", "github", "gitlab"} }

// Write writes the report in one of Formats.
func (r *Report) Write(w io.Writer, format string) error {
	r = r.hidden()
	out := bufio.NewWriter(w)
	var err error
	switch format {
	case "text":
		r.writeText(out, termtext.NewPainter(w))
	case "json":
		err = r.writeJSON(out)
	case "sarif":
		err = r.writeSARIF(out)
	case "junit":
		err = r.writeJUnit(out)
	case "github":
		r.writeGitHub(out)
	case "gitlab":
		err = r.writeGitLab(out)
	default:
		err = fmt.Errorf("unknown format %q", format)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// Failed reports whether any finding fails the check.
func (r *Report) Failed() bool { return slices.ContainsFunc(r.Findings, r.fails) }

func (r *Report) fails(f Finding) bool { return f.Severity == Error || r.FailOnWarning }

func (r *Report) writeJSON(w io.Writer) error {
	// Scripts iterate over these lists, so none is null.
	out := Report{Clusters: append([]Cluster{}, r.Clusters...), Findings: append([]Finding{}, r.Findings...)}
	out.ReleaseFiles, out.Unreached = r.ReleaseFiles, append([]string{}, r.Unreached...)
	for i, f := range out.Findings {
		if f.Related == nil {
			out.Findings[i].Related = []string{}
		}
	}
	return jsonout.Write(w, out)
}

// fingerprints names each finding by what it is about, not by its line or
// wording, so that a CI system follows it through edits and upgrades.
func (r *Report) fingerprints() []string {
	prints := make([]string, len(r.Findings))
	seen := map[string]int{}
	// Findings of one identity are counted off, in an order that no working directory changes.
	order := make([]int, len(r.Findings))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.Findings[a].StableFile, r.Findings[b].StableFile) })
	for _, i := range order {
		f := r.Findings[i]
		identity := fmt.Sprintf("%q", append([]string{f.Rule, cmp.Or(f.StableCluster, f.Cluster), f.Kind, f.Object}, f.Related...))
		if f.Object == "" {
			identity += cmp.Or(f.StableFile, f.File)
		}
		// GitLab drops all but one of the findings that share a fingerprint.
		sum := sha256.Sum256([]byte(identity + "\x00" + strconv.Itoa(seen[identity])))
		prints[i] = hex.EncodeToString(sum[:16])
		seen[identity]++
	}
	return prints
}

// prose is a finding as one text, for the formats that have no field for its fix or cluster.
func (r *Report) prose(f Finding) string {
	text := f.Message
	for _, l := range f.RelatedLocations {
		text += fmt.Sprintf("\nsee %s: %s", l, l.Subject)
	}
	if f.Fix != "" {
		text += "\nfix: " + f.Fix
	}
	if len(r.Clusters) > 1 {
		text += "\ncluster: " + f.Cluster
	}
	return text
}

// path is the finding's file, or a stand-in for the formats that must have one.
func (f Finding) path() string {
	switch {
	case f.File != "":
		return f.File
	case f.Object != "":
		return f.Kind + "/" + f.Object
	}
	return f.Cluster
}
