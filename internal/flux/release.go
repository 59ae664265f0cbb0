package flux

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/flux/visible"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// releaseDecoder gathers a release from the parts of its object.
type releaseDecoder struct {
	*graph.Release
	object *Object
	gates  *[]writtenGate
}

func decodeRelease(o *Object, doc *document) error {
	annotations := doc.metadata.Annotations
	d := releaseDecoder{object: o, gates: new([]writtenGate), Release: &graph.Release{
		Node: graph.Node{ID: o.Ref.ID, Labels: o.Labels}, Terminating: o.Terminating, Allow: waivers(annotations),
	}}
	o.Node = d.Release
	o.PostRendering.Stamped = limits.Cut(scalar(annotations.get(DigestAnnotation)), limits.Message)
	o.PostRendering.After = limits.Cut(scalar(annotations.get(AfterAnnotation)), limits.Message)

	spec, err := readMembers(doc.spec)
	if err != nil {
		return &FieldError{Field: "/spec", Cause: "is not a map: " + err.Error()}
	}
	d.StoredAs, d.LabelledBy = storedAs(d.ID, spec), labelledKustomization(o.Labels)
	d.Created, d.NeverPruned = o.Created, exemptFromPruning(&doc.metadata)
	values := spec.get("values")
	for i, m := range spec {
		spec[i].value = d.specMember(m)
	}
	d.dependsOnAnnotation(annotations.get(DependsOnAnnotation))
	d.gateAnnotation(annotations.get(GateAnnotation))
	d.ignoredAnnotations(doc, spec)
	d.slipsInValues(spec, values)
	d.limitDependencies()
	d.Manifest = manifestOf(doc, o.Ref.ID, spec)
	d.limitGates(len(d.Manifest) + len(values) + len(annotations.get(visible.LastAppliedAnnotation)))
	d.StaleGates = d.compareGates()

	// A status that this build cannot read must not stop a write to the spec.
	doc.statusErr = unmarshal(doc.status, &doc.releaseStatus)
	doc.releaseStatus.History = slices.DeleteFunc(doc.releaseStatus.History, func(r *helmv2.Snapshot) bool { return r == nil })
	o.Status = summarize(&doc.releaseStatus)
	d.Installed = installedOf(d.Release, spec, &doc.releaseStatus)
	if d.APIs = groupsOf(doc.releaseStatus.Inventory); d.APIs != nil {
		d.APIs.Cluster = d.Storage().Cluster
	}
	if !slices.ContainsFunc(o.Status.Inventory, func(ref graph.Ref) bool { return ref.Kind == graph.KindRelease }) {
		d.misplaced(graph.InCommonMetadata, "/spec/commonMetadata/annotations", spec.at("commonMetadata", "annotations"),
			annotationFix+"; if it is meant for releases in the chart, check --charts sees that")
	}
	if len(o.Status.History) > 0 && o.Status.History[0].Status == "deployed" {
		d.Deployed = limits.Cut(o.Status.History[0].ChartVersion, limits.Name)
	}
	return nil
}

// specMember reads one field of the spec, and returns what custom rules may see of it.
func (d releaseDecoder) specMember(m member) jsontext.Value {
	switch m.name {
	case "values":
		return nil
	case "dependsOn":
		return d.dependsOn(m.value)
	case "dependsOnVersioned":
		d.dependsOnVersioned(m.value)
	case "chart":
		d.chart(m.value)
	case "chartRef":
		d.chartRef(m.value)
	case "valuesFrom":
		var entries []settingReference
		if d.read("/spec/valuesFrom", m.value, &entries) {
			addSettings(&d.References, entries, d.Namespace, graph.TakesValues, "/spec/valuesFrom")
		}
	case "postRenderers":
		d.postRenderers(m.value)
	case "kubeConfig":
		d.object.Remote = !isNull(m.value)
	case "suspend":
		d.Suspended = string(m.value) == "true"
	case "waitStrategy":
		switch helmv2.WaitStrategyName(field.At(m.value, "/name").Str) {
		case helmv2.WaitStrategyPoller:
			d.Waiter = graph.Poller
		case helmv2.WaitStrategyLegacy:
			d.Waiter = graph.LegacyWaiter
		}
	case "install", "upgrade":
		var action struct {
			DisableWait flag `json:"disableWait"`
		}
		if d.read(field.Join("/spec", m.name), m.value, &action) && bool(action.DisableWait) {
			d.SkipsWait = append(d.SkipsWait, m.name)
			slices.Sort(d.SkipsWait) // The order of the keys must not matter.
		}
	}
	return m.value
}

