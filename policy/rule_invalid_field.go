package policy

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/schema"
)

var invalidFieldRule = &Rule{
	ID:      graph.InvalidField,
	Summary: "a field of a Flux object that its CRD refuses or that does nothing, or a chart version that can never resolve",
	Explanation: "A field of a Flux object is misspelt, misplaced, missing or of the wrong shape. The API server refuses " +
		"most of these, which stops the whole Kustomization. Others are stored and do nothing.",
	// Never a denial: to this build, a field of a newer Flux can look the same.
	Direct: Warn, Batch: Warn, Severity: Error,
	checkCluster: refusedFields,
	check: func(in input) []Finding {
		var findings []Finding
		hidden := in.hiddenFrom(in.release)
		forgotten := func(id graph.ID) bool {
			return !hidden(id) && in.Graph.Release(id) != nil && !in.release.DependsOn(id)
		}
		for _, d := range in.release.Defects {
			// Where the chart is known to contain releases, the annotation is meant for them.
			lost := d.Kind == graph.InCommonMetadata && !slices.ContainsFunc(in.release.Applies, isRelease)
			if d.Kind == graph.BadField || lost || d.Kind == graph.FieldInValues ||
				d.Kind == graph.DependsOnInValues && slices.ContainsFunc(d.Names, forgotten) {
				f := defectFinding(in, d)
				f.Advisory = d.Kind != graph.BadField && !lost
				findings = append(findings, f)
			}
		}
		return append(findings, unresolvableVersion(in)...)
	},
}

// refusedFields validates the manifests by their CRDs. The API server has done that for what is stored.
func refusedFields(st *state) (findings []Finding) {
	if st.final() || st.Inventory == nil {
		return nil
	}
	// reported has the fields that reading an object has reported already.
	reported, seen := map[graph.Ref][]string{}, map[string]bool{}
	for _, f := range st.Reported {
		if f.Failed() && f.Field != "" {
			reported[f.Object] = append(reported[f.Object], f.Field)
		}
	}
	for _, r := range st.Graph.Releases() {
		for _, d := range r.Defects {
			if d.Kind == graph.BadField || d.Kind == graph.BadConstraint {
				reported[r.Ref()] = append(reported[r.Ref()], d.Field)
			}
		}
	}
	for i, faults := range schema.Faults(st.Inventory) {
		for _, fault := range faults {
			o, at := st.Inventory.All()[i], jsontext.Pointer(fault.Field)
			f := Finding{Object: graph.Ref{Kind: graph.Kind(o.Kind), ID: o.ID()}, Field: fault.Field, Fix: fault.Fix, Advisory: fault.Advisory}
			name := f.Object.String()
			if o.Is(graph.KindRelease) { // A HelmRelease of another API group is none.
				name = o.ID().String()
			}
			f.Subject = cmp.Or(hiddenPath(field.Steps(fault.Field), o.Secrets), "the object") + " " + fault.Cause
			if f.Message = name + ": " + f.Subject; f.Advisory {
				f.SharedCause = f.Subject
			} else if at := o.Locate(f.Field); at.File != "" { // One patch may reach many objects.
				f.SharedCause = fmt.Sprint(f.Subject, at.File, at.Line, at.Column)
			}
			if seen[f.Key()] || slices.ContainsFunc(reported[f.Object], func(other string) bool {
				return jsontext.Pointer(other).Contains(at) || fault.Unknown && at.Contains(jsontext.Pointer(other))
			}) {
				continue
			}
			if first := st.Inventory.Get(f.Object); first != o && (first == nil || !bytes.Equal(first.JSON, o.JSON)) {
				f.Position = o.Locate(f.Field)
			}
			findings, seen[f.Key()] = append(findings, f), true
		}
	}
	return findings
}

func isRelease(ref graph.Ref) bool { return ref.Kind == graph.KindRelease }

func unresolvableVersion(in input) []Finding {
	declared := in.Graph.Version(in.release)
	if !declared.Unresolvable {
		return nil
	}
	field, fix := "/spec/chart/spec/version", `write a version or a range, or "*" for the newest`
	if in.release.ChartRef != nil {
		field = "/spec/chartRef"
	}
	if declared.StrayDigest {
		fix = "leave the digest out of it: an OCIRepository takes one in spec.ref.digest"
	}
	f := in.finding(field, fmt.Sprintf("Flux can never find the chart of %s: %s", in.release.ID, declared.Reason()), fix)
	f.Subject = "version"
	return []Finding{f.Because(versionPlaces(in.release)...)}
}
