package report

import (
	"io"

	"github.com/helmlatch/helmlatch/internal/lib/jsonout"
)

// gitlabIssue is an entry of a GitLab Code Quality report.
type gitlabIssue struct {
	Description string `json:"description"`
	CheckName   string `json:"check_name"`
	Fingerprint string `json:"fingerprint"`
	Severity    string `json:"severity"`
	Location    struct {
		Path  string `json:"path"`
		Lines struct {
			Begin int `json:"begin"`
		} `json:"lines"`
	} `json:"location"`
}

func (r *Report) writeGitLab(w io.Writer) error {
	issues := make([]gitlabIssue, len(r.Findings))
	for i, fingerprint := range r.fingerprints() {
		f := r.Findings[i]
		issue := gitlabIssue{Description: r.prose(f), CheckName: f.Rule, Fingerprint: fingerprint, Severity: "minor"}
		if f.Severity == Error {
			issue.Severity = "major"
		}
		issue.Location.Path, issue.Location.Lines.Begin = f.path(), max(1, f.Line)
		issues[i] = issue
	}
	return jsonout.Write(w, issues)
}
