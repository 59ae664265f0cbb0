package repo

import (
	"bytes"
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/resourceset"
	"github.com/helmlatch/helmlatch/policy"
)

// ServeWorker must be called at the start of a program that calls Load. In a worker process it does not return.
func ServeWorker() { resourceset.ServeWorker() }

// resourceSetJob expands a ResourceSet with the inputs that the manifests hold.
func (b builder) resourceSetJob(s *step) job {
	post := b.plain(s)
	var providers [][]byte
	for _, p := range s.home.providers {
		if p.Namespace == s.object.Namespace {
			providers, post.private = append(providers, p.JSON), post.private || p.Private
		}
	}
	post.secrets = s.object.Secrets
	return job{inputs: fmt.Sprintf("%s %s %s", s.object.JSON, providers, post.inputs()), run: func() *rendering {
		o := s.object
		expanded := resourceset.Expand(resourceset.Request{Set: o.JSON, Namespace: o.Namespace, Providers: providers})
		if expanded.Invalid != "" {
			return refusal(o, "/spec", policy.BuildFailed, fmt.Sprintf("ResourceSet %s is invalid: %s", o.ID(), expanded.Invalid), "").run()
		}
		made := post.apply(expand(o, expanded.Outputs))
		if !bytes.Contains(o.JSON, []byte(".toolkit.fluxcd.io/")) {
			return made
		}
		for _, i := range expanded.Unknown {
			p := findingAt(o, fmt.Sprintf("/spec/inputsFrom/%d", i), policy.IncompleteInput,
				fmt.Sprintf("ResourceSet %s takes inputs that only the cluster has, and what it makes of them was not checked", o.ID()), "")
			made.whole = false
			p.Lacks = []string{"ResourceSet/" + o.ID().String()}
			made.report(p)
		}
		return made
	}}
}

func expand(o *inventory.Object, outputs []resourceset.Output) (result build.Result) {
	stepOf := map[graph.Ref]int{}
	for _, output := range outputs {
		made := build.File("", output.YAML)
		if output.Failure == "" && len(made.Problems) > 0 {
			output.Failure = made.Problems[0].Message
		}
		if output.Failure != "" {
			if secret.InYAML([]byte(valueAt(o.JSON, output.Field).String())) {
				output.Failure = secret.HideQuotes(output.Failure)
			}
			result.Problems = append(result.Problems, policy.Finding{
				Rule: policy.BuildFailed, Position: o.Locate(output.Field), Message: fmt.Sprintf("a template of ResourceSet %s failed: %s", o.ID(), output.Failure),
				Fix: "correct the template, so that it gives valid objects for each of the inputs",
			})
		}
		for _, r := range made.Resources {
			// The operator keeps the first of each object that is not disabled.
			if !output.Always && valueAt(jsonOf(&r), "/metadata/annotations/fluxcd.controlplane.io~1reconcile").Str == "disabled" {
				continue
			}
			if step, seen := stepOf[r.Ref()]; seen {
				if step != output.Step {
					result.Problems = append(result.Problems, policy.Finding{
						Rule: policy.BuildFailed, Position: o.Locate(output.Field), Fix: "keep it in one step",
						Message: fmt.Sprintf("steps %d and %d of ResourceSet %s both define %s, so the operator applies nothing of the set", step+1, output.Step+1, o.ID(), r.Ref()),
					})
				}
				continue
			}
			stepOf[r.Ref()], r.Step = output.Step, output.Step
			r.Locator = inventory.Locator(o.Locate).Below(output.Field)
			result.Resources = append(result.Resources, r)
		}
	}
	return result
}
