package report

import (
	"encoding/json"
	"encoding/xml"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/policy"
)

const (
	hostileFile = "::error::a b,c%0A#?.yaml"
	hostileText = "</failure>]]> 100%0A \x1b[2J\x00 [x](https://example.com) ##[error]x\n::add-mask::y"
)

func missing(cluster string) check.Finding {
	return check.Finding{Cluster: cluster, Finding: policy.Finding{
		Rule: "missing-dependency", Severity: policy.Error, Object: graph.Ref{Kind: graph.KindRelease, ID: graph.ID{Namespace: "apps", Name: "web"}},
		Related: []graph.ID{{Namespace: "apps", Name: "bd"}}, Message: "apps/web depends on apps/bd, which does not exist", Fix: "did you mean apps/db?",
		Position: graph.Position{File: "apps/web.yaml", Line: 21, Column: 13, Text: "    - name: bd"},
	}}
}

func sample() *Report {
	hostile := check.Finding{Cluster: "prod", Finding: policy.Finding{
		Rule: "custom", Severity: policy.Warning, Message: hostileText, Fix: hostileText,
		Position: graph.Position{File: hostileFile, Line: 2, Column: 3, Text: "\x1b\tx"},
	}}
	live := check.Finding{Cluster: "prod", Finding: policy.Finding{Rule: "cycle", Severity: policy.Error, Object: graph.Ref{Kind: graph.KindRelease, ID: graph.ID{Namespace: "apps", Name: "db"}}, Message: "loop"}}
	return &Report{Version: "v1.0.0", Result: check.Result{
		Clusters: []check.Summary{{Path: "prod", Releases: 2, Complete: true}, {Path: "test", Releases: 1}},
		Findings: []check.Finding{missing("prod"), missing("test"), hostile, hostile, live},
	}}
}

func written(t *testing.T, r *Report, format string) string {
	t.Helper()
	var out strings.Builder
	if err := r.Write(&out, format); err != nil {
		t.Fatal(err)
	}
	if strings.ContainsAny(out.String(), "\x1b\x00") {
		t.Errorf("%s holds a control character: %q", format, out.String())
	}
	return out.String()
}

func TestTextEndsWithTheErrors(t *testing.T) {
	want := `./::error::a b,c%0A#?.yaml:2:3: warning: </failure>]]> 100%0A \x1b[2J\x00 [x](https://example.com) ## [error]x [custom]
    2 | \x1b x
      |      ^
  > ::add-mask::y
  fix: </failure>]]> 100%0A \x1b[2J\x00 [x](https://example.com) ## [error]x ::add-mask::y
  cluster: prod

apps/web.yaml:21:13: error: apps/web depends on apps/bd, which does not exist [missing-dependency]
   21 |     - name: bd
      |             ^
  fix: did you mean apps/db?
  cluster: prod, test

HelmRelease/apps/db: error: loop [cycle]
  cluster: prod

prod: 2 releases, 2 errors, 2 warnings
test: 1 release, 1 error; the input is incomplete
`
	if diff := cmp.Diff(want, written(t, sample(), "text")); diff != "" {
		t.Error(diff)
	}
}

func TestColour(t *testing.T) {
	if got := sample().text(true); !strings.Contains(got, "\x1b[31merror:\x1b[0m") {
		t.Errorf("%q", got)
	}
}

func TestALongLineIsCutAroundItsColumn(t *testing.T) {
	shown, caret := excerpt(strings.Repeat("é", 500)+"X"+strings.Repeat("a", 500), 501)
	if runes := []rune(shown); len(runes) > 170 || runes[caret] != 'X' {
		t.Errorf("%s, caret at %d", shown, caret)
	}
}

func TestEmptyListsAreNotNull(t *testing.T) {
	for _, r := range []*Report{{}, sample()} {
		for _, format := range []string{"json", "sarif", "gitlab"} {
			if got := written(t, r, format); strings.Contains(got, "null") || !json.Valid([]byte(got)) {
				t.Errorf("%s: %s", format, got)
			}
		}
	}
}

