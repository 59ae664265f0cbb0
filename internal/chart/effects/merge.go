package effects

import (
	"regexp"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"
	"github.com/tidwall/gjson"
)

// merge replays partial objects. Merging one twice changes nothing, so kustomize does it.
func (r *replay) merge(e *entry) {
	for _, part := range e.Objects {
		text, err := part.MarshalJSON()
		partial := gjson.ParseBytes(text)
		var objects []*object
		if e.patch.Target != nil {
			objects = r.selected(e)
		} else if handle, found := r.steps.Find(part.OrgId()); found {
			objects = append(objects, r.object(handle))
		} else {
			r.unmatched(e, e.selects())
		}
		for _, o := range objects {
			r.work += len(o.stored.Raw)
			if isDeletion(partial) {
				r.findings = append(r.findings, Finding{Verdict: Lacking, Entry: e.name, Object: o.String(), Cause: "should delete " + o.String() + ", and the manifest has it"})
				continue
			}
			r.markMerged(o, e, partial, nil)
			if err == nil {
				_, err = r.steps.Patch(kustomize.Patch{Patch: part.MustString(), Target: only(o)})
			}
		}
		if err != nil {
			r.say(Undecided, e, "is refused by kustomize on the manifest")
		}
	}
}

func only(o *object) *kustomize.Selector {
	id, quote := o.handle.ID(), regexp.QuoteMeta
	return &kustomize.Selector{Group: quote(id.Group), Version: quote(id.Version), Kind: quote(id.Kind), Name: quote(id.Name), Namespace: quote(id.Namespace)}
}

// markMerged marks the leaves of a partial object.
func (r *replay) markMerged(o *object, e *entry, partial gjson.Result, p path) {
	switch items := partial.Array(); {
	case identifies(p):
	case partial.IsObject() && !member(partial, "$patch").Exists() && len(partial.Map()) > 0:
		partial.ForEach(func(key, value gjson.Result) bool {
			// The name of an item only finds it.
			if !strings.HasPrefix(key.Str, "$") && (key.Str != "name" || len(p) == 0 || !p[len(p)-1].inList || len(partial.Map()) == 1) {
				r.markMerged(o, e, value, p.key(key.Str))
			}
			return true
		})
	case partial.IsArray():
		// kustomize puts the items that a patch names first.
		o.reorder(p, e)
		names := namesOf(items)
		if len(items) == 0 || len(names) < len(items) {
			r.mark(o, e, p)
			return
		}
		for i, item := range items {
			r.markMerged(o, e, item, p.item(names, item, i))
		}
	default:
		r.mark(o, e, p)
	}
}

// identifies reports whether a field of a partial object says which object is meant, and changes nothing.
func identifies(p path) bool {
	switch p.pointer() {
	case "/apiVersion", "/kind", "/metadata/name", "/metadata/namespace":
		return true
	}
	return false
}
