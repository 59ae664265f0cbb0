package report

import "github.com/helmlatch/helmlatch/policy"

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

func (r *Report) gitlab() []gitlabIssue {
	issues := make([]gitlabIssue, len(r.Findings))
	for i, fingerprint := range r.fingerprints() {
		f := r.Findings[i]
		issue := gitlabIssue{Description: r.prose(f), CheckName: f.Rule, Fingerprint: fingerprint, Severity: "minor"}
		if f.Severity == policy.Error {
			issue.Severity = "major"
		}
		issue.Location.Path, issue.Location.Lines.Begin = pathOf(f), max(1, f.Position.Line)
		issues[i] = issue
	}
	return issues
}
