package chart

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/plan"
	"github.com/helmlatch/helmlatch/policy"
)

// upgrade renders the release again, as the upgrade to a revision.
func (r rendered) upgrade(revision int) rendered {
	r.request.Revision = revision
	r.result = r.attempt(r.request)
	return r
}

// Chart returns what a comparison of two commits needs.
func (i *Installation) Chart() plan.Chart {
	first := i.rendered
	if first == nil {
		return plan.Chart{}
	}
	return plan.Chart{
		Name: first.Name, Digest: first.request.Chart.Sum(), Rendered: i.APIs != nil, Objects: slices.Concat(i.Nested, i.Objects),
		Unknowns: strings.Join(sets.List(first.values.unknowns.ids()), " "), LacksValues: first.values.HasGap || first.release.UnknownValues != "", LooksUp: first.Asked.Lookup,
		Upgrade: func(revision int) ([]*inventory.Object, bool) {
			made, upgraded := first.upgrade(revision), &Installation{}
			made.addObjects(upgraded)
			return slices.Concat(upgraded.Nested, upgraded.Objects), made.Fault == nil
		},
	}
}

// UpgradeFaults returns what is wrong with the release as an upgrade from base, beyond Faults. Either may be nil.
func (i *Installation) UpgradeFaults(base *Installation) []policy.Finding {
	if i == nil || i.APIs == nil || base == nil || base.APIs == nil {
		return nil
	}
	return append(i.upgradeFailure(base), i.rendered.unusedValues(base.rendered)...)
}

func (i *Installation) upgradeFailure(base *Installation) []policy.Finding {
	made := i.rendered.upgrade(plan.NextRevision)
	if made.Fault == nil || made.Fault.Reason != fault.ValuesRefused && made.Fault.Reason != fault.PostRenderFailed {
		return nil
	}
	// In an upgrade, lookup finds the objects of the install. So a base that renders does not settle that doubt.
	unknown, before := made.values.unknowns, &Installation{APIs: base.APIs, unknowns: base.rendered.values.unknowns}
	if base.rendered.upgrade(plan.BaseRevision).Fault != nil {
		if before = nil; made.Asked.Lookup {
			return nil
		}
	}
	if made.Asked.Lookup {
		unknown = append(slices.Clip(unknown), lookedUp)
	}
	made.Fault = fault.New(made.Fault.Reason, "in an upgrade, %s", made.Fault.Cause)
	return (&Installation{faults: []chartFault{made.failure(unknown)}}).Faults(before)
}

// unusedValues finds the keys that the release sets, that the chart of base names, and that its own cannot read.
func (r rendered) unusedValues(base *rendered) []policy.Finding {
	if r.request.Chart.Sum() == base.request.Chart.Sum() {
		return nil
	}
	r.request.Earlier = &base.request.Chart
	paths := r.attempt(r.request).Unused
	if len(paths) == 0 {
		return nil
	}
	unused := lists.Map(paths, func(path []string) string { return strings.Join(path, ".") })
	return []policy.Finding{{
		Rule: policy.UnusedValue, Object: r.release.Ref(), Field: r.valuesField(paths[0]),
		Message: fmt.Sprintf("%s sets %s, which %s knew and %s ignores", r.release.ID(), termtext.Some(unused, maxListed), base.chartName(), r.chartName()),
		Fix:     "set what has taken its place, which the chart's values.yaml and upgrade notes show, or remove it",
	}}
}
