package flux

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

const (
	annotationsPointer = "/metadata/annotations"
	annotationFix      = "put it under metadata.annotations"
)

// annotationKey splits a key into the first word of its domain and its name, whatever stands between them.
var annotationKey = regexp.MustCompile(`^([hH][\w-]{6,10})(?:[.:_](?:io[.:_-])?|(?:\.[\w.-]*)?/+)([\w.-]+)$`)

// meantAnnotation returns the annotation that a key is or was meant to be, or "".
func meantAnnotation(key string) string {
	if key == "" || len(key) > limits.Name || key[0] != 'h' && key[0] != 'H' {
		return ""
	}
	parts := annotationKey.FindStringSubmatch(key)
	if parts == nil || suggest.Nearest(parts[1], []string{"helmlatch"}) == "" {
		return ""
	}
	if strings.HasPrefix(strings.ToLower(parts[2]), "depend") {
		return DependsOnAnnotation
	}
	if name := suggest.Nearest(parts[2], []string{"depends-on", "allow", "gate"}); name != "" {
		return "helmlatch.io/" + name
	}
	return ""
}

// misplaced reports each key of a map that was meant to be one of a release's annotations.
func (d releaseDecoder) misplaced(kind graph.DefectKind, pointer string, keys scalars, fix string) {
	for _, m := range keys {
		switch meant := meantAnnotation(m.name); {
		case meant == DependsOnAnnotation:
			d.defect(kind, field.Join(pointer, m.name), "is under the wrong key, so it orders nothing", fix)
		case meant != "":
			d.defect(kind, field.Join(pointer, m.name), "is under the wrong key, so it does nothing", fix)
		}
	}
}

// at returns the members of the map at a path, if there is one.
func (s scalars) at(path ...string) scalars {
	for _, name := range path {
		s = members(s.get(name))
	}
	return s
}

// ignoredAnnotations reports those under a wrong key or in a wrong place, which a cluster stores and nothing reads.
func (d releaseDecoder) ignoredAnnotations(doc *document, spec scalars) {
	for _, m := range doc.metadata.Annotations {
		if meant := meantAnnotation(m.name); meant != "" && meant != m.name {
			d.defect(graph.BadField, field.Join(annotationsPointer, m.name), "is not an annotation that helmlatch reads", string(suggest.Ask(meant)))
		}
	}
	in := func(pointer string, keys scalars) { d.misplaced(graph.BadField, pointer, keys, annotationFix) }
	if doc.metadata.Annotation != nil {
		in("/metadata", scalars{{DependsOnAnnotation, doc.metadata.Annotation}})
	}
	// A policy may select by a label of any name, so only one that names dependencies is surely a mistake.
	for _, m := range doc.metadata.Labels {
		if meant := meantAnnotation(m.name); meant == DependsOnAnnotation || meant == m.name {
			in("/metadata/labels", scalars{m})
		}
	}
	in("", doc.others)
	in("/annotations", doc.others.at("annotations"))
	in("/spec", spec)
	for _, path := range []string{"annotations", "metadata/annotations", "commonMetadata/labels", "chart/metadata/annotations"} {
		// The search spares most releases a second reading of their fields.
		if steps := strings.Split(path, "/"); bytes.Contains(spec.get(steps[0]), []byte("latch")) {
			in("/spec/"+path, spec.at(steps...))
		}
	}
}
