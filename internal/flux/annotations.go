package flux

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

// An annotation under a wrong key or in a wrong place is stored, and ignored.

const (
	annotationPrefix = "helmlatch.io/"
	annotationFix    = "put it under metadata.annotations"
)

// slip is an annotation that is not read as what it was meant to be.
type slip struct{ pointer, cause, fix string }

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
		return annotationPrefix + name
	}
	return ""
}

// misplacedAnnotations returns a slip for each key of a map that was meant to be one of a release's annotations.
func misplacedAnnotations(pointer string, keys scalars, fix string) (slips []slip) {
	for _, m := range keys {
		switch meant := meantAnnotation(m.name); {
		case meant == DependsOnAnnotation:
			slips = append(slips, slip{field.Join(pointer, m.name), "is under the wrong key, so it orders nothing", fix})
		case meant != "":
			slips = append(slips, slip{field.Join(pointer, m.name), "is under the wrong key, so it does nothing", fix})
		}
	}
	return slips
}

// membersAt returns the members of the map at a path, if there is one.
func membersAt(all scalars, path ...string) scalars {
	for _, name := range path {
		all, _ = members(all.get(name))
	}
	return all
}

func slipsOfAnnotation(doc *document, spec scalars) (slips []slip) {
	for _, m := range doc.metadata.Annotations {
		if meant := meantAnnotation(m.name); meant != "" && meant != m.name {
			slips = append(slips, slip{field.Join(annotationsPointer, m.name), "is not an annotation that helmlatch reads", string(suggest.Ask(meant))})
		}
	}
	in := func(pointer string, keys scalars) {
		slips = append(slips, misplacedAnnotations(pointer, keys, annotationFix)...)
	}
	if doc.metadata.Annotation != nil {
		in("/metadata", scalars{{DependsOnAnnotation, doc.metadata.Annotation}})
	}
	// A policy may select by a label of any name, so only what names dependencies is surely a slip there.
	for _, m := range doc.metadata.Labels {
		if meant := meantAnnotation(m.name); meant == DependsOnAnnotation || meant == m.name {
			in("/metadata/labels", scalars{m})
		}
	}
	in("", doc.others)
	in("/annotations", membersAt(doc.others, "annotations"))
	in("/spec", spec)
	for _, path := range []string{"annotations", "metadata/annotations", "commonMetadata/labels", "chart/metadata/annotations"} {
		if steps := strings.Split(path, "/"); mentionsHelmlatch(spec.get(steps[0])) {
			in("/spec/"+path, membersAt(spec, steps...))
		}
	}
	return slips
}

// mentionsHelmlatch spares most releases a second reading of their fields.
func mentionsHelmlatch(raw jsontext.Value) bool { return strings.Contains(string(raw), "latch") }

func (d releaseDecoder) annotationsInCommonMetadata(spec scalars) {
	const fix = annotationFix + "; if it is meant for releases in the chart, check --charts sees that"
	for _, s := range misplacedAnnotations("/spec/commonMetadata/annotations", membersAt(spec, "commonMetadata", "annotations"), fix) {
		d.defect(graph.InCommonMetadata, s.pointer, s.cause, s.fix)
	}
}

// annotationsOnKustomization leaves alone its commonMetadata, which Flux puts on the releases that it applies.
func annotationsOnKustomization(doc *document) (slips []slip) {
	for _, m := range doc.metadata.Annotations {
		if meantAnnotation(m.name) == DependsOnAnnotation {
			slips = append(slips, slip{field.Join(annotationsPointer, m.name), "is read only on a HelmRelease, so it orders nothing", "put it on the release"})
		}
	}
	return slips
}
