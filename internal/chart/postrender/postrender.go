// Package postrender applies a HelmRelease's post-renderers as helm-controller
// does, and tells what each patch and image entry did.
//
// kustomize merges lists by an OpenAPI schema that the whole process shares, so
// this package must not run in a process that builds a repository.
package postrender

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// Outcome is what an entry did. A greater one says more about the entry.
type Outcome int

const (
	// NotTried means that an earlier entry failed.
	NotTried Outcome = iota
	// Unmatched means that the entry selects no object, or no image.
	Unmatched
	// Unchanged means that what it selects is already as the entry would make it.
	Unchanged
	// Changed means that it changes or deletes an object. A later entry may undo that.
	Changed
	// Failed means that kustomize refuses the entry on these objects.
	Failed
)

func (o Outcome) String() string {
	return [...]string{"not tried", "unmatched", "unchanged", "changed", "failed"}[o]
}

// List is a list of entries in a post-renderer, by the name of its field.
type List string

// The lists, in the order in which kustomize applies them.
const (
	Patches List = "patches"
	Images  List = "images"
)

// Effect is what the entry spec.postRenderers[Renderer].kustomize.List[Index] did.
type Effect struct {
	Renderer int
	List     List
	Index    int
	Outcome  Outcome
	// Changes holds whole objects, Secrets included.
	Changes []Change
}

// Change is an object as JSON, before and after one entry. After is nil if the entry deletes it.
type Change struct {
	ID            resid.ResId
	Before, After []byte
}

// The schema is loaded on demand, with no lock of its own.
var kustomizeLock sync.Mutex

// Apply returns a YAML manifest after the post-renderers, and an Effect for each entry, in the order applied.
// It returns the effects with an error too. The error may quote the manifest.
func Apply(manifest []byte, renderers []helmv2.PostRenderer) ([]byte, []Effect, error) {
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	effects := Entries(renderers)
	rest := effects
	for _, renderer := range renderers {
		if renderer.Kustomize == nil {
			continue
		}
		k := kustomization(renderer.Kustomize)
		own := rest[:len(k.Patches)+len(k.Images)]
		rest = rest[len(own):]
		if err := trace(manifest, k, own); err != nil {
			return nil, effects, err
		}
		// A build does more than its entries: it renames references, and drops local configuration.
		err := recovered(func() (err error) {
			manifest, err = build(manifest, k)
			return err
		})
		if err != nil {
			return nil, effects, err
		}
	}
	return manifest, effects, nil
}

// Entries returns an Effect that is NotTried for each entry, in the order of Apply.
func Entries(renderers []helmv2.PostRenderer) (effects []Effect) {
	for r, renderer := range renderers {
		if renderer.Kustomize == nil {
			continue
		}
		for i := range renderer.Kustomize.Patches {
			effects = append(effects, Effect{Renderer: r, List: Patches, Index: i})
		}
		for i := range renderer.Kustomize.Images {
			effects = append(effects, Effect{Renderer: r, List: Images, Index: i})
		}
	}
	return effects
}

// AnyFailed reports whether an error of Apply is the fault of one entry.
func AnyFailed(effects []Effect) bool {
	return slices.ContainsFunc(effects, func(e Effect) bool { return e.Outcome == Failed })
}

const input = "helm-output.yaml"

func kustomization(spec *helmv2.Kustomize) *types.Kustomization {
	k := &types.Kustomization{Resources: []string{input}}
	k.APIVersion, k.Kind = types.KustomizationVersion, types.KustomizationKind
	for _, p := range spec.Patches {
		k.Patches = append(k.Patches, types.Patch{Patch: p.Patch, Target: selector(p.Target)})
	}
	for _, i := range spec.Images {
		k.Images = append(k.Images, imageOf(i))
	}
	return k
}

func imageOf(i kustomize.Image) types.Image {
	return types.Image{Name: i.Name, NewName: i.NewName, NewTag: i.NewTag, Digest: i.Digest}
}

func selector(s *kustomize.Selector) *types.Selector {
	if s == nil {
		return nil
	}
	return &types.Selector{
		ResId:              resid.ResId{Gvk: resid.Gvk{Group: s.Group, Version: s.Version, Kind: s.Kind}, Name: s.Name, Namespace: s.Namespace},
		LabelSelector:      s.LabelSelector,
		AnnotationSelector: s.AnnotationSelector,
	}
}

func build(manifest []byte, k *types.Kustomization) ([]byte, error) {
	text, err := json.Marshal(k)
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
	var out []byte
	for _, object := range objects.Resources() {
		text, err := object.AsYAML()
		if err != nil {
			return nil, fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
		out = append(append(out, "---\n"...), text...)
	}
	return out, nil
}

// recovered turns a panic into an error. kustomize panics on an image name that is no regular expression, for one.
func recovered(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize crashes on it: %v", cause)
		}
	}()
	return do()
}
