package chart

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/render"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// The fields of a release that decide what its templates give, and those that act on the result.
var (
	templateFields = []string{"/spec/values", "/spec/valuesFrom", "/metadata/name", "/metadata/namespace", "/spec/releaseName", "/spec/targetNamespace", "/spec/install/crds"}
	outputFields   = []string{"/spec/postRenderers", "/spec/postRenderStrategy", "/spec/commonMetadata"}
)

// values is a release as its chart sees it.
type values struct {
	render.Release
	unknowns unknowns
}

// valuesOf gathers a release's spec, and the ConfigMaps and Secrets of its valuesFrom.
func valuesOf(o *inventory.Object, c Cluster, from origin) (values, error) {
	v := values{Release: render.Release{ID: o.ID(), Data: map[string]map[string]string{}, Hidden: slices.Clip(o.Secrets), Private: o.Private || from.holder.Private}}
	whole := o.Whole()
	if wrong := flux.DecodeField("/spec", []byte(field.At(whole, "/spec").Raw), &v.Spec); wrong != nil {
		return v, fmt.Errorf("its %s %s", field.Path(wrong.Field), wrong.Cause)
	}
	if o.UnknownValues != "" {
		v.addUnknown("", o.UnknownValues, o.UnknownValues)
	}
	for _, pointer := range slices.Concat(templateFields, outputFields) {
		field.EachScalar(field.At(whole, pointer), pointer, func(pointer string, value gjson.Result) {
			if strings.HasPrefix(value.Str, "ENC[") {
				v.addStandIn(pointer, value.Str, "some of its values are encrypted")
			} else if !o.Final {
				v.addVariables(pointer, value.Str, "it holds a variable whose value is not known here")
			}
		})
	}
	references := v.Spec.ValuesFrom
	v.Spec.ValuesFrom = nil
	for _, ref := range references {
		v.addReference(ref, c.Value(graph.Ref{Kind: graph.Kind(ref.Kind), ID: graph.ID{Namespace: o.Namespace, Name: ref.Name}}, ref.GetValuesKey()))
	}
	if from.generated {
		v.HasGap = true
		v.addUnknown("/spec/values", "generated", "an ArtifactGenerator may merge other values into the chart")
	}
	return v, nil
}

func (v *values) addReference(ref meta.ValuesReference, value Value) {
	const pointer = "/spec/valuesFrom"
	name, key := ref.Kind+"/"+ref.Name, ref.GetValuesKey()
	id, cause := fmt.Sprint(name, key, ref.TargetPath, value.Text), fmt.Sprintf("not all of %s %s is known here", ref.Kind, ref.Name)
	if v.Data[name] == nil {
		v.Data[name] = map[string]string{}
	}
	if value.From != nil {
		v.Hidden = append(v.Hidden, value.From.Secrets...)
	}
	switch {
	case value.Unknown && (ref.TargetPath == "" || ref.Optional && value.From == nil):
		v.addUnknown(pointer, id, cause)
		v.HasGap, v.Gap = true, len(v.Spec.ValuesFrom)
		return
	case value.Unknown:
		v.addStandIn(pointer, id, cause)
		ref.Kind, ref.Name, ref.ValuesKey = "ConfigMap", "?", "value" // No object can have this name.
		v.Data["ConfigMap/?"] = map[string]string{"value": inventory.StandIn}
	case value.From != nil:
		v.Private = v.Private || value.From.Private || ref.Kind == "Secret"
		if v.Data[name][key] = value.Text; !value.From.Final {
			v.addVariables(pointer, value.Text, cause)
		}
	}
	v.Spec.ValuesFrom = append(v.Spec.ValuesFrom, ref)
}

// addVariables adds those in a text, and in the keys that lead to it.
func (v *values) addVariables(pointer, text, cause string) {
	if !strings.Contains(pointer, "${") && !strings.Contains(text, "${") {
		return
	}
	// Within a text a variable is text wherever it stands. On its own it can be of any type, so each use is another unknown.
	if strings.HasPrefix(text, "${") && strings.Index(text, "}") == len(text)-1 {
		v.addStandIn(pointer, pointer+text, cause)
		return
	}
	for _, name := range append(graph.Variables(pointer+text), "") {
		v.addStandIn(pointer, name, cause)
	}
}

func (v *values) addStandIn(pointer, id, cause string) {
	v.HasStandIns = true
	v.addUnknown(pointer, id, cause)
}

func (v *values) addUnknown(pointer, id, cause string) {
	v.unknowns = append(v.unknowns, unknown{digest(id), pointer, cause, unknownValuesFix})
}

// digest stands for a text that may be long, or secret.
func digest(text string) string { return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text))) }
