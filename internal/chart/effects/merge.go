package effects

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/helmlatch/helmlatch/internal/chart/postrender"
)

// merge replays partial objects. Merging one twice changes nothing, so kustomize does it.
func (r *replay) merge(e *entry) {
	for _, part := range e.Objects {
		text, err := part.MarshalJSON()
		partial := gjson.ParseBytes(text)
		var selected []*resource.Resource
		if e.Patch.Target != nil {
			selected = r.selected(e)
		} else if found, err := r.manifest.GetById(part.OrgId()); err == nil {
			selected = append(selected, found)
		} else {
			r.unmatched(e, e.selects())
		}
		for _, found := range selected {
			o := r.object(found)
			if r.work += len(o.stored.Raw); isDeletion(partial) {
				r.findings = append(r.findings, Finding{Verdict: Lacking, Entry: e.name, Object: o.String(), Cause: "should delete " + o.String() + ", and the manifest has it"})
			} else {
				r.markMerged(o, e, partial, nil)
			}
		}
		if err == nil && len(selected) > 0 && !isDeletion(partial) {
			err = postrender.Merge(r.manifest, selected, part)
		}
		if err != nil {
			r.say(Undecided, e, "is refused by kustomize on the manifest")
		}
	}
}

// markMerged marks the leaves of a partial object.
func (r *replay) markMerged(o *object, e *entry, partial gjson.Result, p path) {
	switch items := partial.Array(); {
	case slices.Contains([]string{"/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"}, p.pointer()): // These only find the object.
	case partial.IsObject() && !member(partial, "$patch").Exists() && len(partial.Map()) > 0:
		for key, value := range partial.ForEach {
			// The name of an item only finds it.
			if !strings.HasPrefix(key.Str, "$") && (key.Str != "name" || !p.endsInList() || len(partial.Map()) == 1) {
				r.markMerged(o, e, value, p.key(key.Str))
			}
		}
	case partial.IsArray():
		// kustomize puts the items that a patch names first.
		o.reorder(p, e)
		names := namesOf(items)
		if len(items) == 0 || len(names) < len(items) {
			o.mark(e, p)
			return
		}
		for i, item := range items {
			r.markMerged(o, e, item, p.item(names, item, i))
		}
	default:
		o.mark(e, p)
	}
}
