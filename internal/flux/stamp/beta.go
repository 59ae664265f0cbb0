package stamp

import (
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/visible"
)

// Flux 2.7 still serves v2beta2, which has no readyExpr. A write through it
// reduces each stored gate to a name and a namespace before the webhook sees it,
// though a gate that the webhook adds is stored whole. Such a bare entry looks like
// one of the user's, so only the record of who wrote spec.dependsOn tells them apart.

// BetaWarning is what to say of a manifest in a beta version that has ranges.
const BetaWarning = "it gets no gates, because a v2beta HelmRelease has no readyExpr: use apiVersion helm.toolkit.fluxcd.io/v2"

const betaVersions = "v2beta"

// IsBeta reports whether a version of HelmRelease, with or without its group, is one that has no readyExpr.
func IsBeta(version string) bool { return strings.Contains(version, betaVersions) }

// origin is what an object records about who wrote its spec.dependsOn.
type origin struct {
	// applied is true if the release comes from a manifest, by server-side or client-side apply.
	applied bool
	// appliers are the field managers that have the list in a server-side apply.
	appliers []string
	// lastApplied is the list of the last client-side apply.
	lastApplied []jsontext.Value
	// unowned is true if no client wrote the list.
	unowned bool
	// erased is true if the list is older than the managed fields, as when a gate made the API server erase them.
	erased bool
}

type specFields struct {
	Spec *struct {
		DependsOn jsontext.Value `json:"f:dependsOn"`
	} `json:"f:spec"`
}

func (c *current) origin() (o origin) {
	var managers []struct {
		Manager   string                            `json:"manager"`
		Operation metav1.ManagedFieldsOperationType `json:"operation"`
		Fields    specFields                        `json:"fieldsV1"`
	}
	if json.Unmarshal(c.Metadata.ManagedFields, &managers) != nil {
		return origin{} // As in a file, where every entry is the user's.
	}
	tracked, owned := false, false
	for _, m := range managers {
		if m.Fields.Spec == nil {
			continue
		}
		applies, owns := m.Operation == metav1.ManagedFieldsOperationApply, m.Fields.Spec.DependsOn != nil
		tracked, owned = true, owned || owns
		o.applied = o.applied || applies
		o.erased = o.erased || owns && m.Manager == "before-first-apply"
		if owns && applies {
			o.appliers = append(o.appliers, m.Manager)
		}
	}
	// A client-side apply owns only the fields that it changed, so its own record counts too.
	var text string
	var last current
	if json.Unmarshal(c.Metadata.Annotations[visible.LastAppliedAnnotation], &text) == nil && json.Unmarshal([]byte(text), &last) == nil {
		o.applied, o.lastApplied = true, last.dependsOn()
	}
	o.unowned = tracked && !owned && len(o.lastApplied) == 0
	return o
}

// bare returns the release that an entry names, if it has what is left of a gate and nothing else.
func bare(raw jsontext.Value) (graph.ID, bool) {
	var e entry
	err := json.Unmarshal(raw, &e, json.RejectUnknownMembers(true))
	return graph.ID{Namespace: e.Namespace, Name: e.Name}, err == nil && e.ReadyExpr == "" && e.Namespace != ""
}

// ranged returns the dependencies that a release gives a range. The release may be nil.
func ranged(o *flux.Object) map[graph.ID]bool {
	ids := map[graph.ID]bool{}
	if r := o.Release(); r != nil {
		for _, d := range r.Dependencies {
			if d.Range != nil {
				ids[d.ID] = true
			}
		}
	}
	return ids
}

// bareEntries returns the indexes of the bare entries that name each release.
func bareEntries(list []jsontext.Value) map[graph.ID][]int {
	places := map[graph.ID][]int{}
	for i, raw := range list {
		if id, ok := bare(raw); ok {
			places[id] = append(places[id], i)
		}
	}
	return places
}

// leftovers returns the indexes of the bare entries that were gates. It also
// returns the dependencies that lose their range and keep an entry that may have been one.
func (w *write) leftovers() (found map[int]bool, doubtful []graph.ID) {
	now, before := ranged(w.object), ranged(w.previous)
	if len(now)+len(before) == 0 {
		return nil, nil
	}
	places := bareEntries(w.have.dependsOn())
	maps.DeleteFunc(places, func(id graph.ID, _ []int) bool { return !now[id] && !before[id] })
	if len(places) == 0 {
		return nil, nil
	}
	origin := w.have.origin()
	lastApplied := bareEntries(origin.lastApplied)
	// The list was read and written back, or not mentioned, so it carries the former gates.
	carried := (w.beta || origin.erased) && !slices.Contains(origin.appliers, w.manager) && w.keepsList()
	found = map[int]bool{}
	for id, indexes := range places {
		// An update that moves a dependency from the annotation to the list can leave the list as it was, and so unowned.
		mayBeMoved := !origin.applied && !now[id] && len(indexes) == 1
		keep := len(indexes)
		if origin.unowned && !mayBeMoved {
			keep = 0
		} else if carried {
			keep = min(keep, max(1, len(lastApplied[id])))
		}
		for _, i := range indexes[keep:] {
			found[i] = true
		}
		if keep > 0 && carried && !now[id] && len(lastApplied[id]) == 0 {
			doubtful = append(doubtful, id)
		}
	}
	slices.SortFunc(doubtful, graph.ID.Compare)
	return found, doubtful
}

// keepsList reports whether spec.dependsOn is written as it is stored.
func (w *write) keepsList() bool {
	stored, err := read(w.old)
	return err == nil && slices.EqualFunc(w.have.dependsOn(), stored.dependsOn(), func(a, b jsontext.Value) bool { return string(a) == string(b) })
}
