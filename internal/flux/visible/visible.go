// Package visible describes the fields that custom rules see of an object.
package visible

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Field is a field and what lies under it. A nil Field may be anything.
type Field struct {
	// Fields has the known keys of an object or a map.
	Fields map[string]*Field
	// Map is true if any other key may be there too.
	Map bool
	// Items describes the items of a list, and is nil for anything else.
	Items *Field
	// Hidden is true for a field that objects have and custom rules are not shown.
	Hidden bool
}

// The annotations that are no part of what a user wrote.
const (
	DigestAnnotation      = "helmlatch.io/post-renderers-digest"
	AfterAnnotation       = "helmlatch.io/post-renderers-after"
	LastAppliedAnnotation = "kubectl.kubernetes.io/last-applied-configuration"
)

// Release describes a HelmRelease.
var Release = sync.OnceValue(func() *Field {
	release := object(of(reflect.TypeFor[helmv2.HelmReleaseSpec]()), "name", "namespace", "labels", "annotations")
	release.Fields["apiVersion"] = &Field{}
	release.at("metadata", "annotations").Fields = map[string]*Field{
		DigestAnnotation: {Hidden: true}, AfterAnnotation: {Hidden: true}, LastAppliedAnnotation: {Hidden: true},
	}
	spec := release.at("spec")
	spec.at("values").Hidden = true

	// What helmlatch reads beyond the API that it was built with: ranges, a chart's inline source, and beta fields.
	spec.at("dependsOn").Items.allow("version", "kind")
	spec.Fields["dependsOnVersioned"] = spec.at("dependsOn")
	spec.at("chart").allow("kind")
	maps.Insert(spec.at("chart", "spec").Fields, maps.All(of(reflect.TypeFor[sourcev1.OCIRepositorySpec]()).Fields))
	spec.at("chart", "spec").allow("valuesFile")
	spec.at("postRenderers").Items.at("kustomize").allow("patchesStrategicMerge", "patchesJson6902")
	return release
})

// Source describes an OCIRepository or a HelmRepository.
var Source = sync.OnceValue(func() *Field {
	spec := of(reflect.TypeFor[sourcev1.OCIRepositorySpec]())
	maps.Insert(spec.Fields, maps.All(of(reflect.TypeFor[sourcev1.HelmRepositorySpec]()).Fields))
	return object(spec, "name", "namespace")
})

// Namespace describes a Namespace.
var Namespace = sync.OnceValue(func() *Field { return object(&Field{Hidden: true}, "name", "labels") })

func object(spec *Field, shownMetadata ...string) *Field {
	metadata := of(reflect.TypeFor[metav1.ObjectMeta]())
	for _, f := range metadata.Fields {
		f.Hidden = true
	}
	for _, name := range shownMetadata {
		metadata.at(name).Hidden = false
	}
	return &Field{Fields: map[string]*Field{"apiVersion": {Hidden: true}, "kind": {}, "metadata": metadata, "spec": spec, "status": {Hidden: true}}}
}

func (f *Field) at(names ...string) *Field {
	for _, name := range names {
		f = f.Fields[name]
	}
	return f
}

func (f *Field) allow(names ...string) {
	for _, name := range names {
		f.Fields[name] = nil
	}
}

// of describes a Go type as encoding/json writes it.
func of(t reflect.Type) *Field {
	switch {
	case t.Kind() == reflect.Pointer:
		return of(t.Elem())
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()): // A duration, a time or raw JSON.
		return &Field{Map: true}
	case t.Kind() == reflect.Map:
		return &Field{Map: true}
	case t.Kind() == reflect.Slice:
		return &Field{Items: of(t.Elem())}
	case t.Kind() != reflect.Struct:
		return &Field{}
	}
	f := &Field{Fields: map[string]*Field{}}
	for member := range t.Fields() {
		if name, _, _ := strings.Cut(member.Tag.Get("json"), ","); name != "" {
			f.Fields[name] = of(member.Type)
		} else if member.Anonymous {
			maps.Copy(f.Fields, of(member.Type).Fields)
		}
	}
	return f
}
