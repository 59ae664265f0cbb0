package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/postrender"
	"github.com/helmlatch/helmlatch/internal/chart/render"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/policy"
)

const (
	// maxListed bounds the names that a fix offers.
	maxListed = 5
	valuesFix = "correct the values, or choose a version of the chart that takes them"
)

var uncheckedFixes = map[fault.Reason]string{
	fault.Missing:   "name the repository's root with --root",
	fault.Unfetched: "if the repository cannot be reached from here, add to .helmlatch.yaml `charts: {mirrors: {URL: MIRROR}}`",
}

// addFindings says what is wrong with the chart, and what of it was not checked.
func (r rendered) addFindings(i *Installation) {
	i.unknowns = slices.Clone(r.values.unknowns)
	if r.Asked.Lookup {
		i.unknowns = append(i.unknowns, lookedUp)
	}
	for _, refusal := range r.Refusals {
		r.addRefusal(i, refusal)
	}
	if len(r.UnreadSchemas) > 0 {
		r.notice(i, r.chartField(), fmt.Sprintf("has a values schema that refers to %s, and rendering fetches nothing: the values that this covers were not checked",
			termtext.Some(r.UnreadSchemas, 2)), "")
	}
	switch {
	case r.Fault == nil:
		for _, invalid := range r.Invalid {
			i.faults = append(i.faults, chartFault{r.invalidMetadata(invalid), i.unknowns.reaching(append([]string{"/spec/commonMetadata"}, templateFields...)...)})
		}
		for n, e := range postrender.Entries(r.values.Spec.PostRenderers) {
			if r.Outcomes[n] != postrender.Changed {
				i.faults = append(i.faults, chartFault{r.idleEntry(e, r.Outcomes[n]), r.values.unknowns})
			}
		}
		return
	case r.Fault.Reason == fault.Unfetched, r.Fault.Reason == fault.Limit, r.Fault.Reason == fault.Missing && r.from.mayLack:
		fix := cmp.Or(r.Fault.Fix, uncheckedFixes[r.Fault.Reason])
		i.Notices = append(i.Notices, Notice(r.release, r.chartField(), fmt.Sprintf("the chart of %s, %s, was not checked: %s", r.release.ID(), r.from, r.Fault.Cause), fix))
		return
	case r.Fault.Reason != fault.SchemaRefused:
		i.faults = append(i.faults, r.failure(i.unknowns))
	}
	if !slices.ContainsFunc(i.faults, func(f chartFault) bool { return len(f.doubts) == 0 }) {
		doubt := i.faults[len(i.faults)-1].doubts[0]
		r.notice(i, r.chartField(), "does not render here, so its objects were not checked: "+doubt.cause, doubt.fix)
	}
}

// chartField is where the release names its chart.
func (r rendered) chartField() string {
	if r.from.holder == r.release {
		return r.from.nameField
	}
	return chartRefField
}

