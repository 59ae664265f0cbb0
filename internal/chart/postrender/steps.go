package postrender

import (
	"sync"

	"github.com/fluxcd/pkg/apis/kustomize"
	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/openapi"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// Steps is a manifest to which entries are applied one at a time. Its errors may quote the manifest.
type Steps struct {
	objects resmap.ResMap
	factory *resmap.Factory
}

// Object is an object of Steps. It stays the same whatever an entry does to its name.
type Object struct{ resource *resource.Resource }

// Building a repository turns the schema off, and a command may have done that first.
var restoreSchema = sync.OnceFunc(openapi.ResetOpenAPI)

// Stepwise lends a YAML manifest to do. The process must have finished building repositories.
func Stepwise(manifest []byte, do func(*Steps) error) error {
	kustomizeLock.Lock()
	defer kustomizeLock.Unlock()
	restoreSchema()
	return recovered(func() (err error) {
		s := &Steps{factory: resmap.NewFactory(provider.NewDefaultDepProvider().GetResourceFactory())}
		if s.objects, err = s.factory.NewResMapFromBytes(manifest); err != nil {
			return err
		}
		return do(s)
	})
}

// Select returns the objects that a target matches.
func (s *Steps) Select(target kustomize.Selector) ([]Object, error) {
	selected, err := s.objects.Select(*selector(&target))
	objects := make([]Object, len(selected))
	for i, r := range selected {
		objects[i] = Object{r}
	}
	return objects, err
}

// Find returns the object that a partial one with no target would patch.
func (s *Steps) Find(id resid.ResId) (o Object, found bool) {
	r, err := s.objects.GetById(id)
	return Object{r}, err == nil
}

// Patch applies a patch.
func (s *Steps) Patch(p kustomize.Patch) (e Effect, err error) {
	err = recovered(func() error {
		return e.patch(s.objects, types.Patch{Patch: p.Patch, Target: selector(p.Target)}, s.factory)
	})
	return e, err
}

// Image applies an image entry.
func (s *Steps) Image(i kustomize.Image) (e Effect, err error) {
	err = recovered(func() error {
		return e.setImage(s.objects, imageOf(i))
	})
	return e, err
}

// Copy returns a manifest on which to try an entry.
func (s *Steps) Copy() *Steps { return &Steps{s.objects.DeepCopy(), s.factory} }

// ID returns the object's present name and type.
func (o Object) ID() resid.ResId { return o.resource.CurId() }

// JSON returns the whole object, or nil once an entry has deleted it.
func (o Object) JSON() []byte { return snapshot(o.resource) }

// SetJSON replaces the object.
func (o Object) SetJSON(text []byte) error { return o.resource.UnmarshalJSON(text) }
