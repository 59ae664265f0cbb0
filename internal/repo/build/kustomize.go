package build

import (
	"cmp"
	"fmt"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
)

// kustomize builds dir. generated lists its resources if it has no kustomization file.
func kustomize(dir *artifact.Node, generated []*artifact.Node, o Options) Result {
	p := &plan{
		cache: cmp.Or(o.Cache, &Cache{}), private: o.Private, layers: map[*artifact.Node]*layer{}, shown: map[string]*artifact.Node{},
		remotes: map[string]*remotes{}, repaired: map[*artifact.Node][]byte{},
	}
	top := p.top(dir, generated, o)
	switch {
	case o.Plain && top.Kind == types.ComponentKind:
		return Result{Skipped: 1}
	case p.failed():
		return p.Result
	}
	err := p.build(top, o.partial)
	if p.weighRemotes(); err == nil {
		return p.Result
	}
	p.checkPatches()
	patchesSound := !p.failed()
	switch lost := p.repairFiles(); {
	case !p.failed():
		p.reportError(top, err)
	// What a kustomization.yaml lists belongs together: the rest would seem to lack its dependencies.
	case patchesSound && (top.generated || !lost):
		_ = p.build(top, true) // A further error may only follow from what the repair left out.
	}
	return p.Result
}

// build sets p.Resources. A patch for an object that was left out is no error, and
// with leftOut, that may have been any object.
func (p *plan) build(top *layer, leftOut bool) error {
	if (leftOut || top.partial) && p.fails(top) {
		p.loosenPatches(leftOut)
	}
	built := p.output(top)
	if built.invalid != nil {
		return built.invalid
	}
	tracer, unreadEdits := newTracer(p.cache, p.layers, top), p.hasUnreadEdits()
	p.Resources = make([]inventory.Object, len(built.resources))
	for i, r := range built.resources {
		p.Resources[i] = r.object()
		p.Resources[i].Private = len(p.copiedFields) > 0
		if unreadEdits && r.JSON != nil {
			traced := tracer.find(r.Kind, r.Namespace, r.Name)
			p.Resources[i].UnreadEdits = traced == nil || traced.unreadEdits
		}
		p.Resources[i].Locator = tracer.locator(r.Kind, r.Namespace, r.Name)
	}
	p.Secrets = p.copiedSecrets()
	return built.err
}

func (p *plan) run(l *layer) (_ []*resource.Resource, err error) {
	if p.mergesLists() {
		keepSchema()
	}
	defer lockSchema(p.ownSchema)()
	defer catchPanic(&err)
	k := krusty.MakeKustomizer(&krusty.Options{
		Reorder:          krusty.ReorderOptionNone,
		LoadRestrictions: types.LoadRestrictionsNone,
		PluginConfig:     types.DisabledPluginConfig(),
	})
	built, err := k.Run(planFS{filesys.MakeFsInMemory(), p}, mounted(l.dir))
	if err != nil {
		return nil, err
	}
	return built.Resources(), nil
}

// catchPanic is deferred around kustomize, which panics on some malformed objects.
func catchPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}