// failure returns the fault that ended the rendering.
func (r rendered) failure(all unknowns) chartFault {
	f := r.renderFailed(r.Fault.Cause, string(r.Fault.Reason))
	var reached unknowns
	switch r.Fault.Reason {
	case fault.Missing, fault.BadSource:
		f = policy.Finding{
			Rule: policy.MissingChart, Object: r.from.holder.Ref(), Field: r.from.nameField, Subject: r.from.String(),
			Message: fmt.Sprintf("%s cannot get its chart, %s: %s", r.release.ID(), r.from, r.Fault.Cause), Fix: "correct the chart's name or its source",
		}
		if r.Fault.OfVersion {
			f.Field = r.from.versionField
		}
	case fault.PostRenderFailed:
		e := postrender.Entries(r.values.Spec.PostRenderers)[slices.Index(r.Outcomes, postrender.Failed)]
		f = r.entryFinding(policy.InvalidPostRenderer, e, fmt.Sprintf("fails on the objects of %s: %s", r.chartName(), r.Fault.Cause))
		f.Fix, reached = "correct it: helm template shows the objects that it is applied to", r.values.unknowns
	case fault.ValuesRefused:
		f.Field, reached = r.valuesField(nil), all.reaching(templateFields...)
	case fault.BadValues:
		f.Field, f.Fix, reached = "/spec/valuesFrom", "correct the entry, or the object that it names", all.reaching("/spec/valuesFrom")
	case fault.BadValuesFile:
		f.Object, f.Field, f.Fix = r.from.holder.Ref(), r.from.valuesField, "correct the list or the file"
	case fault.KubeVersionRefused:
		f.Object, f.Field, f.Fix = r.from.holder.Ref(), r.from.versionField, "choose another version of the chart, or correct charts.kubeVersion in .helmlatch.yaml"
	default:
		f.Object, f.Field, f.Fix = r.from.holder.Ref(), r.from.versionField, "correct the chart, or choose another version"
	}
	f.Fix = cmp.Or(r.Fault.Fix, f.Fix)
	if r.ofHooks && r.installed.PostRendersHooks() == inventory.Yes {
		f.Fix += "; or " + r.hooksFix()
	} else if r.ofHooks {
		reached = append(unknowns{{id: "hooks", cause: "only some versions of it give hooks to post-renderers", fix: r.hooksFix()}}, reached...)
	}
	return chartFault{f, slices.Concat(r.ofCluster, reached)}
}

func (r rendered) renderFailed(cause, subject string) policy.Finding {
	message := fmt.Sprintf("%s cannot render %s: %s", r.release.ID(), r.chartName(), cause)
	return policy.Finding{Rule: policy.RenderFailed, Object: r.release.Ref(), Message: message, Fix: valuesFix, Subject: subject}
}

func (r rendered) addRefusal(i *Installation, refusal render.Refusal) {
	subject := digest(fmt.Sprintf("%q", refusal.Path))
	f := chartFault{r.renderFailed(refusal.Cause, subject), r.values.unknowns.reaching()}
	f.Field = r.valuesField(refusal.Path)
	if refusal.Doubt != render.Certain {
		f.doubts = r.values.unknowns.reaching("/spec/values", "/spec/valuesFrom")
	}
	if refusal.Doubt == render.OfStandIn {
		// The schema has refused only the text of a variable. That stays in doubt even if the base had no such schema.
		fits := unknown{subject, "/spec/values", "it rests on a value that is not known here", unknownValuesFix}
		f.doubts, i.unknowns = append(f.doubts, fits), append(i.unknowns, fits)
	}
	if refusal.Unchecked {
		r.notice(i, f.Field, "has a schema for a value that is not known here, and so was not checked: "+refusal.Cause, unknownValuesFix)
	} else {
		i.faults = append(i.faults, f)
	}
}

func (r rendered) invalidMetadata(invalid render.Invalid) policy.Finding {
	f := policy.Finding{
		Rule: policy.RenderFailed, Object: r.release.Ref(), Field: "/metadata/name", Subject: invalid.What, Fix: "correct the values or the chart, or shorten spec.releaseName if it makes a name too long",
		Message: fmt.Sprintf("%s cannot install %s: the API server refuses the %s of %s: %s", r.release.ID(), r.chartName(), invalid.What, termtext.Some(invalid.Objects, 3), invalid.Cause),
	}
	if invalid.OfBuild {
		f.Field, f.Fix = r.chartField(), `Flux adds a + and a digest or revision to the chart's version: write it with replace "+" "_" in the chart, or set the label with a post-renderer`
	}
	return f
}

// valuesField returns the key of spec.values that is nearest to a path, or spec.valuesFrom if the value can only come from there.
func (r rendered) valuesField(path []string) (pointer string) {
	for _, step := range path {
		next := field.Join(pointer, step)
		if !field.At(r.values.Spec.Values, next).Exists() {
			break
		}
		pointer = next
	}
	if pointer == "" && (r.values.Spec.Values == nil || len(path) > 0 && field.At(r.release.JSON, "/spec/valuesFrom").Exists()) {
		return "/spec/valuesFrom"
	}
	return "/spec/values" + pointer
}

