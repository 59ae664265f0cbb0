package repo

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/postrender"
	"github.com/helmlatch/helmlatch/internal/chart/render"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// mostListed bounds the names or versions that a fix offers.
const mostListed = 5

// reportFaults gives a batch what Flux would meet as faults, and what it may not as incomplete input.
func (r rendered) reportFaults(b *batch) {
	add := func(f graph.ChartFault, doubt *chart.Doubt) {
		if doubt == nil {
			b.installation.Faults = append(b.installation.Faults, f)
			return
		}
		if f.Object != refOf(r.release) {
			f.Field = "/spec/chartRef/name"
		}
		b.report(chartProblem(r.release, f.Field, f.Message+"; Flux may differ, since "+doubt.Cause, doubt.Fix))
	}
	var ofValues *chart.Doubt
	if r.values.unknown != "" {
		ofValues = &chart.Doubt{Cause: r.values.unknown, Fix: unknownValuesFix}
	}
	if r.Fault == nil {
		for i, e := range r.Entries {
			if e.Outcome != postrender.Changed {
				add(r.idleEntry(e), cmp.Or(r.EntryDoubts[i], ofValues))
			}
		}
		return
	}
	switch reason := r.Fault.Reason; {
	case reason == fault.Unfetched, reason == fault.Limit, reason == fault.Missing && r.from.mayLack:
		field := "/spec/chartRef/name"
		if r.from.holder.Kind == r.release.Kind {
			field = r.from.nameField
		}
		b.report(chartProblem(r.release, field, fmt.Sprintf("the chart of %s, %s, was not checked: %s", r.release.ID(), r.from, r.Fault.Cause), r.uncheckedFix()))
	case reason == fault.Missing, reason == fault.BadSource:
		add(r.missingChart(), nil)
	case reason == fault.PostRenderFailed:
		e := r.Entries[slices.IndexFunc(r.Entries, func(e render.Entry) bool { return e.Outcome == postrender.Failed })]
		f := r.entryFault(graph.PostRendererFails, e, "fails on the objects of %s: "+strings.ReplaceAll(r.Fault.Cause, "%", "%%"))
		f.Fix = "correct it: helm template shows the objects that it is applied to"
		add(f, cmp.Or(r.FaultDoubt, ofValues))
	case reason == fault.ValuesRefused, reason == fault.BadValues:
		add(r.refusal(), cmp.Or(ofValues, r.FaultDoubt))
	default:
		add(r.refusal(), r.FaultDoubt)
	}
}

func (r rendered) uncheckedFix() string {
	switch {
	case r.Fault.Reason == fault.Limit:
		return ""
	case r.Fault.Reason == fault.Missing:
		return "name the repository's root with --root"
	case r.Fault.NotCached:
		return "run once without --offline"
	}
	return "if the repository cannot be reached from here, add to .helmlatch.yaml `charts: {mirrors: {URL: MIRROR}}`"
}

// chartName is the chart with the version that was rendered.
func (r rendered) chartName() string {
	return strings.TrimSpace("chart " + cmp.Or(r.Name, r.from.String()) + " " + r.Version)
}

func (r rendered) missingChart() graph.ChartFault {
	f := graph.ChartFault{
		Kind: graph.ChartMissing, Object: refOf(r.from.holder), Field: r.from.nameField, Subject: r.from.String(),
		Message: fmt.Sprintf("%s cannot get its chart, %s: %s", r.release.ID(), r.from, r.Fault.Cause), Fix: "correct the chart's name or its source",
	}
	if r.Fault.OfVersion {
		f.Field, f.Fix = r.from.versionField, "correct the version"
		if versions := r.Fault.Versions; len(versions) > 0 {
			f.Fix += ": the newest are " + strings.Join(versions[:min(len(versions), mostListed)], ", ")
		}
	}
	f.Fix = cmp.Or(string(suggest.Word(r.from.Remote.Chart, r.Fault.Charts)), f.Fix)
	return f
}

