package stamp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/stamp"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/jsonout"
	"github.com/helmlatch/helmlatch/internal/yamledit"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
	"github.com/helmlatch/helmlatch/policy"
)

// Manifests gathers stamped files into one output.
type Manifests struct {
	// Action applies to each release. Without a Namespace, it assumes "default" and warns where that counts.
	Action Action
	// Faults are what the webhook would refuse: the output must not be used.
	Faults []policy.Finding
	// Warnings are for the user to see.
	Warnings []policy.Finding

	files []file
}

type file struct {
	name  string
	data  []byte
	docs  []*yamlfile.Document
	edits []yamledit.Edit
}

func (m *Manifests) add(name string, data []byte) error {
	docs, problems := yamlfile.Read(name, data, yamlfile.Options{Whole: true})
	var errs []error
	for _, p := range problems {
		errs = append(errs, p)
	}
	f := file{name: name, data: data, docs: docs}
	for _, d := range docs {
		ofHelm := flux.Reads(d.APIVersion, string(graph.KindRelease))
		if isRelease := d.Kind == string(graph.KindRelease); !ofHelm || !isRelease {
			if ofHelm || isRelease {
				m.Warnings = append(m.Warnings, policy.Finding{Position: d.Locate("/kind"),
					Message: fmt.Sprintf("Flux has no kind %s in %s, so it is not stamped", d.Kind, d.APIVersion)})
			}
			continue
		}
		if stamped, err := m.stamp(d); err != nil {
			errs = append(errs, policy.Finding{Position: d.Locate(""), Message: err.Error()})
		} else if !bytes.Equal(stamped, d.JSON) {
			f.edits = append(f.edits, yamledit.Edit{Document: d, To: stamped})
		}
	}
	m.files = append(m.files, f)
	return errors.Join(errs...)
}

func (m *Manifests) stamp(d *yamlfile.Document) ([]byte, error) {
	action := m.Action
	action.Namespace = cmp.Or(action.Namespace, "default")
	result, err := action.patch(d.JSON, nil)
	if err != nil {
		return nil, err
	}
	if gjson.GetBytes(d.JSON, "sops.mac").Exists() && len(result.Operations) > 0 {
		return nil, errors.New("the release is encrypted with SOPS, and a change would break its checksum: decrypt it first")
	}
	if !action.Remove {
		// Patch has decoded the same bytes, and a missing name is not for stamp to judge.
		object, _ := flux.Decode(d.JSON, action.Namespace)
		m.review(d, object)
	}
	return result.Apply(d.JSON)
}

// review records why a release's stamps are missing, or may not be those of the stored release.
func (m *Manifests) review(d *yamlfile.Document, object *flux.Object) {
	release := object.Release()
	problem := func(pointer, format string, args ...any) policy.Finding {
		return policy.Finding{Position: d.Locate(pointer), Message: release.Name + ": " + fmt.Sprintf(format, args...)}
	}
	for _, defect := range release.Defects {
		p := problem(defect.Field, "%s %s: %s", field.Path(defect.Field), defect.Cause, defect.Fix)
		switch defect.Kind {
		case graph.BadField, graph.BadConstraint, graph.UnresolvedConstraint:
			m.Faults = append(m.Faults, p)
		default:
			m.Warnings = append(m.Warnings, p)
		}
	}
	warnIf := func(condition bool, pointer, message string) {
		if condition {
			m.Warnings = append(m.Warnings, problem(pointer, "%s", message))
		}
	}
	ranged := slices.DeleteFunc(slices.Clone(release.Dependencies), func(e graph.Edge) bool { return e.Range == nil })
	gated := len(ranged) > 0 && !release.GatesOff
	lacksNamespace := func(e graph.Edge) bool {
		_, named := d.Find(e.Field + "/namespace")
		return !named
	}
	hasChart := gjson.GetBytes(d.JSON, "spec.chart").Exists() || gjson.GetBytes(d.JSON, "spec.chartRef").Exists()
	warnIf(gated && d.Namespace == "" && m.Action.Namespace == "" && slices.ContainsFunc(ranged, lacksNamespace),
		"/metadata", `it has no namespace, so its gates wait for releases in "default": pass -n if it goes elsewhere`)
	warnIf(len(ranged) > 0 && !hasChart,
		"/spec", "it names no chart, and if it is a patch its gates replace the dependsOn of its base: stamp the output of kustomize build")
	warnIf(gated && stamp.IsBeta(d.APIVersion), "/apiVersion", stamp.BetaWarning)
	warnIf(object.PostRendering.Inexact,
		"/spec/postRenderers", "spec.postRenderers has fields that this helmlatch does not know, so its digest may differ from Flux's")
	if i := slices.IndexFunc(release.Patches, func(p graph.Patch) bool { return graph.Unresolved(p.Text) }); i >= 0 {
		m.Warnings = append(m.Warnings, problem(release.Patches[i].Field, "the patch holds a variable, so the digest will be stale if Flux substitutes it"))
	}
}

// YAML returns the files as one stream. It may add to Warnings.
func (m *Manifests) YAML() ([]byte, error) {
	var out []byte
	for _, f := range m.files {
		text, warnings, err := yamledit.Rewrite(f.data, f.docs, f.edits)
		if err != nil {
			return nil, err
		}
		m.Warnings = append(m.Warnings, warnings...)
		if len(out) > 0 && !bytes.HasSuffix(out, []byte("\n")) {
			out = append(out, '\n')
		}
		if len(out) > 0 && !bytes.HasPrefix(text, []byte("---\n")) {
			out = append(out, "---\n"...)
		}
		out = append(out, text...)
	}
	return out, nil
}

// JSON returns every document as an item of a List.
func (m *Manifests) JSON() ([]byte, error) {
	list := struct {
		APIVersion string            `json:"apiVersion"`
		Kind       string            `json:"kind"`
		Items      []json.RawMessage `json:"items"`
	}{APIVersion: "v1", Kind: "List"}
	for _, f := range m.files {
		edits := f.edits
		for _, d := range f.docs {
			item := d.JSON
			if len(edits) > 0 && edits[0].Document == d {
				item, edits = edits[0].To, edits[1:]
			}
			list.Items = append(list.Items, item)
		}
	}
	var out bytes.Buffer
	err := jsonout.Write(&out, list)
	return out.Bytes(), err
}
