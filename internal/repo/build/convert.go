package build

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

func convertAll(built []*resource.Resource) (_ []inventory.Object, err error) {
	defer catchPanic(&err)
	list := make([]inventory.Object, len(built))
	for i, b := range built {
		if list[i], err = convert(b); err != nil {
			return nil, fmt.Errorf("%s %s: %w", b.GetKind(), b.GetName(), err)
		}
	}
	return list, nil
}

// convert takes from kustomize's resource what a Resource keeps.
func convert(b *resource.Resource) (r inventory.Object, err error) {
	r = inventory.Object{APIVersion: b.GetApiVersion(), Kind: b.GetKind(), Namespace: b.GetNamespace(), Name: b.GetName()}
	if r.APIVersion == "" {
		return r, errors.New("it has no apiVersion")
	}
	// Flux writes out every resource, so one that has no JSON fails the build.
	var object map[string]any
	if err = b.YNode().Decode(&object); err != nil {
		return r, err
	}
	if spec, _ := object["spec"].(map[string]any); spec["sourceRef"] != nil && yamlfile.MisgroupedKustomization(r.APIVersion, r.Kind) {
		return r, errors.New("it is Flux's, but has the apiVersion " + r.APIVersion)
	}
	whole, err := json.Marshal(object)
	r.Templated, r.ReadWhole = mentionsVariable(b.YNode()), func() []byte { return whole }
	if err != nil || !yamlfile.Wanted(r.APIVersion, r.Kind) {
		return r, err
	}
	if r.JSON = whole; r.Kind == "HelmRelease" {
		dropValues(object)
		r.JSON, err = json.Marshal(object)
	}
	if noBreakKey.Match(r.JSON) {
		return r, errors.New("a key is indented with a no-break space")
	}
	return r, err
}

var noBreakKey = regexp.MustCompile(`"\x{a0}[^"]*":`)

// dropValues leaves of spec.values what a yamlfile.Document would.
func dropValues(release map[string]any) {
	spec, _ := release["spec"].(map[string]any)
	values, _ := spec["values"].(map[string]any)
	maps.DeleteFunc(values, func(key string, _ any) bool { return !slices.Contains(yamlfile.KeptValues(), key) })
}

func mentionsVariable(n *yaml.Node) bool {
	return strings.Contains(n.Value, "${") || strings.Contains(n.Value, "$$") || slices.ContainsFunc(n.Content, mentionsVariable)
}