func TestSARIFMeetsItsSchema(t *testing.T) {
	decoder := json.NewDecoder(strings.NewReader(written(t, sample(), "sarif")))
	decoder.DisallowUnknownFields()
	var log sarif.Report
	if err := decoder.Decode(&log); err != nil {
		t.Fatal(err)
	}
	run := log.Runs[0]
	// The library validates its own types, which do not keep these defaults absent.
	run.Language, run.Tool.Driver.Language, run.NewlineSequences = "en", "en", []string{"\n"}
	opened, err := json.Marshal(log)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := sarif.FromBytes(opened, sarif.WithStrictValidation()); err != nil {
		t.Error(err)
	}
	for _, result := range run.Results {
		if *run.Tool.Driver.Rules[result.RuleIndex].ID != *result.RuleID || strings.Contains(*result.Message.Text, "](") {
			t.Errorf("result %s: %s", *result.RuleID, *result.Message.Text)
		}
	}
	uri, err := url.Parse(*run.Results[2].Locations[0].PhysicalLocation.ArtifactLocation.URI)
	if err != nil || uri.Scheme != "" || strings.TrimPrefix(uri.Path, "./") != hostileFile {
		t.Errorf("URI %v, %v", uri, err)
	}
}

func TestJUnitFailsWhatTheCheckFails(t *testing.T) {
	for failOnWarning, want := range map[bool]int{false: 3, true: 5} {
		r := sample()
		r.FailOnWarning = failOnWarning
		var got struct {
			Tests    int `xml:"tests,attr"`
			Failures int `xml:"failures,attr"`
			Cases    []struct {
				Name      string   `xml:"name,attr"`
				Classname string   `xml:"classname,attr"`
				Failures  []string `xml:"failure"`
			} `xml:"testsuite>testcase"`
		}
		if err := xml.Unmarshal([]byte(written(t, r, "junit")), &got); err != nil {
			t.Fatal(err)
		}
		failures, names := 0, map[string]bool{}
		for _, c := range got.Cases {
			failures += len(c.Failures)
			names[c.Classname+c.Name] = true
		}
		if failures != want || got.Failures != want || got.Tests != 7 || len(names) != 7 {
			t.Errorf("failing on warnings %v: %+v", failOnWarning, got)
		}
	}
}

func TestGitHubCommandsCannotBeForged(t *testing.T) {
	lines := strings.Split(written(t, sample(), "github"), "\n")
	command := regexp.MustCompile(`^::(error|warning) title=[^:,]+(?:,file=([^:,]+),line=\d+,col=\d+)?::(.+)$`)
	for i, text := range lines {
		if command.MatchString(text) != (i < 3) || i >= 3 && strings.HasPrefix(text, "::") {
			t.Fatalf("line %d: %s", i, text)
		}
	}
	parts := command.FindStringSubmatch(lines[0])
	file, _ := url.PathUnescape(parts[2])
	message, _ := url.PathUnescape(parts[3])
	if file != hostileFile || !strings.Contains(message, "100%0A") || !strings.Contains(message, "\n::add-mask::y\nfix: ") {
		t.Errorf("file %q, message %q", file, message)
	}
}

func TestGitLabHasEveryRequiredField(t *testing.T) {
	var issues []map[string]any
	if err := json.Unmarshal([]byte(written(t, sample(), "gitlab")), &issues); err != nil {
		t.Fatal(err)
	}
	want := map[string]any{
		"description": "loop\ncluster: prod", "check_name": "cycle", "severity": "major",
		"fingerprint": sample().fingerprints()[4],
		"location":    map[string]any{"path": "HelmRelease/apps/db", "lines": map[string]any{"begin": 1.0}},
	}
	if diff := cmp.Diff(want, issues[4]); diff != "" {
		t.Error(diff)
	}
}

func TestFingerprintsAreStableAndDistinct(t *testing.T) {
	prints := sample().fingerprints()
	// Changing this value reopens every alert that a user has dismissed.
	if want := "96fa1d59620677456886b3a88096fcab"; prints[0] != want {
		t.Errorf("got %s, want %s", prints[0], want)
	}
	if len(slices.Compact(slices.Sorted(slices.Values(prints)))) != len(prints) {
		t.Errorf("not distinct: %v", prints)
	}
	moved := sample()
	moved.Findings[0].Position.File, moved.Findings[0].Position.Line, moved.Findings[0].Message = "other.yaml", 99, "reworded"
	if diff := cmp.Diff(prints, moved.fingerprints()); diff != "" {
		t.Error(diff)
	}
}
