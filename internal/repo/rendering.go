package repo

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/postbuild"
	"github.com/helmlatch/helmlatch/policy"
)

// rendering is what one Kustomization, ResourceSet or seed applies.
type rendering struct {
	objects []*inventory.Object
	// whole is true if it lacks none of them.
	whole bool
	// unreadEdits is set if a part that was not read may change them.
	unreadEdits bool
	problems    []policy.Finding
	skipped     int
	// files has the paths on disk of the resources' files and of the bases.
	files []string
	// used has those of the files that went into the objects, patches included.
	used []string
	// encrypted names the files of the objects that SOPS encrypted as a whole.
	encrypted []string
	// dir is the folder that was built, if one was.
	dir *artifact.Node
	// served is what provides returns.
	served []graph.API
	// installation is set in the rendering of a release's chart.
	installation *chart.Installation
}

func (b *rendering) report(p policy.Finding) { b.problems = append(b.problems, p) }

// postBuild is what happens to resources after kustomize.
type postBuild struct {
	cache *build.Cache
	// applier is the Kustomization or ResourceSet. A seed has none.
	applier *inventory.Object
	// remote is set if it applies to another cluster.
	remote    bool
	namespace string
	metadata  flux.CommonMetadata
	// variables is nil if there is no substitution.
	variables *variables
	// certain is set if nothing that was left unread can change the applier.
	certain bool
	// final is set if, besides, the applier and its variables bring in no unknown value.
	final bool
	// private is set if the applier is.
	private bool
	// variableFix says how to have a variable substituted, if Flux substitutes none.
	variableFix string
	// secrets has the values of Secrets that may be in the resources already, and hidden is Options.Secrets.
	secrets []string
	hidden  *secret.Set
}

func (f postBuild) apply(built build.Result) *rendering {
	b := &rendering{skipped: built.Skipped, files: slices.Concat(built.Files, built.Folders), objects: make([]*inventory.Object, 0, len(built.Resources))}
	f.secrets = slices.Concat(f.secrets, built.Secrets)
	b.whole = len(built.Problems) == 0
	if len(built.Resources) > 0 {
		b.used = slices.Concat(built.Files, built.Patches)
	}
	for _, p := range built.Notices {
		p.Object = refOf(f.applier)
		b.report(p)
	}
	for _, p := range built.Problems {
		p.Object = refOf(f.applier)
		b.report(p)
		if !p.Failed() {
			f.certain, f.final, b.unreadEdits = false, false, b.unreadEdits || !p.Quiet
		}
	}
	if f.variables != nil && slices.ContainsFunc(built.Resources, func(r inventory.Object) bool { return !optsOut(&r) }) {
		b.problems = append(b.problems, f.variables.invalid...)
	}
	for _, r := range built.Resources {
		if postbuild.IsEncrypted(r.Kind) {
			b.encrypted = append(b.encrypted, r.Locate("/kind").File)
			b.report(policy.Finding{
				Position: r.Locate("/kind"), Rule: policy.IncompleteInput, Object: refOf(f.applier),
				Message: "the object is encrypted as a whole, and was not checked", Fix: build.EncryptedFix, Quiet: true,
			})
		} else {
			f.add(b, &r)
		}
	}
	return b
}

func (f postBuild) add(b *rendering, o *inventory.Object) {
	decided, placed, faults := f.substitute(o)
	b.problems, b.objects = append(b.problems, faults...), append(b.objects, o)
	if f.applier != nil {
		o.Owner, o.RemoteOwner = f.applier.Ref(), f.remote
	}
	lacksNamespace := o.Namespace == "" && flux.Namespaced(o.APIVersion, o.Kind)
	if o.Is(flux.KindPolicy) || o.Is(flux.KindNamespace) {
		o.Namespace = ""
	} else if lacksNamespace {
		o.Namespace = f.namespace
	}
	o.Final, o.VariableFix = f.final && decided && !graph.HasEncrypted(string(o.JSON)), f.variableFix
	if o.Final && f.variables != nil {
		o.VariableFix = "remove the $ that escapes it, or the object's " + fluxPrefix + "substitute: disabled"
	}
	if o.JSON != nil {
		o.JSON = withMetadata(maskEncrypted(o.JSON), f.metadata)
	}
	var secrets *secret.Set
	o.Secrets, secrets = f.secretsOf(placed)
	o.Private = o.Private || f.private || len(o.Secrets) > 0
	f.noteSecrets(o, secrets)
	if field := f.skippedBy(o); field != "" {
		if o.Unmanaged = true; refOf(o) != (graph.Ref{}) {
			b.report(findingAt(o, field, policy.IncompleteInput,
				fmt.Sprintf("%s %s was not checked: %s tells Flux not to create or update it", o.Kind, o.ID(), fieldName(field)),
				"remove that"))
		}
		return
	}
	if f.certain && lacksNamespace {
		fix := "set metadata.namespace"
		if o.Owner.Kind == graph.KindKustomization {
			fix += ", namespace in the kustomization.yaml, or spec.targetNamespace of " + o.Owner.String()
		}
		b.report(findingAt(o, "/metadata/name", policy.BuildFailed, fmt.Sprintf("%s %s has no namespace, and Flux does not default it", o.Kind, o.Name), fix))
	}
	for _, p := range undecided(o) {
		if !slices.ContainsFunc(faults, func(fault policy.Finding) bool { return fault.Position == p.Position }) {
			b.report(p)
		}
	}
}

func withMetadata(object []byte, m flux.CommonMetadata) []byte {
	if len(m.Labels)+len(m.Annotations) == 0 {
		return object
	}
	patch, _ := json.Marshal(map[string]flux.CommonMetadata{"metadata": m}) // Strings always encode.
	if patched, err := jsonpatch.MergePatch(object, patch); err == nil {
		return patched
	}
	return object
}

// fluxPrefix starts the labels and annotations that kustomize-controller reads.
const fluxPrefix = "kustomize.toolkit.fluxcd.io/"

// marked returns the label or annotation of kustomize-controller's that has a value, or "".
func marked(object []byte, key, value string, equal func(a, b string) bool) (field string) {
	if !bytes.Contains(object, []byte(fluxPrefix+key)) {
		return ""
	}
	for _, parent := range []string{"/metadata/annotations", "/metadata/labels"} {
		if field := string(jsontext.Pointer(parent).AppendToken(fluxPrefix + key)); equal(valueAt(object, field).Str, value) {
			return field
		}
	}
	return ""
}

// skippedBy returns the field that keeps kustomize-controller from applying an object, or "".
func (f postBuild) skippedBy(o *inventory.Object) string {
	common := len(f.metadata.Labels)+len(f.metadata.Annotations) > 0
	if o.Owner.Kind != graph.KindKustomization || !common && !bytes.Contains(jsonOf(o), []byte(fluxPrefix)) {
		return ""
	}
	object := withMetadata(fmt.Appendf(nil, `{"metadata":%s}`, cmp.Or(valueAt(jsonOf(o), "/metadata").Raw, "{}")), f.metadata)
	return cmp.Or(marked(object, "ssa", "ignore", strings.EqualFold), marked(object, "reconcile", "disabled", strings.EqualFold))
}

// jsonOf returns the shortest JSON that there is of an object.
func jsonOf(o *inventory.Object) []byte {
	if o.JSON == nil {
		return o.Whole()
	}
	return o.JSON
}
