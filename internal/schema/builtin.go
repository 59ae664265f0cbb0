package schema

import (
	"embed"
	"maps"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/memo"
)

// firstUnknownFlux is the first version whose fields the built-in schemas may lack.
const firstUnknownFlux = "2.11"

// These are Flux 2.9's, with the versions that it no longer serves. See hack/flux-crds.sh.
//
//go:embed crds/*.yaml
var generated embed.FS

var (
	builtinDefinitions memo.Table[string, definition]
	builtinValidators  memo.Table[schemaKey, *validator]
)

// builtinDefinition has no versions if the kind is not built in.
func builtinDefinition(group, kind string) definition {
	name := "crds/" + group + "_" + flux.APIOf(graph.Kind(kind)).Resource + ".yaml"
	return builtinDefinitions.Get(&schemaRoom, name, len(name), func() (d definition) {
		if text, err := generated.ReadFile(name); err == nil {
			crd, _ := yaml.YAMLToJSON(text) // A test loads every one.
			_, d = parseDefinition(crd)
		}
		return d
	})
}

// form tells which of Flux 2.10's additions an object may use. They are in a release's spec.chart, and in ArtifactGenerators.
type form int

const (
	olderFlux form = iota
	// eitherFlux is for an object that does not show which Flux it is written for.
	eitherFlux
	helmChart
	ociRepository
)

func formOf(o *inventory.Object, installed inventory.Flux) form {
	if !o.Is(graph.KindRelease) && !o.Is(flux.KindArtifactGenerator) {
		return olderFlux
	}
	kind := field.At(o.JSON, "/spec/chart/kind")
	switch hasKinds := installed.Since("2.10"); {
	case hasKinds == inventory.No:
		return olderFlux
	case kind.Str == string(graph.KindOCIRepository), kind.Exists() && field.At(o.JSON, "/spec/chart/spec/url").Exists():
		return ociRepository
	case kind.Exists(), hasKinds == inventory.Yes:
		return helmChart
	}
	return eitherFlux
}

// schemaKey is all of an object that decides its schema.
type schemaKey struct {
	group, version, kind string
	form                 form
}

// builtinValidator returns nil if the type is not built in.
func builtinValidator(key schemaKey) *validator {
	return builtinValidators.Get(&schemaRoom, key, 0, func() *validator {
		schema := decodeSchema(builtinDefinition(key.group, key.kind).schema(key.version))
		if schema != nil && key.kind == string(graph.KindRelease) {
			spec := schema.Properties["spec"].Properties
			addVersionedFields(spec)
			if key.version == "v2" && key.form != olderFlux {
				addChartKind(spec["chart"].Properties, key.form)
			}
		}
		if schema != nil && key.kind == string(flux.KindArtifactGenerator) && key.form != olderFlux {
			addGeneratorFields(schema.Properties["spec"].Properties)
		}
		return newValidator(schema)
	})
}

// addVersionedFields does what config/components/versioned-fields does. Where the manifests have no CRD, it may have been applied.
func addVersionedFields(spec map[string]extv1.JSONSchemaProps) {
	text := extv1.JSONSchemaProps{Type: "string"}
	spec["dependsOn"].Items.Schema.Properties["version"] = text
	spec["dependsOnVersioned"] = extv1.JSONSchemaProps{Type: "array", Items: &extv1.JSONSchemaPropsOrArray{Schema: &extv1.JSONSchemaProps{
		Type: "object", Properties: map[string]extv1.JSONSchemaProps{"name": text, "namespace": text, "version": text},
	}}}
}

// addChartKind adds what Flux 2.10 has, whose API modules need a newer Go: the fields of an OCIRepository's spec in spec.chart.spec.
func addChartKind(chart map[string]extv1.JSONSchemaProps, form form) {
	chart["kind"] = extv1.JSONSchemaProps{Type: "string", Enum: []extv1.JSON{{Raw: []byte(`"HelmChart"`)}, {Raw: []byte(`"OCIRepository"`)}}}
	spec := chart["spec"]
	oci := decodeSchema(builtinDefinition(flux.SourceGroup, string(graph.KindOCIRepository)).schema("v1")).Properties["spec"].Properties
	switch form {
	case ociRepository:
		maps.Copy(spec.Properties, oci)
		spec.Required = []string{"url"}
		for _, name := range []string{"chart", "sourceRef", "valuesFiles", "ignoreMissingValuesFiles"} {
			delete(spec.Properties, name)
		}
	case helmChart:
		delete(oci, "url")
		maps.Copy(spec.Properties, oci)
	default:
		// The other fields do nothing for a HelmChart, and any older Flux refuses them.
		spec.Properties["verify"] = oci["verify"]
	}
	chart["spec"] = spec
}

// addGeneratorFields adds the fields that Flux 2.10 has, with no more than their types.
func addGeneratorFields(spec map[string]extv1.JSONSchemaProps) {
	text, artifact := extv1.JSONSchemaProps{Type: "string"}, spec["artifacts"].Items.Schema.Properties
	spec["serviceAccountName"], artifact["name"], artifact["namespace"], artifact["inputsFrom"] = text, text, text, text
	spec["managedNamespaces"] = extv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
	artifact["copy"].Items.Schema.Properties["optional"] = extv1.JSONSchemaProps{Type: "boolean"}
}
