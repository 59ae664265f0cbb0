package repo

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/resourceset"
	"github.com/helmlatch/helmlatch/policy"
)

// resourceSetJob expands a ResourceSet with the inputs that the manifests hold.
func (w *walk) resourceSetJob(s *step) job {
	var providers [][]byte
	for _, p := range s.home.providers {
		if p.Namespace == s.object.Namespace {
			providers = append(providers, p.JSON)
		}
	}
	finish := finishing{cache: w.Cache, applier: s.object, namespace: w.Namespace, metadata: s.spec.CommonMetadata, certain: w.isWholeCluster()}
	finish.secrets, finish.hidden = s.object.secrets, w.Secrets
	return job{inputs: fmt.Sprintf("%s %s %v", s.object.JSON, providers, finish.certain), run: func() *batch {
		o := s.object
		var set resourceset.Set
		err := json.Unmarshal(o.JSON, &set)
		set.Metadata.Namespace = o.Namespace
		var inputs resourceset.Inputs
		if err == nil {
			inputs, err = set.Inputs(providers)
		}
		if err != nil {
			return refusal(o, "/spec", policy.BuildFailed, fmt.Sprintf("ResourceSet %s is invalid: %v", o.id(), err), "").run()
		}
		finish.steps = map[objectKey]int{}
		b := finish.batch(expand(o, set.Expand(inputs), finish.steps))
		if !bytes.Contains(o.JSON, []byte(".toolkit.fluxcd.io/")) {
			return b
		}
		for _, i := range inputs.Unknown {
			p := o.problem(fmt.Sprintf("/spec/inputsFrom/%d", i), policy.IncompleteInput,
				fmt.Sprintf("ResourceSet %s takes inputs that only the cluster has, and what it makes of them was not checked", o.id()), "")
			b.whole = false
			p.Lacks = []string{"ResourceSet/" + o.id().String()}
			b.report(p)
		}
		return b
	}}
}

// expand notes in steps which step makes each object.
func expand(o Object, outputs []resourceset.Output, steps map[objectKey]int) (result build.Result) {
	for _, output := range outputs {
		made := build.File("", output.YAML)
		if output.Err == nil && len(made.Problems) > 0 {
			output.Err = errors.New(made.Problems[0].Message)
		}
		if output.Err != nil {
			result.Problems = append(result.Problems, policy.Finding{
				Rule: policy.BuildFailed, Position: o.Locate(output.Field), Message: fmt.Sprintf("a template of ResourceSet %s failed: %v", o.id(), output.Err),
				Fix: "correct the template, so that it gives valid objects for each of the inputs",
			})
		}
		for _, r := range made.Resources {
			// The operator keeps the first of each object that is not disabled.
			key := objectKey{r.Kind, r.Namespace, r.Name}
			if _, seen := steps[key]; seen || valueAt(jsonOf(r), "/metadata/annotations/fluxcd.controlplane.io~1reconcile").Str == "disabled" {
				continue
			}
			steps[key] = output.Step
			r.Locate = build.Locator(o.Locate).Below(output.Field)
			result.Resources = append(result.Resources, r)
		}
	}
	return result
}
