package repo

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/postbuild"
	"github.com/helmlatch/helmlatch/policy"
)

// batch is what one Kustomization, ResourceSet or seed applies.
type batch struct {
	objects  []Object
	settings []setting
	// all has the objects of every kind, and whole is true if it lacks none.
	all   []Applied
	whole bool
	// controllers are the Deployments of kustomize-controller.
	controllers []Object
	problems    []policy.Finding
	skipped     int
	// files has the paths on disk of the resources' files and of the bases.
	files []string
	// used has those of the files that went into the objects, patches included.
	used []string
	// dir is the folder that was built, if one was.
	dir *artifact.Node
	// custom has the CRDs, and the objects of their kinds that are not in objects. served is what provides returns.
	custom []Object
	served []graph.API
	// installation is set in the batch of a release's chart.
	installation *Installation
}

func (b *batch) report(p policy.Finding) { b.problems = append(b.problems, p) }

// finishing is what happens to resources after kustomize.
type finishing struct {
	cache *build.Cache
	// applier is the Kustomization or ResourceSet. A seed has none.
	applier   Object
	namespace string
	metadata  commonMetadata
	// variables is nil if there is no substitution.
	variables *variables
	// certain is set if nothing that was left unread can change the applier.
	certain bool
	// final is set if, besides, the applier and its variables bring in no unknown value.
	final bool
	// variableFix says how to have a variable substituted, if Flux substitutes none.
	variableFix string
	// secrets has the values of Secrets that may be in the resources already, and hidden is Options.Secrets.
	secrets []string
	hidden  *secret.Set
	// steps has the step of a ResourceSet that makes each object.
	steps map[objectKey]int
}

func (f finishing) batch(built build.Result) *batch {
	b := &batch{skipped: built.Skipped, files: slices.Concat(built.Files, built.Folders), objects: make([]Object, 0, len(built.Resources))}
	f.secrets = slices.Concat(f.secrets, built.Secrets)
	b.whole, b.all = len(built.Problems) == 0, make([]Applied, 0, len(built.Resources))
	if len(built.Resources) > 0 {
		b.used = slices.Concat(built.Files, built.Patches)
	}
	for _, p := range built.Problems {
		p.Object = refOf(f.applier)
		b.report(p)
		if !p.Failed() {
			f.certain, f.final = false, false
		}
	}
	if f.variables != nil && slices.ContainsFunc(built.Resources, func(r build.Resource) bool { return !optsOut(r) }) {
		b.problems = append(b.problems, f.variables.invalid...)
	}
	for _, r := range built.Resources {
		if postbuild.IsEncrypted(r.Kind) {
			b.report(policy.Finding{
				Position: r.Locate("/kind"), Rule: policy.IncompleteInput, Object: refOf(f.applier),
				Message: "the object is encrypted as a whole, and was not checked", Fix: build.EncryptedFix,
			})
		} else {
			f.add(b, r)
		}
	}
	return b
}

func (f finishing) add(b *batch, r build.Resource) {
	decided, placed, faults := f.substitute(&r)
	b.problems = append(b.problems, faults...)
	o := Object{
		APIVersion: r.APIVersion, Kind: r.Kind, Namespace: cmp.Or(r.Namespace, f.namespace), Name: r.Name,
		locate: r.Locate, withValues: r.Whole, final: f.final && decided && !bytes.Contains(r.JSON, []byte("ENC[")), variableFix: f.variableFix,
	}
	if r.Kind == "HelmReleasePolicy" || r.Kind == "Namespace" {
		o.Namespace = ""
	}
	if r.JSON != nil {
		o.JSON = f.metadata.apply(maskEncrypted(r.JSON))
	}
	var secrets *secret.Set
	o.secrets, secrets = f.secretsOf(placed)
	f.noteSecrets(o, secrets)
	if o.final && f.variables != nil {
		o.variableFix = "remove the $ that escapes it, or the object's " + fluxPrefix + "substitute: disabled"
	}
	b.all = append(b.all, f.applied(r))
	if field := f.skippedBy(r); field != "" {
		if refOf(o) != (graph.Ref{}) {
			b.report(o.problem(field, policy.IncompleteInput,
				fmt.Sprintf("%s %s was not checked: %s tells Flux not to create or update it", o.Kind, o.id(), fieldName(field)),
				"remove that"))
		}
		return
	}
	if f.certain && r.Namespace == "" && flux.Namespaced(r.APIVersion, r.Kind) {
		fix := "set metadata.namespace"
		if f.applier.Kind == "Kustomization" {
			fix += ", namespace in the kustomization.yaml, or spec.targetNamespace of Kustomization " + f.applier.id().String()
		}
		b.report(o.problem("/metadata/name", policy.BuildFailed, fmt.Sprintf("%s %s has no namespace, and Flux does not default it", r.Kind, r.Name), fix))
	}
	b.noteAPIs(o)
	switch r.Namespace = o.Namespace; {
	case o.JSON != nil:
		b.objects = append(b.objects, o)
		for _, p := range undecided(o) {
			if !slices.ContainsFunc(faults, func(fault policy.Finding) bool { return fault.Position == p.Position }) {
				b.report(p)
			}
		}
	case r.APIVersion == "v1" && (r.Kind == "ConfigMap" || r.Kind == "Secret"):
		b.settings = append(b.settings, setting{r, f.applier.Kind == "ResourceSet", o.final, o.secrets})
	case r.Kind == "Deployment" && r.Name == "kustomize-controller":
		b.controllers = append(b.controllers, o)
	}
}

// fluxPrefix starts the labels and annotations that kustomize-controller reads.
const fluxPrefix = "kustomize.toolkit.fluxcd.io/"

// marked returns the label or annotation of kustomize-controller's that has a value, or "".
func marked(object []byte, key, value string, equal func(a, b string) bool) (field string) {
	if !bytes.Contains(object, []byte(fluxPrefix+key)) {
		return ""
	}
	for _, parent := range []string{"/metadata/annotations/", "/metadata/labels/"} {
		if field := parent + jsonpointer.Escape(fluxPrefix+key); equal(valueAt(object, field).Str, value) {
			return field
		}
	}
	return ""
}

// skippedBy returns the field that keeps kustomize-controller from applying a resource, or "".
func (f finishing) skippedBy(r build.Resource) string {
	if f.applier.Kind != "Kustomization" {
		return ""
	}
	object := f.metadata.apply(jsonOf(r))
	return cmp.Or(marked(object, "ssa", "ignore", strings.EqualFold), marked(object, "reconcile", "disabled", strings.EqualFold))
}

// jsonOf returns the shortest JSON that the build kept of a resource, or nil.
func jsonOf(r build.Resource) []byte {
	if r.JSON == nil && r.Whole != nil {
		return r.Whole()
	}
	return r.JSON
}
