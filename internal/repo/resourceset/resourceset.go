// Package resourceset expands the templates of a Flux Operator ResourceSet.
package resourceset

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"text/template"

	"sigs.k8s.io/yaml"
)

// Set is a ResourceSet.
type Set struct {
	Metadata metadata
	Spec     struct {
		templates
		Steps         []templates
		Inputs        []values
		InputsFrom    []providerRef
		InputStrategy struct{ Name string }
	}
}

type templates struct {
	Resources         []json.RawMessage
	ResourcesTemplate string
}

// Output is the YAML that one template gave for one set of inputs.
type Output struct {
	// Field points at the template in the ResourceSet.
	Field string
	YAML  []byte
	Err   error
}

// Expand runs each template with each set of inputs.
func (s *Set) Expand(inputs Inputs) []Output {
	e := expander{inputs: inputs}
	e.expand("/spec", s.Spec.templates)
	for i, step := range s.Spec.Steps {
		e.expand(fmt.Sprintf("/spec/steps/%d", i), step)
	}
	return e.outputs
}

type expander struct {
	inputs  Inputs
	outputs []Output
	budget  budget
}

func (e *expander) expand(field string, t templates) {
	for i, resource := range t.Resources {
		text, _ := yaml.JSONToYAML(resource) // It was decoded as JSON.
		e.run(fmt.Sprintf("%s/resources/%d", field, i), string(text))
	}
	if t.ResourcesTemplate != "" {
		e.run(field+"/resourcesTemplate", t.ResourcesTemplate)
	}
}

func (e *expander) run(field, text string) {
	var current values
	t, err := template.New("template").Delims("<<", ">>").Option("missingkey=error").
		Funcs(functions()).
		Funcs(template.FuncMap{"inputs": func() values { return current }, "slugify": slugify, "toYaml": toYAML, "mustToYaml": toYAML}).
		Parse(text)
	if err == nil {
		for _, defined := range t.Templates() {
			meter(defined.Root)
		}
	}
	for i := 0; err == nil && i < len(e.inputs.sets); i++ {
		current = e.inputs.sets[i]
		e.budget.text.Reset()
		if err = t.Execute(&e.budget, nil); err == nil {
			e.outputs = append(e.outputs, Output{Field: field, YAML: bytes.Clone(e.budget.text.Bytes())})
		}
	}
	if err != nil {
		e.outputs = append(e.outputs, Output{Field: field, Err: err})
	}
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return string(text), err
}

// slugify cuts at a word to the length of a label value.
func slugify(text string) string {
	const longest = 63
	slug := joinWords(strings.NewReplacer("&", "and", "@", "at", "'", "", `"`, "").Replace(text), "-", "_")
	if len(slug) <= longest {
		return slug
	}
	if i := strings.LastIndexByte(slug[:longest+1], '-'); i > 0 {
		return slug[:i]
	}
	return slug[:longest]
}

// joinWords joins the runs of lowercased letters, digits and characters of keep.
func joinWords(text, separator, keep string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789"+keep, r)
	}), separator)
}
