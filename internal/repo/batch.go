package render

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/postbuild"
)

// batch is what one Kustomization, ResourceSet or seed applies.
type batch struct {
	objects []Object
	// settings are the ConfigMaps and Secrets, for substituteFrom.
	settings []build.Resource
	problems []Problem
	skipped  int
	// files has the paths on disk of the resources' files and of the bases.
	files []string
	// dir is the folder that was built, if one was.
	dir *artifact.Node
}

// finishing is what happens to resources after kustomize.
type finishing struct {
	// owner is whom the problems are about.
	owner     graph.Ref
	namespace string
	// variables is nil if there is no substitution.
	variables postbuild.Variables
	// tentative is set if Flux may not substitute here, so that a script in a
	// ConfigMap is no fault.
	tentative bool
	// hint says how to settle a variable that is left over.
	hint     string
	metadata commonMetadata
}

func (f finishing) batch(built build.Result) *batch {
	b := &batch{skipped: built.Skipped, files: slices.Concat(built.Files, built.Folders), objects: make([]Object, 0, len(built.Resources))}
	for _, p := range built.Problems {
		b.report(Problem{p.Position, p.Incomplete, f.owner, p.Message, p.Fix})
	}
	for _, r := range built.Resources {
		if postbuild.IsEncrypted(r.Kind) {
			b.report(Problem{r.Locate("/kind"), true, f.owner, "the object is encrypted as a whole, and was not checked", build.EncryptedFix})
			continue
		}
		if err := f.substitute(&r); err != nil && (!f.tentative || r.JSON != nil) {
			b.report(Problem{
				Position: r.Locate(""), Object: f.owner,
				Message: fmt.Sprintf("substituting variables in %s %s failed: %v", r.Kind, r.Name, err),
				Fix:     "write $${...} for text that is no Flux variable, or annotate the object with kustomize.toolkit.fluxcd.io/substitute: disabled",
			})
		}
		if r.Namespace = cmp.Or(r.Namespace, f.namespace); r.Kind == "HelmReleasePolicy" || r.Kind == "Namespace" {
			r.Namespace = ""
		}
		if r.JSON == nil {
			if r.APIVersion == "v1" && (r.Kind == "ConfigMap" || r.Kind == "Secret") {
				b.settings = append(b.settings, r)
			}
			continue
		}
		o := Object{
			JSON:       f.metadata.apply(maskEncrypted(r.JSON)),
			APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, locate: r.Locate, withValues: r.Whole,
		}
		b.objects = append(b.objects, o)
		b.problems = append(b.problems, undecided(o, f.hint)...)
	}
	return b
}

func (b *batch) report(p Problem) { b.problems = append(b.problems, p) }

func (f finishing) substitute(r *build.Resource) error {
	if f.variables == nil || !r.Templated {
		return nil
	}
	whole := r.Whole()
	if !bytes.Contains(whole, []byte("${")) && !bytes.Contains(whole, []byte("$$")) {
		return nil
	}
	text, err := f.variables.Object(whole)
	if text == nil || err != nil {
		return err
	}
	result := build.File("", text)
	if len(result.Problems) > 0 {
		// The line itself is left out: it may hold the value of a Secret.
		return fmt.Errorf("the result is %s", result.Problems[0].Message)
	}
	if len(result.Resources) != 1 {
		return errors.New("the result is not one Kubernetes object")
	}
	locate := r.Locate
	*r = result.Resources[0]
	r.Locate = locate
	return nil
}
