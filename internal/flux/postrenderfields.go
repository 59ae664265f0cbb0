package flux

import (
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

var postRenderersField = specField{"postRenderers", "is under the wrong key, so it patches nothing", "indent postRenderers directly under spec"}

// rendererLevel is a map within spec.postRenderers.
type rendererLevel struct {
	// key leads to the map, or to a list of such maps, and place names it in a fix.
	key, place string
	fields     []string
	// foreign lists what kustomize has at this level, and Flux has not.
	foreign []string
}

var rendererLevels = []rendererLevel{
	{"postRenderers", "an entry of postRenderers", []string{"kustomize"}, nil},
	{"kustomize", "kustomize", []string{"patches", "images"}, []string{
		"apiVersion", "commonAnnotations", "commonLabels", "components", "configMapGenerator", "labels", "namePrefix", "nameSuffix",
		"namespace", "replacements", "replicas", "resources", "secretGenerator", "transformers",
	}},
	{"patches", "an entry of patches", []string{"patch", "target"}, []string{"path", "options"}},
	{"target", "target", []string{"group", "version", "kind", "namespace", "name", "annotationSelector", "labelSelector"}, []string{"apiVersion"}},
	{"images", "an entry of images", []string{"name", "newName", "newTag", "digest"}, []string{"tagSuffix"}},
}

// misplacedPostRenderers finds the fields that were meant to patch a chart, and are not read as such.
func (d releaseDecoder) misplacedPostRenderers(doc *document, spec []member, values jsontext.Value) {
	slips := postRenderersField.slips(doc, doc.metadata.PostRenderers, spec)
	renderers := scalars(spec).get("postRenderers")
	// An object with a UID has passed its cluster's schema, so what is unknown here is known there.
	if d.object.PostRendering.Inexact && d.object.UID == "" {
		search := rendererSearch{beta: strings.Contains(doc.apiVersion, "beta")}
		search.within("/spec", member{"postRenderers", renderers})
		slips = append(slips, search.slips...)
	}
	for _, s := range slips {
		d.defect(graph.BadField, s.pointer, s.cause, s.fix)
	}
	if renderers != nil || !postRenderersField.mentionedIn(values) {
		return
	}
	all, _ := members(values)
	first, _ := firstItems(scalars(all).get("postRenderers"), 1)
	var renderer struct {
		Kustomize jsontext.Value `json:"kustomize"`
	}
	if len(first) > 0 && unmarshal(first[0], &renderer) == nil && renderer.Kustomize != nil {
		s := postRenderersField.under("/spec/values")
		d.defect(graph.PostRenderersInValues, s.pointer, s.cause, s.fix+", unless it is a value of the chart")
	}
}

type rendererSearch struct {
	beta  bool
	slips []slip
}

// within searches the value of a known field.
func (s *rendererSearch) within(parent string, known member) {
	i := slices.IndexFunc(rendererLevels, func(l rendererLevel) bool { return l.key == known.name })
	if i < 0 {
		return
	}
	pointer := field.Join(parent, known.name)
	s.inMap(pointer, known.value, rendererLevels[i])
	items, _ := firstItems(known.value, limits.Patches)
	for n, item := range items {
		s.inMap(field.Join(pointer, n), item, rendererLevels[i])
	}
}

func (s *rendererSearch) inMap(pointer string, raw jsontext.Value, level rendererLevel) {
	all, _ := members(raw) // What is not a map has none.
	for _, m := range all {
		if len(s.slips) > maxDependencies {
			return
		}
		if slices.Contains(level.fields, m.name) {
			s.within(pointer, m)
		} else if cause, fix := s.explain(m.name, level); cause != "" {
			s.slips = append(s.slips, slip{field.Join(pointer, m.name), cause, fix})
		}
	}
}

// explain says nothing of a name that may be a newer Flux's.
func (s *rendererSearch) explain(name string, level rendererLevel) (cause, fix string) {
	if removed := suggest.Nearest(name, []string{"patchesStrategicMerge", "patchesJson6902"}); removed != "" {
		if s.beta && name == removed && level.key == "kustomize" {
			return "", ""
		}
		return "is not a field of " + helmv2.GroupVersion.String(), "list each patch under kustomize.patches, with its text as a string under patch"
	}
	if slices.Contains(level.foreign, name) {
		return "is not a field that Flux passes to kustomize", "remove it: " + level.place + " takes only " + strings.Join(level.fields, ", ")
	}
	home := slices.IndexFunc(rendererLevels, func(l rendererLevel) bool { return slices.Contains(l.fields, name) })
	switch near := suggest.Nearest(name, level.fields); {
	case name == "op" || name == "value":
		return "is under the wrong key", "write the operations as a string under patch, in an entry of patches"
	case home >= 0 && near == "":
		return "is under the wrong key", "put it directly under " + rendererLevels[home].place
	case near != "":
		return unknownField, string(suggest.Ask(near))
	}
	return "", ""
}
