package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/resourceset"
)

// resourceSetJob expands a ResourceSet with the inputs that the manifests hold.
func (w *walk) resourceSetJob(s *step) job {
	var providers [][]byte
	for _, p := range s.home.providers {
		if p.Namespace == s.object.Namespace {
			providers = append(providers, p.JSON)
		}
	}
	return job{inputs: fmt.Sprintf("%s %s", s.object.JSON, providers), run: func() *batch {
		o := s.object
		var set resourceset.Set
		err := json.Unmarshal(o.JSON, &set)
		set.Metadata.Namespace = o.Namespace
		var inputs resourceset.Inputs
		if err == nil {
			inputs, err = set.Inputs(providers)
		}
		if err != nil {
			return refusal(o, "/spec", false, fmt.Sprintf("ResourceSet %s is invalid: %v", o.id(), err), "").run()
		}
		b := finishing{namespace: w.Namespace, hint: varHint, metadata: s.spec.CommonMetadata}.batch(expand(o, set.Expand(inputs)))
		if !bytes.Contains(o.JSON, []byte(".toolkit.fluxcd.io/")) {
			return b
		}
		for _, i := range inputs.Unknown {
			b.report(o.problem(fmt.Sprintf("/spec/inputsFrom/%d", i), true,
				fmt.Sprintf("ResourceSet %s takes inputs that only the cluster has, and what it makes of them was not checked", o.id()),
				"if other releases depend on these, list them as external in a policy"))
		}
		return b
	}}
}

func expand(o Object, outputs []resourceset.Output) (result build.Result) {
	seen := map[objectKey]bool{}
	for _, output := range outputs {
		made := build.File("", output.YAML)
		if output.Err == nil && len(made.Problems) > 0 {
			output.Err = errors.New(made.Problems[0].Message)
		}
		if output.Err != nil {
			result.Problems = append(result.Problems, build.Problem{
				Position: o.Locate(output.Field), Message: fmt.Sprintf("a template of ResourceSet %s failed: %v", o.id(), output.Err),
			})
		}
		for _, r := range made.Resources {
			// The operator keeps the first of each object that is not disabled.
			key := objectKey{r.Kind, r.Namespace, r.Name}
			if seen[key] || valueAt(r.JSON, "/metadata/annotations/fluxcd.controlplane.io~1reconcile").Str == "disabled" {
				continue
			}
			seen[key] = true
			r.Locate = build.Locator(o.Locate).Below(output.Field)
			result.Resources = append(result.Resources, r)
		}
	}
	return result
}
