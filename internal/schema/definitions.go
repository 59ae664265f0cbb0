package schema

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

// definition is a CustomResourceDefinition.
type definition struct {
	// versions has each entry of spec.versions, by name.
	versions map[string]gjson.Result
	// storage is the version that objects are stored in. It is empty if a webhook converts them, and may keep any field.
	storage string
	// given is set for one of inventory.Cluster.CRDs.
	given bool
	// secrets has the values of Secrets that may have gone into it.
	secrets []string
	// final is set if Flux applies any ${...} in it as it stands.
	final bool
}

func parseDefinition(crd []byte) (kind string, d definition) {
	spec := field.At(crd, "/spec")
	d.versions = map[string]gjson.Result{}
	for _, version := range spec.Get("versions").Array() {
		name := version.Get("name").Str
		if d.versions[name] = version; version.Get("storage").Bool() && spec.Get("conversion.strategy").Str != "Webhook" {
			d.storage = name
		}
	}
	return spec.Get("names.kind").Str, d
}

// schema returns the JSON of a version's schema, or "" if that names no field.
func (d definition) schema(version string) string {
	if schema := d.versions[version].Get("schema.openAPIV3Schema"); schema.Get("properties").Exists() {
		return schema.Raw
	}
	return ""
}

// definitions finds the schema of each object of one cluster.
type definitions struct {
	cluster *inventory.Cluster
	// unread has the CRDs of each of Flux's API groups, and kinds has those that an object has needed.
	unread map[string][]*inventory.Object
	kinds  map[string]map[string]definition
	checks map[schemaKey]*check
}

func definitionsOf(c *inventory.Cluster) *definitions {
	d := &definitions{c, map[string][]*inventory.Object{}, map[string]map[string]definition{}, map[schemaKey]*check{}}
	for _, o := range slices.Concat(c.All(), c.CRDs) {
		if _, group, _ := strings.Cut(o.Name, "."); o.Kind == "CustomResourceDefinition" && !o.Unmanaged && isFlux(group) {
			d.unread[group] = append(d.unread[group], o)
		}
	}
	return d
}

func isFlux(group string) bool {
	return strings.HasSuffix(group, ".toolkit.fluxcd.io") || strings.HasSuffix(group, ".extensions.fluxcd.io") || group == flux.OperatorGroup
}

// in returns the first CRD of each kind of a group.
func (d *definitions) in(group string) map[string]definition {
	if d.kinds[group] == nil {
		d.kinds[group] = map[string]definition{}
		for _, o := range slices.Backward(d.unread[group]) {
			kind, found := parseDefinition(o.Whole())
			found.given, found.secrets, found.final = slices.Contains(d.cluster.CRDs, o), o.Secrets, o.Final
			d.kinds[group][kind] = found
		}
	}
	return d.kinds[group]
}

// checkFor returns what to hold an object against, or what is wrong with its type, or neither.
func (d *definitions) checkFor(o *inventory.Object) (*check, []Fault) {
	group, version, _ := strings.Cut(o.APIVersion, "/")
	own, defined := d.in(group)[o.Kind]
	if fault, found := d.mistyped(o, own, defined); found {
		return nil, []Fault{fault}
	}
	// unserved-api reports a version that a CRD among the manifests does not serve.
	if o.JSON == nil || o.Name == "" || defined && !own.versions[version].Get("served").Bool() {
		return nil, nil
	}
	key := schemaKey{group, version, o.Kind, formOf(o, d.cluster.Flux)}
	if _, known := d.checks[key]; !known {
		d.checks[key] = d.newCheck(key, own)
	}
	return d.checks[key], nil
}

func (d *definitions) newCheck(key schemaKey, own definition) *check {
	c := &check{served: compile(own.schema(key.version))}
	c.templated = c.served != nil && !own.final
	if c.served != nil && len(own.secrets) > 0 {
		c.secrets = secret.Of(own.secrets...)
	}
	if c.served == nil {
		if c.served, c.outdated = builtinValidator(key), d.newerFlux(); c.served == nil {
			return nil
		}
	}
	if own.storage != "" && own.storage != key.version {
		key.version = own.storage
		if c.stored, c.storedAs = compile(own.schema(own.storage)), own.storage; c.stored == nil {
			c.stored = builtinValidator(key)
		}
	}
	return c
}

func (d *definitions) newerFlux() bool {
	return d.cluster.Flux.Since(firstUnknownFlux) == inventory.Yes
}

// mistyped finds an apiVersion or a kind that was meant to be Flux's, and that no Flux has had.
func (d *definitions) mistyped(o *inventory.Object, own definition, defined bool) (_ Fault, found bool) {
	group, version, _ := strings.Cut(o.APIVersion, "/")
	api := flux.APIOf(graph.Kind(o.Kind))
	useNewest := Fault{Field: "/apiVersion"}
	if isFlux(api.Group) {
		useNewest.Fix = "write apiVersion: " + flux.APIVersion(graph.Kind(o.Kind))
	}
	switch _, listed := own.versions[version]; {
	case defined && own.given && !own.versions[version].Get("served").Bool():
		return Fault{Field: "/apiVersion", Cause: "is not served by the CRD under crds in .helmlatch.yaml", Fix: "write the version " + cmp.Or(own.storage, "that it serves")}, true
	case listed:
	case isFlux(api.Group) && api.Group == group:
		useNewest.Cause, useNewest.Advisory = "is not a version that Flux has had of "+o.Kind, !defined && d.newerFlux()
		return useNewest, !slices.Contains(api.Versions, version) && !builtinDefinition(group, o.Kind).versions[version].Exists()
	case defined:
	// Other projects have kinds such as Bucket too.
	case isFlux(api.Group) && (o.JSON != nil || suggest.Nearest(group, []string{api.Group}) != "" || strings.Contains(group, "fluxcd")):
		useNewest.Cause = "is not in the API group of " + o.Kind
		return useNewest, true
	case isFlux(group):
		kinds := slices.Concat(flux.KindsIn(group), slices.Sorted(maps.Keys(d.in(group))))
		// A group may have kinds that helmlatch does not know, unless its CRDs are built in.
		complete := len(kinds) > 0 && builtinDefinition(group, kinds[0]).versions != nil
		meant := suggest.Nearest(o.Kind, kinds)
		if complete && len(slices.Compact(kinds)) == 1 {
			meant = kinds[0]
		}
		return Fault{
			Field: "/kind", Cause: fmt.Sprintf("is not one that %s has", group), Advisory: meant == "" && d.newerFlux(),
			Fix: cmp.Or(string(suggest.Ask(meant)), "correct it, or the apiVersion"),
		}, meant != "" || complete
	}
	return Fault{}, false
}

// Mistyped reports whether an object has a type that no Flux has had, which is then among its Faults.
func Mistyped(o *inventory.Object) bool {
	_, found := definitionsOf(&inventory.Cluster{}).mistyped(o, definition{}, false)
	return found
}
