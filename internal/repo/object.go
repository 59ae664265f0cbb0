package repo

import (
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/policy"
)

// Retyped explains a field of the wrong type that a variable made a number or a
// boolean, for which quotes are no cure. For any other field it returns nothing.
func Retyped(o *inventory.Object, field string) (message, fix string) {
	if field == "" {
		return "", ""
	}
	value := valueAt(o.JSON, field)
	if value.Type != gjson.Number && !value.IsBool() || !graph.Unresolved(o.Locate(field).Text) {
		return "", ""
	}
	return fmt.Sprintf("%s of %s %s is not a string once its variable is substituted", fieldName(field), o.Kind, o.ID()),
		`kustomize drops the quotes around a variable: write ${quote}${NAME}${quote}, and add quote: '"' to postBuild.substitute`
}

func named(kind, namespace, name string) graph.Ref {
	return graph.Ref{Kind: graph.Kind(kind), ID: graph.ID{Namespace: namespace, Name: name}}
}

// refOf returns the Ref of a release, a Kustomization or a chart's source, and the zero Ref for any other object.
func refOf(o *inventory.Object) graph.Ref {
	if o != nil && slices.ContainsFunc([]graph.Kind{graph.KindRelease, graph.KindKustomization, graph.KindOCIRepository, graph.KindHelmChart}, o.Is) {
		return o.Ref()
	}
	return graph.Ref{}
}

func findingAt(o *inventory.Object, field, rule, message, fix string) policy.Finding {
	return policy.Finding{Rule: rule, Position: o.Locate(field), Object: refOf(o), Field: field, Message: message, Fix: fix}
}

// eachScalar and valueAt are for the many functions here with a parameter named field.
var eachScalar = field.EachScalar

func valueAt(object []byte, pointer string) gjson.Result { return field.At(object, pointer) }
