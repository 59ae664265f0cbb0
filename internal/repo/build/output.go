package build

import (
	"crypto/sha256"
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
	"github.com/helmlatch/helmlatch/internal/lib/cachedir"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// output is what one run of kustomize gave.
type output struct {
	resources []built
	// err is kustomize's, and invalid is for a resource that Flux would refuse.
	err, invalid error
}

// built is an inventory.Object as plain data.
type built struct {
	APIVersion, Kind, Namespace, Name string
	JSON, Whole                       []byte
	Templated                         bool
	// YAML is what Cache.YAML gives for Whole. It is set for what is Templated and goes to disk.
	YAML []byte
}

func (r built) object() inventory.Object {
	return inventory.Object{
		APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, JSON: r.JSON, Templated: r.Templated,
		ReadWhole: func() []byte { return r.Whole },
	}
}

// output runs kustomize, unless an earlier run, of this process or of another, could read exactly what this one can.
func (p *plan) output(top *layer) output {
	key := p.digest(top)
	return p.cache.runs.Get(&p.cache.room, key, 2*top.size.bytes, func() (made output) {
		if p.cache.disk.Load(cachedir.Builds, key, &made.resources) {
			for _, r := range made.resources {
				p.cache.rememberYAML(r.Whole, r.YAML)
			}
			return made
		}
		resources, err := p.run(top)
		made.resources, made.invalid = convertAll(resources)
		if made.err = err; err == nil && made.invalid == nil && p.mayKeep() && !slices.ContainsFunc(made.resources, built.hasPlainSecret) {
			for i, r := range made.resources {
				if r.Templated {
					made.resources[i].YAML, _ = p.cache.YAML(r.Whole) // Substitution reports the error.
				}
			}
			p.cache.disk.Save(cachedir.Builds, key, made.resources)
		}
		return made
	})
}

// fails reports whether kustomize does. The disk keeps only that fact, and not the error.
func (p *plan) fails(top *layer) (failed bool) {
	key := sha256.Sum256(fmt.Appendf(nil, "%x fails", p.digest(top)))
	if p.cache.disk.Load(cachedir.Builds, key, &failed) {
		return failed
	}
	if failed = p.output(top).err != nil; failed && p.mayKeep() && !p.readsPlainSecret() {
		p.cache.disk.Save(cachedir.Builds, key, failed)
	}
	return failed
}

// mayKeep is false of a build that copies from a Secret, which its output need not have.
func (p *plan) mayKeep() bool { return p.cache.disk != nil && !p.private && len(p.copiedFields) == 0 }

func convertAll(resources []*resource.Resource) (_ []built, err error) {
	defer catchPanic(&err)
	list := make([]built, len(resources))
	for i, b := range resources {
		if list[i], err = convert(b); err != nil {
			return nil, fmt.Errorf("%s %s: %w", b.GetKind(), b.GetName(), err)
		}
	}
	return list, nil
}

func convert(b *resource.Resource) (r built, err error) {
	r = built{APIVersion: b.GetApiVersion(), Kind: b.GetKind(), Namespace: b.GetNamespace(), Name: b.GetName(), Templated: mentionsVariable(b.YNode())}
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
	if r.Whole, err = json.Marshal(object); err != nil || !yamlfile.Wanted(r.APIVersion, r.Kind) {
		return r, err
	}
	if r.JSON = r.Whole; r.Kind == "HelmRelease" {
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
