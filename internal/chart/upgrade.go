package chart

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/render"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/plan"
	"github.com/helmlatch/helmlatch/policy"
)

// again renders a release once more, in another way. Only the releases that a commit changes are.
type again struct {
	rendered
	// as returns what a variant of the request gives.
	as func(render.Request) rendered
}

func (r *Renderer) again(ctx context.Context, first rendered) *again {
	return &again{first, func(request render.Request) rendered {
		made := first
		if made.Response = *r.call(ctx, request); made.Fault != nil {
			made.ofCluster = r.doubtFault(ctx, request, made.result)
		}
		return made
	}}
}

func (a *again) upgrade(revision int) rendered {
	request := a.request
	request.Revision = revision
	return a.as(request)
}

// Chart returns what a comparison of two commits needs.
func (i *Installation) Chart() plan.Chart {
	if i.again == nil {
		return plan.Chart{}
	}
	first := i.again.rendered
	var unknown []string
	for _, u := range first.values.unknowns {
		unknown = append(unknown, u.id)
	}
	slices.Sort(unknown)
	return plan.Chart{
		Name: first.Name, Digest: first.request.Chart.Sum(), Rendered: i.APIs != nil, Objects: slices.Concat(i.Nested, i.Objects),
		Unknowns: strings.Join(slices.Compact(unknown), " "), LacksValues: first.values.HasGap || first.release.UnknownValues != "", LooksUp: first.Asked.Lookup,
		Upgrade: func(revision int) ([]*inventory.Object, bool) {
			made, upgraded := i.again.upgrade(revision), &Installation{}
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
	return append(i.upgradeFailure(base), i.again.unusedValues(base.again)...)
}

func (i *Installation) upgradeFailure(base *Installation) []policy.Finding {
	made := i.again.upgrade(plan.NextRevision)
	if made.Fault == nil || made.Fault.Reason != fault.ValuesRefused && made.Fault.Reason != fault.PostRenderFailed {
		return nil
	}
	// What a chart looks up in an upgrade, its install has made. So no base settles that doubt.
	unknown, before := made.values.unknowns, &Installation{APIs: base.APIs, unknowns: base.again.values.unknowns}
	if base.again.upgrade(plan.BaseRevision).Fault != nil {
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
func (a *again) unusedValues(base *again) []policy.Finding {
	if a.request.Chart.Sum() == base.request.Chart.Sum() {
		return nil
	}
	request := a.request
	request.OnlyKeys = true
	keys := a.as(request).Keys
	request.Chart = base.request.Chart
	known := a.as(request).Keys
	var unused []string
	var first, last []string
	for i, key := range keys[:min(len(keys), len(known))] {
		below := last != nil && len(key.Path) > len(last) && slices.Equal(key.Path[:len(last)], last)
		if known[i].Named && !key.Named && !key.Passed && !below {
			if unused, last = append(unused, strings.Join(key.Path, ".")), key.Path; first == nil {
				first = last
			}
		}
	}
	if unused == nil {
		return nil
	}
	return []policy.Finding{{
		Rule: policy.UnusedValue, Object: a.release.Ref(), Field: a.valuesField(first),
		Message: fmt.Sprintf("%s sets %s, which %s knew and %s ignores", a.release.ID(), termtext.Some(unused, maxListed), base.chartName(), a.chartName()),
		Fix:     "set what has taken its place, which the chart's values.yaml and upgrade notes show, or remove it",
	}}
}
