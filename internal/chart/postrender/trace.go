package postrender

import (
	"encoding/json"
	"slices"

	"github.com/fluxcd/pkg/apis/kustomize"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/builtins" //nolint:staticcheck // helm-controller uses it, and nothing replaces it.
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// Outcome is what an entry did. If it was applied more than once, the greatest outcome counts.
type Outcome int

const (
	// Unmatched means that the entry selects no object, or no image.
	Unmatched Outcome = iota
	// Unchanged means that what it selects is already as the entry would make it.
	Unchanged
	// Changed means that it changes or deletes an object. A later entry may undo that.
	Changed
	// Failed means that kustomize refuses the entry on these objects.
	Failed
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

// trace applies one entry, and tells what it did.
func (e Entry) trace(objects resmap.ResMap) (_ Outcome, err error) {
	defer recoverTo(&err)
	var matched, changed []*resource.Resource
	if e.Image == nil {
		matched, changed, err = patch(objects, e.Patch)
	} else if changed, err = SetImage(objects, *e.Image); err == nil && changed == nil {
		matched, err = SetImage(objects.DeepCopy(), kustomize.Image{Name: e.Image.Name, NewName: ProbeName})
	}
	switch {
	case len(changed) > 0:
		return Changed, err
	case len(matched) > 0:
		return Unchanged, err
	}
	return Unmatched, err
}

// Select returns the objects that a target matches.
func Select(objects resmap.ResMap, t kustomize.Selector) ([]*resource.Resource, error) {
	id := resid.ResId{Gvk: resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind}, Name: t.Name, Namespace: t.Namespace}
	return objects.Select(types.Selector{ResId: id, LabelSelector: t.LabelSelector, AnnotationSelector: t.AnnotationSelector})
}

func patch(objects resmap.ResMap, p kustomize.Patch) (matched, changed []*resource.Resource, err error) {
	config, _ := json.Marshal(p) // It has only strings.
	transformer := builtins.NewPatchTransformerPlugin()
	if err := transformer.Config(resmap.NewPluginHelpers(nil, nil, factory, nil), config); err != nil {
		return nil, nil, err
	}
	if p.Target == nil {
		// The transformer refuses a patch that names no object, in its own words.
		parts, _ := factory.RF().SliceFromBytes([]byte(p.Patch))
		for _, part := range parts {
			if object, err := objects.GetById(part.OrgId()); err == nil {
				matched = append(matched, object)
			}
		}
	} else if matched, err = Select(objects, *p.Target); err != nil {
		return nil, nil, err
	}
	changed, err = transform(objects, matched, transformer)
	return matched, changed, err
}

// SetImage applies an image entry, and returns the objects that it has changed.
func SetImage(objects resmap.ResMap, image kustomize.Image) (_ []*resource.Resource, err error) {
	defer recoverTo(&err)
	// kustomize leaves CRDs alone, and they are most of many charts.
	selected := slices.DeleteFunc(objects.Resources(), func(r *resource.Resource) bool { return r.GetKind() == "CustomResourceDefinition" })
	tag := types.Image{Name: image.Name, NewName: image.NewName, NewTag: image.NewTag, Digest: image.Digest}
	return transform(objects, selected, &builtins.ImageTagTransformerPlugin{ImageTag: tag, FieldSpecs: imageFields})
}

// Merge merges a partial object into the selected ones, whatever its own name.
func Merge(objects resmap.ResMap, selected []*resource.Resource, part *resource.Resource) (err error) {
	defer recoverTo(&err)
	return objects.ApplySmPatch(resource.MakeIdSet(selected), part)
}

// transform runs a transformer, and returns those of the selected objects that it has changed or deleted.
func transform(objects resmap.ResMap, selected []*resource.Resource, transformer resmap.Transformer) (changed []*resource.Resource, _ error) {
	before := make([][]byte, len(selected))
	for i, object := range selected {
		before[i] = JSON(object)
	}
	if err := transformer.Transform(objects); err != nil {
		return nil, err
	}
	objects.DropEmpties()
	for i, object := range selected {
		if after := JSON(object); after == nil || !same(before[i], after) {
			changed = append(changed, object)
		}
	}
	return changed, nil
}

// JSON returns an object without kustomize's bookkeeping, or nil once an entry has deleted it.
func JSON(object *resource.Resource) []byte {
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
	// A merge into an empty object drops them from both.
	a, _ := jsonpatch.MergePatch([]byte("{}"), before)
	b, _ := jsonpatch.MergePatch([]byte("{}"), after)
	return a != nil && slices.Equal(a, b)
}
