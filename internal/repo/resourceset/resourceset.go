// Package resourceset expands the templates of a Flux Operator ResourceSet.
package resourceset

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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
	// Step counts spec.steps from 0.
	Step int
	YAML []byte
	Err  error
}

// Expand runs each template with each set of inputs.
func (s *Set) Expand(inputs Inputs) []Output {
	ctx, cancel := context.WithTimeout(context.Background(), maxTime)
	defer cancel()
	done := make(chan []Output, 1)
	// A function cannot be interrupted. After the timeout, the template ends at its next step.
	go func() {
		e := expander{inputs: inputs, budget: budget{ctx: ctx}}
		e.functions = e.budget.functions()
		e.expand("/spec", s.Spec.templates)
		for i, step := range s.Spec.Steps {
			e.step = i
			e.expand(fmt.Sprintf("/spec/steps/%d", i), step)
		}
		done <- e.outputs
	}()
	select {
	case outputs := <-done:
		return outputs
	case <-ctx.Done():
		return []Output{{Field: "/spec", Err: errTime}}
	}
}

type expander struct {
	inputs    Inputs
	step      int
	outputs   []Output
	budget    budget
	functions template.FuncMap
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
	err := e.execute(field, text)
	// The template's own wording of these would name the steps that meter added.
	for _, limit := range []error{errValue, errWork, errNesting} {
		if errors.Is(err, limit) {
			err = limit
		}
	}
	if err != nil {
		e.outputs = append(e.outputs, Output{Field: field, Err: err})
	}
}

func (e *expander) execute(field, text string) error {
	if len(text) > maxTemplate {
		return errTemplate
	}
	var current values
	t, err := template.New("template").Delims("<<", ">>").Option("missingkey=error").
		Funcs(e.functions).Funcs(template.FuncMap{"inputs": func() map[string]any { return current }}).Parse(text)
	if err != nil {
		return err
	}
	e.budget.meter(t)
	for _, current = range e.inputs.sets {
		e.budget.text.Reset()
		e.budget.nesting = 0
		if err := t.Execute(&e.budget, nil); err != nil {
			return err
		}
		e.outputs = append(e.outputs, Output{Field: field, Step: e.step, YAML: bytes.Clone(e.budget.text.Bytes())})
	}
	return nil
}
