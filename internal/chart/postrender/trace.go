package postrender

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"sigs.k8s.io/kustomize/api/builtins" //nolint:staticcheck // helm-controller uses it, and nothing replaces it.
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
)

// ProbeName is a name that no image has. An entry that gives it shows which images it matches.
const ProbeName = "helmlatch.invalid/probe"

// imageFields is kustomize's default, which it does not export.
var imageFields = []types.FieldSpec{
	{Path: "spec/containers[]/image", CreateIfNotPresent: true},
	{Path: "spec/initContainers[]/image", CreateIfNotPresent: true},
	{Path: "spec/volumes[]/image/reference", CreateIfNotPresent: true},
	{Path: "spec/template/spec/containers[]/image", CreateIfNotPresent: true},
	{Path: "spec/template/spec/initContainers[]/image", CreateIfNotPresent: true},
	{Path: "spec/template/spec/volumes[]/image/reference", CreateIfNotPresent: true},
}

// trace runs the transformers of one build one at a time, and fills in their effects.
func trace(manifest []byte, k *types.Kustomization, effects []Effect) error {
	factory := resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory())
	var objects resmap.ResMap
	if err := recovered(func() (err error) {
		objects, err = factory.NewResMapFromBytes(manifest)
		return err
	}); err != nil {
		return err
	}
	for i := range effects {
		e := &effects[i]
		err := recovered(func() error {
			if e.List == Patches {
				return e.patch(objects, k.Patches[e.Index], factory)
			}
			return e.setImage(objects, k.Images[e.Index])
		})
		if err != nil {
			e.Outcome = Failed
			return fmt.Errorf("spec.postRenderers[%d].kustomize.%s[%d]: %w", e.Renderer, e.List, e.Index, err)
		}
	}
	return nil
}

func (e *Effect) patch(objects resmap.ResMap, patch types.Patch, factory *resmap.Factory) error {
	config, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	transformer := builtins.NewPatchTransformerPlugin()
	if err := transformer.Config(resmap.NewPluginHelpers(nil, nil, factory, nil), config); err != nil {
		return err
	}
	var selected []*resource.Resource
	if patch.Target != nil {
		if selected, err = objects.Select(*patch.Target); err != nil {
			return err
		}
	} else {
		// The transformer refuses a patch that names no object, in its own words.
		parts, _ := factory.RF().SliceFromBytes([]byte(patch.Patch))
		for _, part := range parts {
			if object, err := objects.GetById(part.OrgId()); err == nil && !slices.Contains(selected, object) {
				selected = append(selected, object)
			}
		}
	}
	if e.Changes, err = changes(objects, selected, transformer); err != nil {
		return err
	}
	e.conclude(len(selected) > 0)
	return nil
}

func (e *Effect) setImage(objects resmap.ResMap, image types.Image) (err error) {
	// kustomize leaves CRDs alone, and they are most of many charts.
	selected := slices.DeleteFunc(objects.Resources(), func(r *resource.Resource) bool { return r.GetKind() == "CustomResourceDefinition" })
	e.Changes, err = changes(objects, selected, &builtins.ImageTagTransformerPlugin{ImageTag: image, FieldSpecs: imageFields})
	if err != nil {
		return err
	}
	matched := e.Changes
	if len(matched) == 0 {
		copies := objects.DeepCopy()
		probe := types.Image{Name: image.Name, NewName: ProbeName}
		matched, err = changes(copies, copies.Resources(), &builtins.ImageTagTransformerPlugin{ImageTag: probe, FieldSpecs: imageFields})
	}
	e.conclude(len(matched) > 0)
	return err
}

func (e *Effect) conclude(matched bool) {
	switch {
	case len(e.Changes) > 0:
		e.Outcome = Changed
	case matched:
		e.Outcome = Unchanged
	default:
		e.Outcome = Unmatched
	}
}

// changes runs a transformer, and returns how it changed the selected objects.
func changes(objects resmap.ResMap, selected []*resource.Resource, transformer resmap.Transformer) (changed []Change, err error) {
	all := make([]Change, len(selected))
	for i, object := range selected {
		all[i] = Change{ID: object.CurId(), Before: snapshot(object)}
	}
	if err := transformer.Transform(objects); err != nil {
		return nil, err
	}
	objects.DropEmpties()
	for i, object := range selected {
		if all[i].After = snapshot(object); all[i].After == nil || !same(all[i].Before, all[i].After) {
			changed = append(changed, all[i])
		}
	}
	return changed, nil
}

// snapshot returns an object without kustomize's bookkeeping.
func snapshot(object *resource.Resource) []byte {
	if object.IsNilOrEmpty() {
		return nil
	}
	object = object.DeepCopy()
	object.RemoveBuildAnnotations()
	if len(object.GetAnnotations()) == 0 {
		_ = object.SetAnnotations(nil) // It removes the empty field, as any patch does.
	}
	text, err := object.MarshalJSON()
	if err != nil {
		// A repeated key, say, which a patch may be there to remove.
		text, _ = json.Marshal(object.MustString())
	}
	return text
}

// same compares two objects. A merge drops the fields that are null, which changes nothing for Kubernetes.
func same(before, after []byte) bool {
	if slices.Equal(before, after) {
		return true
	}
	var a, b any
	return json.Unmarshal(before, &a) == nil && json.Unmarshal(after, &b) == nil && reflect.DeepEqual(dropNulls(a), dropNulls(b))
}

func dropNulls(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key, member := range v {
			if dropNulls(member) == nil {
				delete(v, key)
			}
		}
	case []any:
		for _, item := range v {
			dropNulls(item)
		}
	}
	return value
}
