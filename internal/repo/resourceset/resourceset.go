// Package resourceset expands the templates of a Flux Operator ResourceSet.
package resourceset

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"text/template"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/worker"
)

// A template can loop and allocate without end, so it runs in a process of its own. docs/limits.md states the limits.
const (
	maxTime, maxMemory, maxOutput = 30 * time.Second, 512 << 20, 64 << 20
	maxWorkers, workerName        = 2, "ResourceSets"
)

var workers = sync.OnceValue(func() *worker.Pool[Request, Result] {
	return worker.NewPool[Request, Result](workerName, maxWorkers, worker.Limits{Time: maxTime, Memory: maxMemory})
})

// ServeWorker must be called at the start of a program that calls Expand. In a worker process it does not return.
func ServeWorker() { worker.Serve(workerName, expand) }

// Request is the JSON of a ResourceSet, and of the ResourceSetInputProviders in its namespace.
type Request struct {
	Set       []byte
	Namespace string
	Providers [][]byte
}

// Result is what a ResourceSet gave.
type Result struct {
	// Invalid, if set, says why no template was run.
	Invalid string
	Outputs []Output
	// Unknown has the indexes in spec.inputsFrom whose inputs only the cluster has.
	Unknown []int
}

// Output is the YAML that one template gave for one set of inputs.
type Output struct {
	// Field points at the template in the ResourceSet.
	Field string
	// Step counts spec.steps from 0.
	Step int
	YAML []byte
	// Always is set for an item of resources in a set with no inputs, which the operator applies even if it is marked as disabled.
	Always bool
	// Failure says why there is no YAML.
	Failure string
}

// Expand runs each template with each set of inputs.
func Expand(r Request) Result { return expandIn(workers(), r) }

func expandIn(pool *worker.Pool[Request, Result], r Request) Result {
	result, err := pool.Call(context.Background(), &r)
	if err == nil {
		return *result
	}
	if errors.Is(err, worker.ErrCrashed) { // Go crashes on an allocation that the system refuses.
		err = fmt.Errorf("%w of %d MiB of memory", worker.ErrMemory, maxMemory>>20)
	}
	return Result{Outputs: []Output{{Field: "/spec", Failure: err.Error()}}}
}

type set struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		templates
		Steps         []templates   `json:"steps"`
		Inputs        []values      `json:"inputs"`
		InputsFrom    []providerRef `json:"inputsFrom"`
		InputStrategy struct {
			Name string `json:"name"`
		} `json:"inputStrategy"`
	} `json:"spec"`
}

type templates struct {
	Resources         []jsontext.Value `json:"resources"`
	ResourcesTemplate string           `json:"resourcesTemplate"`
}

func (t templates) empty() bool { return len(t.Resources) == 0 && t.ResourcesTemplate == "" }

func (s *set) checkSteps() error {
	if len(s.Spec.Steps) > 0 && !s.Spec.empty() {
		return errors.New("it has spec.steps beside spec.resources or spec.resourcesTemplate, and the operator takes only one of them")
	}
	if i := slices.IndexFunc(s.Spec.Steps, templates.empty); i >= 0 {
		return fmt.Errorf("spec.steps[%d] has neither resources nor a resourcesTemplate", i)
	}
	return nil
}

// expand runs in the worker process.
func expand(r *Request) *Result {
	var s set
	if fault := flux.DecodeField("", r.Set, &s); fault != nil {
		return &Result{Invalid: fault.Error()}
	}
	s.Metadata.Namespace = r.Namespace
	inputs, unknown, err := s.inputs(r.Providers)
	if err := cmp.Or(s.checkSteps(), err); err != nil {
		return &Result{Invalid: err.Error()}
	}
	x := expansion{inputs: inputs}
	x.add("/spec", 0, s.Spec.templates)
	for i, step := range s.Spec.Steps {
		x.add(fmt.Sprintf("/spec/steps/%d", i), i, step)
	}
	return &Result{Outputs: x.outputs, Unknown: unknown}
}

type expansion struct {
	inputs  []values
	outputs []Output
	size    int
}

func (x *expansion) add(field string, step int, t templates) {
	run := func(field, text string) {
		if err := x.execute(field, step, text); err != nil {
			x.outputs = append(x.outputs, Output{Field: field, Failure: err.Error()})
		}
	}
	for i, resource := range t.Resources {
		text, _ := yaml.JSONToYAML(resource) // It was decoded as JSON.
		run(fmt.Sprintf("%s/resources/%d", field, i), string(text))
	}
	if t.ResourcesTemplate != "" {
		run(field+"/resourcesTemplate", t.ResourcesTemplate)
	}
}

func (x *expansion) execute(field string, step int, text string) error {
	var current values
	t, err := template.New("template").Delims("<<", ">>").Option("missingkey=error").
		Funcs(functions()).Funcs(template.FuncMap{"inputs": func() map[string]any { return current }}).Parse(text)
	if err != nil {
		return err
	}
	for _, current = range x.inputs {
		var out bytes.Buffer
		if err := t.Execute(&out, nil); err != nil {
			return err
		}
		if x.size += out.Len(); x.size > maxOutput {
			return fmt.Errorf("it writes more than the limit of %d MiB", maxOutput>>20)
		}
		x.outputs = append(x.outputs, Output{Field: field, Step: step, YAML: out.Bytes(), Always: current == nil && !strings.HasSuffix(field, "/resourcesTemplate")})
	}
	return nil
}
