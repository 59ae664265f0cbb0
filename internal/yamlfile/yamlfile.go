// Package yamlfile reads YAML and JSON files as people save them into
// Kubernetes documents, and finds the line at which a field was written.
package yamlfile

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
)

// Document is one YAML document that is not empty, or one item of a List.
type Document struct {
	APIVersion, Kind, Namespace, Name string
	// JSON is what Kubernetes would make of the document. Unless Options.Whole
	// is set, only Flux objects, policies and Namespaces have it, and it holds
	// nothing of a HelmRelease's spec.values but KeptValues.
	JSON []byte

	Source *Source
	// Pointer leads from the top of Source to an item of a List.
	Pointer string
}

// IsObject tells a Kubernetes object from other YAML, such as a chart's values.
func (d *Document) IsObject() bool { return d.APIVersion != "" && d.Kind != "" }

// Options says how much of a file to keep.
type Options struct {
	// Whole gives every document its complete JSON, spec.values included.
	Whole bool
	// Kustomize reports the keys that kustomize refuses, and reads the document as if they were corrected.
	Kustomize bool
	// SkipCRDs passes over the documents that are plainly CRDs, which are slow to parse.
	SkipCRDs bool
}

// Read returns the documents of a file in order, and a finding for each part
// that it could not read. The documents keep references to data.
func Read(name string, data []byte, o Options) (docs []*Document, problems []graph.Finding) {
	sources, err := sourcesOf(name, data, maxFileNodes)
	if err != nil {
		return nil, []graph.Finding{tooLarge(graph.Position{File: name}, err)}
	}
	if o.SkipCRDs {
		sources = slices.DeleteFunc(sources, func(s *Source) bool {
			return bytes.Contains(s.Text, []byte("\nkind: CustomResourceDefinition\n")) && bytes.Count(s.Text, []byte("\nkind:")) == 1
		})
	}
	results := make([]reader, len(sources))
	var aliasBytes atomic.Int64
	parallel.Each(len(sources), func(i int) {
		if aliasBytes.Load() <= MaxFileSize {
			results[i] = reader{source: sources[i], options: o}
			results[i].read()
			aliasBytes.Add(int64(results[i].aliasBytes))
		}
	})
	if aliasBytes.Load() > MaxFileSize {
		return nil, []graph.Finding{tooLarge(graph.Position{File: name}, errAliases)}
	}
	for _, r := range results {
		docs = append(docs, r.docs...)
		problems = append(problems, r.problems...)
	}
	for i, p := range problems {
		if p.Position.Secret {
			problems[i].Message = secret.HideQuotes(p.Message)
		}
	}
	if more := len(problems) - maxProblems; more > 1 {
		problems = problems[:maxProblems+1]
		problems[maxProblems].Message = fmt.Sprintf("from here on, the file has %d more faults", more)
		problems[maxProblems].Fix = "correct the faults above, and check again"
	}
	return docs, problems
}

// Wanted reports whether anything in helmlatch reads the fields of such an object.
func Wanted(apiVersion, kind string) bool {
	group, _, _ := strings.Cut(apiVersion, "/")
	return strings.HasSuffix(group, ".fluxcd.io") || group == "fluxcd.controlplane.io" || group == "helmlatch.io" ||
		apiVersion == "v1" && kind == "Namespace" ||
		// These have a slip in their group, which is reported.
		kind == "HelmReleasePolicy" || kind == "HelmRelease" && (strings.Contains(group, "helm") || strings.Contains(group, "flux"))
}

// MisgroupedKustomization reports whether an object that has a spec.sourceRef is
// a Flux Kustomization under another apiVersion, such as kustomize's own.
func MisgroupedKustomization(apiVersion, kind string) bool {
	return kind == "Kustomization" && !Wanted(apiVersion, kind) && (strings.Contains(apiVersion, "kustomize") || strings.Contains(apiVersion, "flux"))
}

// InTemplate reports whether the line at fault holds a template's markup.
func InTemplate(f graph.Finding) bool {
	return strings.Contains(f.Position.Text, "{{") || strings.Contains(f.Position.Text, "{%")
}
