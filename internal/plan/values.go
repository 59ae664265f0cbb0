package plan

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// reconfigured returns the first field that differs and for which helm-controller makes a new revision, or "".
func (p *Plan) reconfigured(old, r *graph.Release) string {
	was, is := p.base.whole(old.Ref()), p.now.whole(r.Ref())
	for _, pointer := range []string{"/spec/values", "/spec/valuesFrom", "/spec/postRenderers", "/spec/commonMetadata", "/spec/kubeConfig", "/spec/chartRef/kind"} {
		if pointer == "/spec/valuesFrom" {
			if !slices.EqualFunc(p.base.valuesFrom(old), p.now.valuesFrom(r), func(a, b setting) bool { return a.values == b.values }) {
				return pointer
			}
		} else if !bytes.Equal(was, is) && !same(field.At(was, pointer), field.At(is, pointer)) {
			pointer, _ = field.FirstDifference(field.At(was, pointer), field.At(is, pointer), pointer)
			return pointer
		}
	}
	if !same(p.base.chartSpec(old).Get("valuesFiles"), p.now.chartSpec(r).Get("valuesFiles")) {
		return "/spec/chart/spec/valuesFiles"
	}
	return ""
}

// setting is an entry of valuesFrom.
type setting struct {
	graph.Ref
	// values has its target path and its text, or its name where the manifests lack the text.
	values [2]string
}

func (s *Side) valuesFrom(r *graph.Release) (settings []setting) {
	for _, entry := range field.At(r.Manifest, "/spec/valuesFrom").Array() {
		ref := graph.Ref{Kind: graph.Kind(entry.Get("kind").Str), ID: graph.ID{Namespace: r.Namespace, Name: entry.Get("name").Str}}
		name := cmp.Or(entry.Get("valuesKey").Str, "values.yaml")
		text, whole := ref.String()+" "+name, s.whole(ref)
		for _, parent := range []string{"/data", "/stringData"} {
			text = cmp.Or(field.At(whole, field.Join(parent, name)).Str, text)
		}
		settings = append(settings, setting{ref, [2]string{entry.Get("targetPath").Str, text}})
	}
	return settings
}

func (p *Plan) changedSettings(old, r *graph.Release) (changed []graph.Ref) {
	before := p.base.valuesFrom(old)
	for _, now := range p.now.valuesFrom(r) {
		if !slices.Contains(before, now) && slices.ContainsFunc(before, func(was setting) bool { return was.Ref == now.Ref }) {
			changed = append(changed, now.Ref)
		}
	}
	return changed
}

// same compares two values whatever the order of their keys, and takes an empty one for none.
func same(a, b gjson.Result) bool {
	empty := func(v gjson.Result) bool { return v.Type == gjson.Null || v.Raw == "{}" || v.Raw == "[]" }
	return a.Raw == b.Raw || empty(a) && empty(b) || reflect.DeepEqual(a.Value(), b.Value())
}
