package flux

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/memo"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

const (
	maxAnnotationSize = 64 << 10
	maxEntryKeys      = 32
	rangeFix          = `write a range in quotes, such as version: ">=1.2.0 <2.0.0"`
)

type keyValue struct{ key, value string }

// dependsOnAnnotation reads the annotation as YAML nodes, which keep the text
// of a version as it was written and do not expand aliases.
func (d releaseDecoder) dependsOnAnnotation(raw jsontext.Value) {
	if isNull(raw) {
		return
	}
	pointer, text := field.Join(annotationsPointer, DependsOnAnnotation), scalar(raw)
	if raw.Kind() != '"' {
		d.defect(graph.BadConstraint, pointer, "is "+describe(raw.Kind())+", but an annotation must be a string",
			"write | after "+DependsOnAnnotation+":")
		return
	}
	if len(text) > maxAnnotationSize {
		d.defect(graph.BadConstraint, pointer, fmt.Sprintf("has %d bytes, and the limit is %d", len(text), maxAnnotationSize),
			"depend on fewer releases")
		return
	}
	root, err := parseOneDocument(text)
	switch {
	case graph.Unresolved(text) && (err != nil || root.Kind == yaml.ScalarNode):
		d.defect(graph.UnresolvedConstraint, pointer, "holds an unresolved variable", "substitute the variable")
	case err != nil:
		d.defect(graph.BadConstraint, pointer, "is not valid YAML: "+strings.TrimPrefix(err.Error(), "yaml: "), rangeFix)
	case root.Kind == yaml.SequenceNode:
		for i, item := range root.Content {
			if i == maxDependencies { // Aliases make many of a short text.
				d.beyondLimit(field.Join(pointer, i))
				break
			}
			d.annotationEntry(field.Join(pointer, i), item)
		}
	case root.Tag != "!!null":
		d.defect(graph.BadConstraint, pointer, "is not a list", entryFix)
	}
}

func parseOneDocument(text string) (*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return &yaml.Node{Tag: "!!null"}, nil
	} else if err != nil {
		return nil, err
	}
	if !errors.Is(decoder.Decode(&yaml.Node{}), io.EOF) {
		return nil, errors.New("something follows the list")
	}
	return document.Content[0], nil
}

func (d releaseDecoder) annotationEntry(pointer string, item *yaml.Node) {
	if item.Alias != nil {
		item = item.Alias
	}
	if item.Kind == yaml.ScalarNode && item.Value != "" {
		d.stringEntry(graph.BadConstraint, pointer, item.Value)
		return
	}
	if item.Kind != yaml.MappingNode || len(item.Content) > 2*maxEntryKeys {
		d.defect(graph.BadConstraint, pointer, "is not a map of name, namespace and version", entryFix)
		return
	}
	var entry []keyValue
	for pair := range slices.Chunk(item.Content, 2) {
		key, value := limits.Cut(pair[0].Value, limits.Name), pair[1]
		if value.Alias != nil {
			value = value.Alias
		}
		// YAML takes the "!=" of an unquoted "!= 1.2.3" for a tag, which would leave the opposite range.
		if value.Kind != yaml.ScalarNode || value.Style&yaml.TaggedStyle != 0 && value.Tag != "!!str" {
			d.defect(graph.BadConstraint, field.Join(pointer, key), "is not a plain string", "put it in quotes")
			return
		}
		if value.Tag == "!!null" {
			entry = append(entry, keyValue{key, ""})
		} else {
			entry = append(entry, keyValue{key, value.Value})
		}
	}
	d.versioned(pointer, entry)
}

// versioned reads an entry of the annotation or of spec.dependsOnVersioned.
func (d releaseDecoder) versioned(pointer string, entry []keyValue) {
	if len(d.Dependencies) > maxDependencies {
		return
	}
	var ref reference
	var version string
	sound := true
	for i, pair := range entry[:min(len(entry), maxEntryKeys)] { // Only three keys are valid, so the first 32 already show an error.
		switch {
		case slices.ContainsFunc(entry[:i], func(earlier keyValue) bool { return earlier.key == pair.key }):
			d.defect(graph.BadConstraint, field.Join(pointer, pair.key), "is given twice", "start each entry with a dash")
			sound = false
		case pair.key == "name":
			ref.Name = pair.value
		case pair.key == "namespace":
			ref.Namespace = pair.value
		case pair.key == "version":
			version = pair.value
		default:
			fix := cmp.Or(string(suggest.Word(pair.key, []string{"name", "namespace", "version"})), "an entry takes name, namespace and version")
			d.defect(graph.BadConstraint, field.Join(pointer, pair.key), "is not a known key", fix)
			sound = false
		}
	}
	// With a key in doubt, so is the release that is meant.
	if sound && d.validNames(pointer, ref) {
		dependency := graph.Dependency(graph.KindRelease, ref.id(d.Namespace), pointer)
		dependency.Range = d.versionRange(pointer, version, dependency.ID)
		d.Dependencies = append(d.Dependencies, dependency)
	}
}

// validNames also guards the gate, whose text the names become part of.
func (d releaseDecoder) validNames(pointer string, ref reference) bool {
	cutNames(&ref.Name, &ref.Namespace)
	namespace, name, slashed := strings.Cut(ref.Name, "/")
	switch {
	case ref.Name == "":
		d.defect(graph.BadConstraint, pointer, "has no name", "give it the name of a HelmRelease")
	case graph.Unresolved(ref.Name) || graph.Unresolved(ref.Namespace):
		d.defect(graph.UnresolvedConstraint, pointer+"/name", "holds an unresolved variable", "substitute the variable")
	case slashed:
		d.defect(graph.BadConstraint, pointer+"/name", fmt.Sprintf("is %.300q, but a name cannot hold a namespace", ref.Name),
			fmt.Sprintf("write them apart, as name: %.253s and namespace: %.63s", name, namespace))
	case len(validation.IsDNS1123Subdomain(ref.Name)) > 0:
		d.defect(graph.BadConstraint, pointer+"/name", fmt.Sprintf("is %.300q, which no object can be named", ref.Name),
			"give it the name of a HelmRelease")
	case ref.Namespace != "" && len(validation.IsDNS1123Label(ref.Namespace)) > 0:
		d.defect(graph.BadConstraint, pointer+"/namespace", fmt.Sprintf("is %.300q, which no namespace can be named", ref.Namespace),
			"give it the namespace of the HelmRelease, or leave it out")
	default:
		return true
	}
	return false
}

// versionRange returns nil for a range that it has recorded as a defect.
func (d releaseDecoder) versionRange(pointer, text string, id graph.ID) *graph.Range {
	pointer += "/version"
	switch parsed := ranges.Get(text); {
	case parsed.err == nil:
		return parsed.Range
	case strings.TrimSpace(text) == "":
		d.defect(graph.BadConstraint, pointer, "is missing or empty", rangeFix, id)
	case graph.Unresolved(text):
		d.defect(graph.UnresolvedConstraint, pointer, fmt.Sprintf("is %.100q, which holds an unresolved variable", text),
			"substitute the variable", id)
	default:
		d.defect(graph.BadConstraint, pointer, fmt.Sprintf("is %.100q, which is not a version range: %v", text, parsed.err), rangeFix, id)
	}
	return nil
}

type parsedRange struct {
	*graph.Range
	err error
}

// A fleet repeats its ranges, and every write brings each of them twice.
var ranges = memo.New(func(text string) parsedRange {
	r, err := graph.ParseRange(text)
	return parsedRange{r, err}
})
