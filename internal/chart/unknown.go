package chart

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/policy"
)

const unknownValuesFix = "give the variables with --var, or keep the values that decide it outside of Secrets"

// unknown is something that a rendering depends on, and that only the cluster knows.
type unknown struct {
	// id is the same in two commits if the unknown is.
	id string
	// field is the part of the release that it reaches. It is empty for all of it.
	field      string
	cause, fix string
}

var lookedUp = unknown{"lookup", "/spec/values", "it looks up objects of the cluster, and finds none here", "see that the cluster has what it looks for"}

type unknowns []unknown

// reaching returns those that reach one of some fields of the release.
func (all unknowns) reaching(fields ...string) unknowns {
	return slices.DeleteFunc(slices.Clone(all), func(u unknown) bool {
		return u.field != "" && !slices.ContainsFunc(fields, func(f string) bool { return strings.HasPrefix(u.field+"/", f+"/") })
	})
}

// cause is empty if there are none.
func (all unknowns) cause() string {
	if len(all) == 0 {
		return ""
	}
	return all[0].cause
}

func (all unknowns) ids() sets.Set[string] {
	return sets.New(lists.Map(all, func(u unknown) string { return u.id })...)
}

// chartFault is a finding, with the unknowns that could make it false.
type chartFault struct {
	policy.Finding
	doubts unknowns
}

// Faults returns what is wrong with the release's chart, values or post-renderers. One that an unknown could
// make false only warns, unless it is new since base, which rendered with the same unknowns. base may be nil.
func (i *Installation) Faults(base *Installation) (findings []policy.Finding) {
	for _, f := range i.faults {
		if len(f.doubts) > 0 && !base.renderedWithout(f) {
			f.Message, f.Fix = f.Message+"; Flux may differ, since "+f.doubts.cause(), f.Fix+"; or "+f.doubts[0].fix
			f.Advisory = true
		}
		findings = append(findings, f.Finding)
	}
	return findings
}

func (i *Installation) renderedWithout(f chartFault) bool {
	return i != nil && i.APIs != nil && i.unknowns.ids().IsSuperset(f.doubts.ids()) &&
		!slices.ContainsFunc(i.faults, func(old chartFault) bool { return old.Key() == f.Key() })
}
