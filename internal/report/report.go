// Package report writes the findings and the plan of a check for people and for CI systems.
package report

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/jsonout"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/policy"
)

// Report is the result of a check, and how to show it. Every format derives from it.
type Report struct {
	check.Result
	// Version is helmlatch's own.
	Version       string
	FailOnWarning bool
	// Secrets is what no format shows.
	Secrets *secret.Set
}

// ForCodeHost reports whether a format needs its files named from the top of the work tree.
func ForCodeHost(format string) bool {
	return format == "sarif" || format == "github" || format == "gitlab" || format == "markdown"
}

// Formats lists the names that Write takes, the default first.
func Formats() []string {
	return []string{"text", "json", "markdown", "sarif", "junit", "github", "gitlab"}
}

// Write writes the report in one of Formats.
func (r *Report) Write(w io.Writer, format string) error {
	r = r.hidden()
	var text string
	switch format {
	case "json":
		return jsonout.Write(w, r.json())
	case "sarif":
		return jsonout.Write(w, r.sarif())
	case "gitlab":
		return jsonout.Write(w, r.gitlab())
	case "junit":
		return r.writeJUnit(w)
	case "markdown":
		text = r.markdown()
	case "github":
		text = r.github()
	default:
		text = r.text(termtext.NewPainter(w))
	}
	_, err := io.WriteString(w, text)
	return err
}

// Failed reports whether any finding fails the check.
func (r *Report) Failed() bool { return slices.ContainsFunc(r.Findings, r.fails) }

func (r *Report) fails(f check.Finding) bool { return f.Severity == policy.Error || r.FailOnWarning }

// fingerprints names each finding by what it is about, not by its line or
// wording, so that a CI system follows it through edits and upgrades.
func (r *Report) fingerprints() []string {
	prints := make([]string, len(r.Findings))
	seen := map[string]int{}
	// Findings with the same identity are numbered, in an order that does not depend on the working directory.
	order := make([]int, len(r.Findings))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.Findings[a].StableFile, r.Findings[b].StableFile) })
	for _, i := range order {
		f := r.Findings[i]
		identity := fmt.Sprintf("%q", append([]string{f.Rule, cmp.Or(f.StableCluster, f.Cluster), string(f.Object.Kind), f.Object.ID.String()}, lists.Map(f.Related, graph.ID.String)...))
		if f.Object.ID == (graph.ID{}) {
			identity += cmp.Or(f.StableFile, f.Position.File)
		}
		// GitLab drops all but one of the findings that share a fingerprint.
		sum := sha256.Sum256([]byte(identity + "\x00" + strconv.Itoa(seen[identity])))
		prints[i] = hex.EncodeToString(sum[:16])
		seen[identity]++
	}
	return prints
}

// prose is a finding as one text, for the formats that have no field for its fix or cluster.
func (r *Report) prose(f check.Finding) string {
	text := f.Message
	for _, l := range f.Also {
		text += fmt.Sprintf("\nsee %s: %s", l.Position, l.Subject)
	}
	if f.Fix != "" {
		text += "\nfix: " + f.Fix
	}
	if len(r.Clusters) > 1 {
		text += "\ncluster: " + f.Cluster
	}
	return text
}

// pathOf is the finding's file, or a stand-in for the formats that must have one.
func pathOf(f check.Finding) string {
	switch {
	case f.Position.File != "":
		return f.Position.File
	case f.Object.ID != (graph.ID{}):
		return string(f.Object.Kind) + "/" + f.Object.ID.String()
	}
	return f.Cluster
}
