package flux

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// releaseDecoder gathers a release from the parts of its object.
type releaseDecoder struct {
	*graph.Release
	object *Object
}

func decodeRelease(o *Object, doc *document) error {
	annotations := doc.metadata.Annotations
	d := releaseDecoder{object: o, Release: &graph.Release{
		ID: o.Ref.ID, Labels: o.Labels, Terminating: o.Terminating, Allow: waivers(annotations),
	}}
	o.Node = d.Release
	o.PostRendering.Stamped = scalar(annotations.get(DigestAnnotation))
	o.PostRendering.After = scalar(annotations.get(AfterAnnotation))

	spec, err := members(doc.spec)
	if err != nil {
		return &FieldError{Field: "/spec", Cause: "is not a map: " + err.Error()}
	}
	for i, m := range spec {
		spec[i].value = d.specMember(m)
	}
	d.dependsOnAnnotation(annotations.get(DependsOnAnnotation))
	d.gateAnnotation(annotations.get(GateAnnotation))
	for _, s := range append(slipsOfDependsOn(doc, spec), slipsOfAnnotation(doc, spec)...) {
		d.defect(graph.BadField, s.pointer, s.cause, s.fix)
	}
	d.limitDependencies()
	d.Manifest = manifestOf(doc, o.Ref.ID, spec)

	// A status that this build cannot read must not stop a write to the spec.
	_ = decodeField("/status", doc.status, &o.Status)
	o.Status.trim()
	if len(o.Status.History) > 0 && o.Status.History[0].Status == "deployed" {
		d.Deployed = o.Status.History[0].ChartVersion
	}
	return nil
}

// specMember reads one field of the spec, and returns what custom rules may see of it.
func (d releaseDecoder) specMember(m member) jsontext.Value {
	switch m.name {
	case "values":
		d.misplacedInValues(m.value)
		return nil
	case "dependsOn":
		return d.dependsOn(m.value)
	case "dependsOnVersioned":
		d.dependsOnVersioned(m.value)
		return m.value
	case "chart":
		d.chart(m.value)
	case "chartRef":
		d.chartRef(m.value)
	case "postRenderers":
		d.postRenderers(m.value)
	case "suspend":
		d.Suspended = string(m.value) == "true"
	case "install", "upgrade":
		var action struct {
			DisableWait flag `json:"disableWait"`
		}
		if d.read(field.Join("/spec", m.name), m.value, decodeInto(&action)) && bool(action.DisableWait) {
			d.SkipsWait = append(d.SkipsWait, m.name)
			if d.SkipsWait[0] == "upgrade" && m.name == "install" { // Whatever the order of the keys.
				d.SkipsWait = []string{"install", "upgrade"}
			}
		}
	}
	return m.value
}

type fieldDecoder func(pointer string, raw jsontext.Value) *FieldError

func decodeInto[T any](into *T) fieldDecoder {
	return func(pointer string, raw jsontext.Value) *FieldError { return decodeField(pointer, raw, into) }
}

// read decodes a field that is there, and records a defect if that fails.
func (d releaseDecoder) read(pointer string, raw jsontext.Value, decode fieldDecoder) bool {
	fault := decode(pointer, raw)
	// A variable can stand for a value of any type.
	variable := fault != nil && strings.HasPrefix(fault.Cause, "is a string") && bytes.Contains(raw, []byte(`"${`))
	if fault != nil && !variable {
		d.defect(graph.BadField, fault.Field, fault.Cause, "write it as the HelmRelease API has it")
	}
	return fault == nil && !isNull(raw)
}

func (d releaseDecoder) defect(kind graph.DefectKind, pointer, cause, fix string, names ...graph.ID) {
	// However many only warn, there is room for one that refuses.
	if len(d.Defects) <= maxDependencies || !slices.ContainsFunc(d.Defects, func(f graph.Defect) bool { return f.Kind == kind }) {
		d.Defects = append(d.Defects, graph.Defect{Kind: kind, Field: pointer, Cause: cause, Fix: fix, Names: names})
	}
}

func (d releaseDecoder) chart(raw jsontext.Value) {
	var chart struct {
		Kind graph.Kind `json:"kind"`
		Spec chartSpec  `json:"spec"`
	}
	if d.read("/spec/chart", raw, decodeInto(&chart)) {
		d.Version = chart.Spec.version(cmp.Or(chart.Kind, graph.KindHelmChart))
	} else if !isNull(raw) {
		d.Version = graph.DeclareUnknown("its spec.chart could not be read")
	}
}

func (d releaseDecoder) chartRef(raw jsontext.Value) {
	var ref reference
	if !d.read("/spec/chartRef", raw, decodeInto(&ref)) {
		return
	}
	if ref.Kind == graph.KindOCIRepository || ref.Kind == graph.KindHelmChart {
		d.ChartRef = &graph.Ref{Kind: ref.Kind, ID: ref.id(d.Namespace)}
	} else {
		d.Version = fromUnversionedSource(ref.Kind)
	}
}

func (d releaseDecoder) gateAnnotation(raw jsontext.Value) {
	pointer := field.Join(annotationsPointer, GateAnnotation)
	switch value := scalar(raw); {
	case value == "off":
		d.GatesOff = true
	case value == "", value == "on", graph.Unresolved(value):
	case raw.Kind() != '"':
		d.defect(graph.BadField, pointer, "is "+describe(raw.Kind())+", as YAML reads a bare off", `write "off", in quotes`)
	default:
		d.defect(graph.BadField, pointer, fmt.Sprintf("is %q, which lifts nothing", value), `write "off", or remove the annotation`)
	}
}

const annotationsPointer = "/metadata/annotations"

func waivers(annotations scalars) []string {
	text := scalar(annotations.get(AllowAnnotation))
	if text == "" {
		return nil
	}
	return strings.Fields(strings.ReplaceAll(text, ",", " "))
}

// reference names another object.
type reference struct {
	Kind      graph.Kind `json:"kind"`
	Name      string     `json:"name"`
	Namespace string     `json:"namespace"`
}

func (r reference) id(namespace string) graph.ID {
	return graph.ID{Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}
