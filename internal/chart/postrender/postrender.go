// Package postrender applies a HelmRelease's post-renderers as helm-controller
// does, and tells what each patch and image entry did.
//
// kustomize merges lists by an OpenAPI schema that the whole process shares, and loads it without a lock.
// So this package is not safe for concurrent use, and must not run while the process builds a repository.
package postrender

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
)

// Entry is a patch or an image entry of a post-renderer.
type Entry struct {
	// Field points at it in the release.
	Field string
	// Patch is empty if Image is set.
	Patch kustomize.Patch
	Image *kustomize.Image
}

// Entries returns those of all post-renderers, in the order in which kustomize applies them.
func Entries(renderers []helmv2.PostRenderer) (entries []Entry) {
	for i, renderer := range renderers {
		k := cmp.Or(renderer.Kustomize, &helmv2.Kustomize{})
		for j, patch := range k.Patches {
			entries = append(entries, Entry{Field: fmt.Sprintf("/spec/postRenderers/%d/kustomize/patches/%d", i, j), Patch: patch})
		}
		for j, image := range k.Images {
			entries = append(entries, Entry{Field: fmt.Sprintf("/spec/postRenderers/%d/kustomize/images/%d", i, j), Image: &image})
		}
	}
	return entries
}

// Apply returns a YAML manifest after the post-renderers, and the outcome of each of Entries. With an error, which
// may quote the manifest, the outcomes end early: with Failed, if one entry is at fault.
func Apply(manifest []byte, renderers []helmv2.PostRenderer) (_ []byte, outcomes []Outcome, _ error) {
	for i, renderer := range renderers {
		if renderer.Kustomize == nil {
			continue
		}
		objects, err := Parse(manifest)
		if err != nil {
			return nil, outcomes, err
		}
		for _, e := range Entries(renderers[i : i+1]) {
			outcome, err := e.trace(objects)
			if err != nil {
				return nil, append(outcomes, Failed), err
			}
			outcomes = append(outcomes, outcome)
		}
		// A build does more than its entries: it renames references, and drops local configuration.
		if manifest, err = build(manifest, renderer.Kustomize); err != nil {
			return nil, outcomes, err
		}
	}
	return manifest, outcomes, nil
}

var factory = resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory())

// Parse returns the objects of a YAML manifest. Its error may quote the manifest.
func Parse(manifest []byte) (_ resmap.ResMap, err error) {
	defer recoverTo(&err)
	return factory.NewResMapFromBytes(manifest)
}

func build(manifest []byte, k *helmv2.Kustomize) (out []byte, err error) {
	defer recoverTo(&err)
	const input = "helm-output.yaml"
	// Flux's patches and images have the same JSON as kustomize's.
	text, err := json.Marshal(map[string]any{"resources": []string{input}, "patches": k.Patches, "images": k.Images})
	if err != nil {
		return nil, err
	}
	files := filesys.MakeFsInMemory()
	if err := errors.Join(files.WriteFile(input, manifest), files.WriteFile("kustomization.yaml", text)); err != nil {
		return nil, err
	}
	options := &krusty.Options{LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
	objects, err := krusty.MakeKustomizer(options).Run(files, ".")
	if err != nil {
		return nil, err
	}
	// ResMap.AsYaml would put the whole of an invalid object in its error.
	for _, object := range objects.Resources() {
		text, err := object.AsYAML()
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
		out = append(append(out, "---\n"...), text...)
	}
	return out, nil
}

// recoverTo turns a panic into an error. kustomize panics on an image name that is no regular expression, for one.
func recoverTo(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("kustomize crashes on it: %v", cause)
	}
}
