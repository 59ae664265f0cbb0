package repo

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
)

const (
	kustomizationVersion = "kustomize.toolkit.fluxcd.io/v1"
	// syncFile stands for the file that the operator generates.
	syncFile = "flux-operator-sync.yaml"
)

// operatorSync is what the Flux Operator makes of a FluxInstance's sync.
type operatorSync struct {
	// inputs is the spec that it was made from.
	inputs string
	// batch has the source, and the faults of the patches.
	batch batch
	// source is the one that it syncs from.
	source Object
}

// followOperator makes the Kustomization that the Flux Operator would, with the
// instance's patches, the one that applies the entry point. It reports whether that changed.
func (w *walk) followOperator(home *scope) bool {
	instance := w.appliedInstance(home)
	if !instance.Spec.Exists() && w.operator.inputs == "" && w.seed.instance.Spec.Exists() {
		instance = w.seed.instance
		// Discovery knows files by their paths on disk.
		instance.Locate = func(field string) graph.Position {
			position := w.seed.instance.Locate(field)
			position.File = w.name(position.File)
			return position
		}
	}
	if !instance.Spec.Exists() || instance.Spec.Raw == w.operator.inputs {
		return false
	}
	w.operator = operatorSync{inputs: instance.Spec.Raw}
	made := w.buildSync(instance)
	w.operator.batch.problems = made.Problems
	for _, r := range made.Resources {
		o := Object{JSON: r.JSON, APIVersion: r.APIVersion, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name}
		o.locate = func(field string) graph.Position {
			if position := r.Locate(field); !strings.HasSuffix(position.File, syncFile) {
				return position
			}
			return instance.Locate("/sync/path")
		}
		if o.Kind != "Kustomization" {
			w.operator.source = o
		}
		switch o.Kind {
		case "Kustomization":
			w.self = &step{key: stepKey{home.name, keyOf(o)}, object: o}
		case "GitRepository", "Bucket":
			w.operator.batch.objects = append(w.operator.batch.objects, o)
		}
	}
	return true
}

// appliedInstance finds the instance that syncs the entry point among the
// cluster's objects, where overlays and variables have had their effect on it.
func (w *walk) appliedInstance(home *scope) layout.Instance {
	for _, o := range home.installers {
		field := "/spec/values/instance"
		if o.Kind == "FluxInstance" {
			field = "/spec"
		}
		spec := valueAt(o.WithValues(), field)
		if path := spec.Get("sync.path"); w.seed.folder && path.Exists() && filepath.Join(w.seed.root, layout.CleanPath(path.Str)) == w.seed.near {
			return layout.Instance{Spec: spec, Locate: build.Locator(o.Locate).Below(field)}
		}
	}
	return layout.Instance{}
}

func (w *walk) buildSync(instance layout.Instance) build.Result {
	source := w.seed.source
	source.Kind = cmp.Or(source.Kind, instance.Spec.Get("sync.kind").Str, "GitRepository")
	path, _ := filepath.Rel(w.seed.root, w.seed.near) // The root is an ancestor.
	ref := map[string]string{"name": instance.Spec.Get("sync.ref").Str, "tag": ""}
	if source.Kind == "OCIRepository" {
		ref["name"], ref["tag"] = "", ref["name"]
	}
	text := bytes.Join([][]byte{
		syncObject("source.toolkit.fluxcd.io/v1", source.Kind, source, map[string]any{
			"interval": "1m", "url": instance.Spec.Get("sync.url").Str, "ref": ref,
			"secretRef": map[string]string{"name": ""}, "provider": "generic",
		}),
		syncObject(kustomizationVersion, "Kustomization", source, map[string]any{
			"interval": "10m", "prune": true, "path": filepath.ToSlash(path), "sourceRef": map[string]string{"kind": source.Kind, "name": source.Name},
		}),
	}, []byte("\n---\n"))
	var overlay build.Overlay
	_ = json.Unmarshal([]byte(instance.Spec.Get("kustomize").Raw), &struct{ Patches *[]types.Patch }{&overlay.Patches}) // Most have none.
	for i, patch := range overlay.Patches {
		// The controllers are not built here, and only a patch with a target may match nothing.
		if docs, _ := manifest.Read("", []byte(patch.Patch), manifest.Options{}); patch.Target == nil && len(docs) > 0 {
			overlay.Patches[i].Target = &types.Selector{ResId: resid.ResId{Gvk: resid.Gvk{Kind: docs[0].Kind}, Name: regexp.QuoteMeta(docs[0].Name)}}
		}
	}
	dir := artifact.InMemory(syncFile, append([]byte("---\n"), text...))
	return build.Folder(dir, build.Options{Overlay: overlay, Spec: build.Locator(instance.Locate).Below("/kustomize")})
}

// syncObject returns the JSON of an object that is named after the entry point's source.
func syncObject(apiVersion, kind string, source layout.Source, spec any) []byte {
	text, _ := json.Marshal(map[string]any{ // Strings always encode.
		"apiVersion": apiVersion, "kind": kind, "metadata": map[string]string{"name": source.Name, "namespace": source.Namespace}, "spec": spec,
	})
	return text
}