// read decodes a field that is there, and records a defect if that fails.
func (d releaseDecoder) read(pointer string, raw jsontext.Value, into any) bool {
	err := unmarshal(raw, into)
	// A variable can stand for a value of any type.
	semantic, ok := errors.AsType[*json.SemanticError](err)
	variable := ok && semantic.JSONKind == '"' && bytes.Contains(raw, []byte(`"${`))
	if fault := faultAt(pointer, err); fault != nil && !variable {
		d.defect(graph.BadField, fault.Field, fault.Cause, "write it as the HelmRelease API has it")
	}
	return err == nil && !isNull(raw)
}

func (d releaseDecoder) defect(kind graph.DefectKind, pointer, cause, fix string, names ...graph.ID) {
	// Past the limit, keep one defect of each kind, so that warnings cannot push out an error.
	if len(d.Defects) <= maxDependencies || !slices.ContainsFunc(d.Defects, func(f graph.Defect) bool { return f.Kind == kind }) {
		d.Defects = append(d.Defects, graph.Defect{
			Kind: kind, Field: limits.Cut(pointer, limits.Message), Cause: limits.Cut(cause, limits.Message), Fix: fix, Names: names,
		})
	}
}

func (d releaseDecoder) chart(raw jsontext.Value) {
	var chart struct {
		Kind graph.Kind `json:"kind"`
		Spec chartSpec  `json:"spec"`
	}
	if d.read("/spec/chart", raw, &chart) {
		d.Version = chart.Spec.version(cmp.Or(chart.Kind, graph.KindHelmChart))
		addReference(&d.References, chart.Spec.SourceRef, d.Namespace, graph.TakesChart, "/spec/chart/spec/sourceRef")
	} else if !isNull(raw) {
		d.Version = graph.DeclareUnknown("its spec.chart could not be read")
	}
}

func (d releaseDecoder) chartRef(raw jsontext.Value) {
	var ref reference
	if !d.read("/spec/chartRef", raw, &ref) {
		return
	}
	if ref.Kind == graph.KindOCIRepository || ref.Kind == graph.KindHelmChart {
		d.ChartRef = &graph.Ref{Kind: ref.Kind, ID: ref.id(d.Namespace)}
		// It comes first, so that no limit on references drops it.
		d.References = slices.Insert(d.References, 0, graph.Edge{Ref: *d.ChartRef, Reason: graph.TakesChart, Field: "/spec/chartRef"})
	} else {
		d.Version = fromUnversionedSource(ref.Kind)
		addReference(&d.References, ref, d.Namespace, graph.TakesChart, "/spec/chartRef")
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
		d.defect(graph.BadField, pointer, fmt.Sprintf("is %.100q, which lifts nothing", value), `write "off", or remove the annotation`)
	}
}

const maxWaivers = 256

// waivers returns the rules that an annotation names. The text of a RULE=TEXT runs to the next comma, and only its digest is kept.
func waivers(annotations scalars) (rules []string) {
	for part := range strings.FieldsFuncSeq(scalar(annotations.get(AllowAnnotation)), func(r rune) bool { return r == ',' || r == '\n' }) {
		names, text, hasText := strings.Cut(part, "=")
		ids := strings.Fields(names)
		for i, id := range ids {
			if len(rules) >= maxWaivers || len(id) > validation.DNS1123LabelMaxLength {
				continue
			}
			if hasText && i == len(ids)-1 {
				id = fmt.Sprintf("%s=%.8x", id, sha256.Sum256([]byte(strings.TrimSpace(text))))
			}
			if !slices.Contains(rules, id) {
				rules = append(rules, strings.Clone(id))
			}
		}
	}
	return rules
}

// WaiversOf returns what graph.Release.Allow has, for an object of any kind.
func WaiversOf(object []byte) []string { return waivers(members(object).at("metadata", "annotations")) }

// reference names another object.
type reference struct {
	Kind      graph.Kind `json:"kind"`
	Name      string     `json:"name"`
	Namespace string     `json:"namespace"`
}

func (r reference) id(namespace string) graph.ID {
	return graph.ID{Namespace: limits.Cut(cmp.Or(r.Namespace, namespace), limits.Name), Name: limits.Cut(r.Name, limits.Name)}
}
