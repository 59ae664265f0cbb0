package repo

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// syncFile stands for the file that the operator generates.
const syncFile = "flux-operator-sync.yaml"

// operatorSync is what the Flux Operator makes of a FluxInstance's sync.
type operatorSync struct {
	// inputs is the spec that it was made from.
	inputs string
	// rendering has the source, and the faults of the patches.
	rendering rendering
	// source is the one that it syncs from.
	source *inventory.Object
}

// followOperator makes the Kustomization that the Flux Operator would, with the
// instance's patches, the one that applies the entry point. It reports whether that changed.
func (b *start) followOperator(home *scope) bool {
	instance, private := b.appliedInstance(home)
	if !instance.Spec.Exists() && b.operator.inputs == "" && b.seed.instance.Spec.Exists() {
		instance = b.seed.instance
		// Discovery knows files by their paths on disk.
		instance.Locate = func(field string) graph.Position {
			position := b.seed.instance.Locate(field)
			position.File = b.name(position.File)
			return position
		}
	}
	if !instance.Spec.Exists() || instance.Spec.Raw == b.operator.inputs {
		return false
	}
	b.operator = operatorSync{inputs: instance.Spec.Raw}
	made := b.buildSync(instance)
	b.operator.rendering.problems = made.Problems
	for _, r := range made.Resources {
		o := r
		o.Private = private
		o.Locator = func(field string) graph.Position {
			if position := r.Locate(field); !strings.HasSuffix(position.File, syncFile) {
				return position
			}
			return instance.Locate("/sync/path")
		}
		if o.Kind != "Kustomization" {
			b.operator.source = &o
		}
		switch o.Kind {
		case "Kustomization":
			b.self = &o
		case "GitRepository", "Bucket":
			b.operator.rendering.objects = append(b.operator.rendering.objects, &o)
		}
	}
	return true
}

// appliedInstance finds the instance that syncs the entry point among the
// cluster's objects, where overlays and variables have had their effect on it.
func (b *start) appliedInstance(home *scope) (_ layout.Instance, private bool) {
	for _, o := range home.All() {
		field := "/spec/values/instance"
		if o.Is(flux.KindFluxInstance) {
			field = "/spec"
		} else if !mayInstallFlux(o) {
			continue
		}
		whole := o.Whole()
		if path := instanceAt(whole, field).Sync.Path; b.seed.folder && path != nil && filepath.Join(b.seed.root, layout.CleanPath(*path)) == b.seed.near {
			return layout.Instance{Spec: valueAt(whole, field), Locate: inventory.Locator(o.Locate).Below(field)}, o.Private
		}
	}
	return layout.Instance{}, false
}

func (b *start) buildSync(instance layout.Instance) build.Result {
	source, spec := b.seed.source, instanceAt([]byte(instance.Spec.Raw), "")
	source.Kind = cmp.Or(source.Kind, spec.Sync.Kind, "GitRepository")
	path, _ := filepath.Rel(b.seed.root, b.seed.near) // The root is an ancestor.
	ref := map[string]string{"name": spec.Sync.Ref, "tag": ""}
	if source.Kind == "OCIRepository" {
		ref["name"], ref["tag"] = "", ref["name"]
	}
	text := bytes.Join([][]byte{
		syncObject("source.toolkit.fluxcd.io/v1", source.Kind, source, map[string]any{
			"interval": "1m", "url": spec.Sync.URL, "ref": ref,
			"secretRef": map[string]string{"name": ""}, "provider": "generic",
		}),
		syncObject(flux.APIVersion(graph.KindKustomization), "Kustomization", source, map[string]any{
			"interval": "10m", "prune": true, "path": filepath.ToSlash(path), "sourceRef": map[string]string{"kind": source.Kind, "name": source.Name},
		}),
	}, []byte("\n---\n"))
	overlay := flux.Overlay{Patches: spec.Kustomize.Patches}
	for i, patch := range overlay.Patches {
		// The controllers are not built here, and only a patch with a target may match nothing.
		if docs, _ := yamlfile.Read("", []byte(patch.Patch), yamlfile.Options{}); patch.Target == nil && len(docs) > 0 {
			overlay.Patches[i].Target = &kustomize.Selector{Kind: docs[0].Kind, Name: regexp.QuoteMeta(docs[0].Name)}
		}
	}
	dir := artifact.InMemory(syncFile, append([]byte("---\n"), text...))
	return build.Folder(dir, build.Options{Overlay: overlay, Spec: inventory.Locator(instance.Locate).Below("/kustomize")})
}

// syncObject returns the JSON of an object that is named after the entry point's source.
func syncObject(apiVersion, kind string, source flux.SourceRef, spec any) []byte {
	text, _ := json.Marshal(map[string]any{ // Strings always encode.
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]string{"name": source.Name, "namespace": source.Namespace}, "spec": spec,
	})
	return text
}
