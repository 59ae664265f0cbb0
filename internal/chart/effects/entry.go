package effects

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/postrender"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/flux/patchtext"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// entry is a patch or an image entry.
type entry struct {
	postrender.Entry
	name string
	// position is its place in the order in which kustomize applies them.
	position int

	patchtext.Parsed
	// writes points at the fields that the patch may change. Of a partial object it has only the labels and annotations.
	writes []string
	// newName is the name that it gives to its objects, if it does.
	newName string
	deletes bool
}

func entriesOf(renderers []helmv2.PostRenderer) ([]*entry, error) {
	var entries []*entry
	var texts []graph.Patch
	for i, e := range postrender.Entries(renderers) {
		entries = append(entries, &entry{Entry: e, name: field.Path(e.Field), position: i})
		if e.Image == nil {
			texts = append(texts, graph.Patch{Text: e.Patch.Patch, Target: (*graph.PatchTarget)(e.Patch.Target)})
		}
	}
	if len(entries) > limits.Patches {
		return nil, fmt.Errorf("it has over %d entries", limits.Patches)
	}
	for _, p := range patchtext.Judge(texts) {
		if p.Verdict.Unjudged {
			return nil, fmt.Errorf("a patch is beyond a limit: %s", p.Verdict.Cause)
		}
	}
	for _, e := range entries {
		if e.Image == nil {
			e.Parsed, _ = patchtext.Parse(e.Patch.Patch) // The replay reports one that is left with nothing to do.
			e.survey()
		}
	}
	return entries, nil
}

func (e *entry) survey() {
	for _, raw := range e.Operations {
		op := operationOf(raw)
		if op.kind == "test" {
			continue
		}
		if e.writes = append(e.writes, op.path); op.kind == "move" {
			e.writes = append(e.writes, op.from)
		}
		if op.path == "/metadata/name" {
			e.newName = op.value.Str
		}
	}
	for _, part := range e.Objects {
		text, _ := part.MarshalJSON() // Applying it reports that.
		e.deletes = e.deletes || isDeletion(gjson.ParseBytes(text))
		for _, pointer := range []string{"/metadata/labels", "/metadata/annotations"} {
			for key := range field.At(text, pointer).Map() {
				e.writes = append(e.writes, field.Join(pointer, key))
			}
		}
	}
}

// selects returns the patch's target. If it has none, it returns one that matches at least the objects that the patch names.
func (e *entry) selects() kustomize.Selector {
	switch {
	case e.Patch.Target != nil:
		return *e.Patch.Target
	case len(e.Objects) == 1:
		return kustomize.Selector{Kind: e.Objects[0].GetKind(), Name: e.Objects[0].GetName(), Namespace: e.Objects[0].GetNamespace()}
	}
	return kustomize.Selector{Name: ".*"}
}

// moves reports whether e may change which objects a target matches.
func (e *entry) moves(t kustomize.Selector) bool {
	return slices.ContainsFunc(e.writes, func(pointer string) bool {
		for parent, selector := range map[string]string{"/metadata/labels": t.LabelSelector, "/metadata/annotations": t.AnnotationSelector} {
			if key, ok := strings.CutPrefix(pointer, parent); ok {
				return selector != "" && strings.Contains(selector, jsontext.Pointer(key).LastToken())
			}
		}
		return map[string]string{
			"/apiVersion": t.Group + t.Version, "/kind": t.Kind, "/metadata/name": t.Name, "/metadata/namespace": t.Namespace,
			"/metadata": t.Name + t.Namespace + t.LabelSelector + t.AnnotationSelector,
		}[pointer] != ""
	})
}

// mayDelete reports whether e deletes objects that a target could match.
func (e *entry) mayDelete(t kustomize.Selector) bool {
	differ := func(a, b string) bool { return a != "" && b != "" && a != b && regexp.QuoteMeta(a+b) == a+b }
	own := e.selects()
	return e.deletes && !differ(own.Kind, t.Kind) && !differ(own.Name, t.Name)
}

func isDeletion(part gjson.Result) bool { return member(part, "$patch").Str == "delete" }
