package build

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmlatch/helmlatch/internal/repo/manifest"
)

// convert takes from kustomize's resource what a Resource keeps.
func convert(b *resource.Resource) (r Resource, err error) {
	r = Resource{APIVersion: b.GetApiVersion(), Kind: b.GetKind(), Namespace: b.GetNamespace(), Name: b.GetName()}
	if r.APIVersion == "" {
		return r, fmt.Errorf("%s %s has no apiVersion", r.Kind, r.Name)
	}
	// Flux writes out every resource, so one that has no JSON fails the build.
	var object map[string]any
	if err = b.YNode().Decode(&object); err != nil {
		return r, fmt.Errorf("%s %s: %w", r.Kind, r.Name, err)
	}
	if spec, _ := object["spec"].(map[string]any); spec["sourceRef"] != nil && manifest.MisgroupedKustomization(r.APIVersion, r.Kind) {
		return r, fmt.Errorf("%s %s is Flux's, but has the apiVersion %s", r.Kind, r.Name, r.APIVersion)
	}
	if r.Templated = mentionsVariable(b.YNode()); r.Templated || r.keepsWhole() {
		var whole []byte
		whole, err = json.Marshal(object)
		r.Whole = func() []byte { return whole }
	}
	if err == nil && manifest.Wanted(r.APIVersion, r.Kind) {
		if r.Kind == "HelmRelease" {
			dropValues(object)
		}
		r.JSON, err = json.Marshal(object)
	}
	if err != nil {
		return r, fmt.Errorf("%s %s: %w", r.Kind, r.Name, err)
	}
	return r, nil
}

// dropValues leaves of spec.values what a manifest.Document would.
func dropValues(release map[string]any) {
	spec, _ := release["spec"].(map[string]any)
	values, _ := spec["values"].(map[string]any)
	maps.DeleteFunc(values, func(key string, _ any) bool { return key != "dependsOn" })
}

func mentionsVariable(n *yaml.Node) bool {
	return strings.Contains(n.Value, "${") || strings.Contains(n.Value, "$$") || slices.ContainsFunc(n.Content, mentionsVariable)
}
