package repo

import (
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/policy"
)

// Object is a Kubernetes object as it would be applied.
type Object struct {
	// JSON is lean, as a manifest.Document's is. A variable that could not be
	// resolved is still in it, as ${NAME}; so is an encrypted value, as ${SOPS}.
	JSON []byte
	// Namespace has the default filled in, which JSON has not.
	APIVersion, Kind, Namespace, Name string
	// AppliedBy lists the Kustomizations that apply the object. Behind a
	// kubeConfig they are objects of another Cluster.
	AppliedBy []graph.ID
	// RenderedBy is the release whose chart it comes from, if any.
	RenderedBy graph.ID

	locate     func(field string) graph.Position
	withValues func() []byte
	// final is set if Flux applies any ${...} in JSON as it stands, and
	// variableFix says how to have it substituted.
	final       bool
	variableFix string
	// secrets has the values of Secrets that may have gone into it.
	secrets []string
	// unknownValues is that of the release whose chart renders it.
	unknownValues string
}

// WithValues returns JSON whose spec is complete, a HelmRelease's values
// included. It may read the file again.
func (o Object) WithValues() []byte {
	if o.withValues == nil {
		return o.JSON
	}
	return o.withValues()
}

// KeepValues makes WithValues read no file again.
func (o *Object) KeepValues() {
	whole := o.WithValues()
	o.withValues = func() []byte { return whole }
}

// Locate returns where the field at an RFC 6901 pointer was written: in a base,
// a patch, a component or a Kustomization's spec.patches. For an absent field it
// returns the nearest ancestor. It may read files again.
func (o Object) Locate(field string) graph.Position {
	if o.locate == nil {
		return graph.Position{}
	}
	return o.locate(field)
}

// Retyped explains a field of the wrong type that a variable made a number or a
// boolean, for which quotes are no cure. For any other field it returns nothing.
func (o Object) Retyped(field string) (message, fix string) {
	if field == "" {
		return "", ""
	}
	value := valueAt(o.JSON, field)
	if value.Type != gjson.Number && !value.IsBool() || !strings.Contains(o.Locate(field).Text, "${") {
		return "", ""
	}
	return fmt.Sprintf("%s of %s %s is not a string once its variable is substituted", fieldName(field), o.Kind, o.id()),
		`kustomize drops the quotes around a variable: write ${quote}${NAME}${quote}, and add quote: '"' to postBuild.substitute`
}

func (o Object) id() graph.ID { return graph.ID{Namespace: o.Namespace, Name: o.Name} }

type objectKey struct{ kind, namespace, name string }

func keyOf(o Object) objectKey { return objectKey{o.Kind, o.Namespace, o.Name} }

// refOf returns the zero Ref for an object that is no part of the graph.
func refOf(o Object) graph.Ref {
	switch kind := graph.Kind(o.Kind); kind {
	case graph.KindRelease, graph.KindKustomization, graph.KindOCIRepository, graph.KindHelmChart:
		if strings.Contains(o.APIVersion, ".toolkit.fluxcd.io/") {
			return graph.Ref{Kind: kind, ID: o.id()}
		}
	}
	return graph.Ref{}
}

// problem returns a finding at a field of the object.
func (o Object) problem(field, rule, message, fix string) policy.Finding {
	return policy.Finding{Rule: rule, Position: o.Locate(field), Object: refOf(o), Message: message, Fix: fix}
}

// valueAt is field.At, for the many functions here with a parameter named field.
func valueAt(object []byte, pointer string) gjson.Result { return field.At(object, pointer) }