// chartName is the chart with the version that was rendered.
func (r rendered) chartName() string {
	if r.Name == "" && r.from.Path == "." {
		return "its chart"
	}
	return strings.TrimSpace("chart " + cmp.Or(r.Name, r.from.String()) + " " + r.Version)
}

func (r rendered) entryFinding(rule string, e postrender.Entry, clause string) policy.Finding {
	f := policy.Finding{Rule: rule, Object: r.release.Ref(), Field: e.Field, Message: fmt.Sprintf("%s: %s %s", r.release.ID(), field.Path(e.Field), clause)}
	f.Subject = digest(field.At(r.release.JSON, e.Field).Raw) // An entry can move within its list.
	return f
}

func (r rendered) idleEntry(e postrender.Entry, outcome postrender.Outcome) policy.Finding {
	if outcome == postrender.Unchanged {
		f := r.entryFinding(policy.IneffectivePostRenderer, e, "changes nothing in "+r.chartName()+": what it matches is already so")
		f.Fix = "remove it, or correct what it sets"
		return f
	}
	if e.Image != nil {
		f := r.entryFinding(policy.IneffectivePostRenderer, e, "matches no image of "+r.chartName())
		f.Field += "/name"
		f.Fix = offer(e.Image.Name, r.Images, "image")
		return f
	}
	f := r.entryFinding(policy.IneffectivePostRenderer, e, "matches no object of "+r.chartName())
	f.Field += "/target"
	target := cmp.Or(e.Patch.Target, &kustomize.Selector{}) // A patch without one fails if it matches nothing.
	var kinds, names []string
	namesHook := false
	for _, o := range r.Objects {
		ofKind := o.Kind == cmp.Or(target.Kind, o.Kind)
		if !r.values.Spec.PostRenders(o) {
			namesHook = namesHook || o.Hook != nil && target.Kind+target.Name != "" && ofKind && o.Name == cmp.Or(target.Name, o.Name)
		} else if kinds = append(kinds, o.Kind); ofKind {
			names = append(names, o.Name)
		}
	}
	switch {
	case namesHook:
		f.Fix = "it names a hook, which the post-renderers do not get: change that through the chart's values"
		if r.installed.HasHelmStrategies() == inventory.Yes {
			f.Fix += ", or set spec.postRenderStrategy to combined"
		}
	case len(names) == 0:
		f.Field, f.Fix = f.Field+"/kind", offer(target.Kind, kinds, "kind")
		if lacking := r.lackingGroups(); len(lacking) > 0 {
			f.Fix += "; the chart also asks for APIs that nothing here provides, so " + providedFix(lacking)
		}
	case target.Name != "" && !slices.Contains(names, target.Name):
		f.Field, f.Fix = f.Field+"/name", offer(target.Name, names, cmp.Or(target.Kind, "object"))
	default:
		f.Fix = "correct the target's group, version, namespace or selectors, or remove the patch: an object has a namespace only if its template writes one"
	}
	return f
}

// hooksFix says how to keep the hooks from the post-renderers.
func (r rendered) hooksFix() string {
	switch r.installed.HasHelmStrategies() {
	case inventory.Yes:
		return "set spec.postRenderStrategy to nohooks"
	case inventory.No:
		return "run Flux 2.8.6 or a later 2.8, whose post-renderers get no hooks"
	}
	return "on Flux 2.9 or newer, set spec.postRenderStrategy to nohooks"
}

// offer guesses what a name was meant to be, or lists those that there are.
func offer(name string, candidates []string, noun string) string {
	candidates = slices.Compact(slices.Sorted(slices.Values(candidates)))
	if hint := suggest.Word(name, candidates); hint != "" {
		return string(hint)
	}
	if len(candidates) == 0 {
		return "remove it: the chart has no " + noun
	}
	return fmt.Sprintf("remove it, or name the %s that is meant: the chart has %s", noun, termtext.Some(candidates, maxListed))
}
