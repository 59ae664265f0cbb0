package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

type junitSuites struct {
	XMLName  xml.Name     `xml:"testsuites"`
	Name     string       `xml:"name,attr"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Suites   []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name      string        `xml:"name,attr"`
	Classname string        `xml:"classname,attr"`
	File      string        `xml:"file,attr,omitempty"`
	Line      int           `xml:"line,attr,omitempty"`
	Failure   *junitFailure `xml:"failure"`
	Output    string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes a suite for each cluster and a case for each finding. A
// case fails exactly when its finding fails the check.
func (r *Report) writeJUnit(w io.Writer) error {
	all := junitSuites{Name: "helmlatch"}
	for _, c := range r.Clusters {
		// Jenkins takes a report with no case for a broken job.
		suite := junitSuite{Name: c.Path, Cases: []junitCase{{
			Name: "manifests were read", Classname: c.Path, Output: count(c.Releases, "release"),
		}}}
		seen := map[string]int{}
		for _, f := range r.findingsIn(c.Path) {
			testCase := r.junitCase(f)
			// GitLab shows one of the cases that share a name.
			if seen[testCase.Name]++; seen[testCase.Name] > 1 {
				testCase.Name += fmt.Sprintf(" (%d)", seen[testCase.Name])
			}
			if testCase.Failure != nil {
				suite.Failures++
			}
			suite.Cases = append(suite.Cases, testCase)
		}
		suite.Tests = len(suite.Cases)
		all.Tests += suite.Tests
		all.Failures += suite.Failures
		all.Suites = append(all.Suites, suite)
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, termtext.CleanLines(string(text)))
	return err
}

func (r *Report) junitCase(f check.Finding) junitCase {
	subject := f.Position.File
	if f.Object.ID != (graph.ID{}) {
		subject = string(f.Object.Kind) + " " + f.Object.ID.String()
	}
	testCase := junitCase{Name: f.Rule + ": " + subject, Classname: f.Cluster, File: f.Position.File, Line: f.Position.Line}
	text := escapeLines(fmt.Sprintf("%s: %s: %s", placeOf(f), f.Severity, r.prose(f)))
	if r.fails(f) {
		headline, _, _ := strings.Cut(f.Message, "\n")
		testCase.Failure = &junitFailure{Message: headline, Type: f.Rule, Text: text}
	} else {
		testCase.Output = text
	}
	return testCase
}