func (r rendered) refusal() graph.ChartFault {
	f := graph.ChartFault{
		Kind: graph.ChartRefuses, Object: refOf(r.from.holder), Field: r.from.versionField, Subject: string(r.Fault.Reason),
		Message: fmt.Sprintf("%s cannot render %s: %s", r.release.ID(), r.chartName(), r.Fault.Cause), Fix: "correct the chart, or choose another version",
	}
	switch r.Fault.Reason {
	case fault.ValuesRefused:
		f.Object, f.Field, f.Fix = refOf(r.release), "/spec/values", "correct the values, or choose a version of the chart that takes them"
		if !valueAt(r.release.JSON, f.Field).Exists() {
			f.Field = "/spec/valuesFrom"
		}
	case fault.BadValues:
		f.Object, f.Field, f.Fix = refOf(r.release), "/spec/valuesFrom", "correct the entry, or the object that it names"
	case fault.BadValuesFile:
		f.Field, f.Fix = r.from.valuesField, "correct the list or the file"
	case fault.KubeVersionRefused:
		f.Fix = "choose another version of the chart, or correct charts.kubeVersion in .helmlatch.yaml"
	}
	return f
}

// entryFault takes the end of the message, with %s for the chart.
func (r rendered) entryFault(kind graph.ChartFaultKind, e render.Entry, clause string) graph.ChartFault {
	field := fmt.Sprintf("/spec/postRenderers/%d/kustomize/%s/%d", e.Renderer, e.List, e.Index)
	return graph.ChartFault{
		Kind: kind, Object: refOf(r.release), Field: field, Subject: fmt.Sprintf("%.8x", sha256.Sum256([]byte(valueAt(r.release.JSON, field).Raw))),
		Message: fmt.Sprintf("%s: spec.postRenderers[%d].kustomize.%s[%d] ", r.release.ID(), e.Renderer, e.List, e.Index) + fmt.Sprintf(clause, r.chartName()),
	}
}

func (r rendered) idleEntry(e render.Entry) graph.ChartFault {
	if e.Outcome == postrender.Unchanged {
		f := r.entryFault(graph.PostRendererIdle, e, "changes nothing in %s: what it matches is already so")
		f.Fix = "remove it, or correct what it sets"
		return f
	}
	if e.List == postrender.Images {
		f := r.entryFault(graph.PostRendererIdle, e, "matches no image of %s")
		f.Field += "/name"
		f.Fix = offer(valueAt(r.release.JSON, f.Field).Str, e.Candidates, "image")
		return f
	}
	f := r.entryFault(graph.PostRendererIdle, e, "matches no object of %s")
	entry := valueAt(r.release.JSON, f.Field)
	kind, name := entry.Get("target.kind").Str, entry.Get("target.name").Str
	if entry.Get("target").Exists() {
		f.Field += "/target"
	} else if patch, err := yaml.YAMLToJSON([]byte(entry.Get("patch").Str)); err == nil {
		kind, name = gjson.GetBytes(patch, "kind").Str, gjson.GetBytes(patch, "metadata.name").Str
	}
	var kinds, names []string
	for _, candidate := range e.Candidates {
		itsKind, itsName, _ := strings.Cut(candidate, "/")
		if kinds = append(kinds, itsKind); itsKind == kind || kind == "" {
			names = append(names, itsName)
		}
	}
	switch {
	case len(names) == 0:
		f.Field, f.Fix = f.Field+"/kind", offer(kind, slices.Compact(kinds), "kind")
	case name != "" && !slices.Contains(names, name):
		f.Field, f.Fix = f.Field+"/name", offer(name, names, cmp.Or(kind, "object"))
	default:
		f.Fix = "correct the target's group, version, namespace or selectors, or remove the patch: an object has a namespace only if its template writes one"
	}
	return f
}

// offer guesses what a name was meant to be, or lists those that there are.
func offer(name string, candidates []string, noun string) string {
	if hint := suggest.Word(name, candidates); hint != "" {
		return string(hint)
	}
	if len(candidates) == 0 {
		return "remove it: the chart has no " + noun
	}
	return fmt.Sprintf("remove it, or name the %s that is meant: the chart has %s", noun, termtext.Some(candidates, mostListed))
}
