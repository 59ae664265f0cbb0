package layout

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// survey is what the YAML below a folder says about its clusters.
type survey struct {
	dir    string
	bounds Bounds
	hints  []hint
	// uses counts the Kustomizations of each source.
	uses map[flux.SourceRef]int
	// byFile has the hints that the Kustomizations of a file make.
	byFile map[string][]hint
	// kustomizations caches the kustomization.yaml of each folder, and applied what filesApplied returns.
	kustomizations map[string]kustomization
	applied        map[string]map[string]bool
	// holders has a file's path once for each Flux Kustomization in it.
	holders []string
	// components has the files that hold Flux itself.
	components []string
	// broken has the files that may hold either, but could not be read, and
	// brokenStarts those of them that bootstrap a cluster.
	broken, brokenStarts []string
}

// collect reads the YAML below dir. .sourceignore does not count: the values
// that install Flux are often outside what Flux applies.
func collect(dir string, search Search) *survey {
	s := &survey{
		dir: dir, bounds: search.Bounds, uses: map[flux.SourceRef]int{}, byFile: map[string][]hint{},
		kustomizations: map[string]kustomization{}, applied: map[string]map[string]bool{},
	}
	// What cannot be read here is reported if a cluster turns out to need it.
	_ = filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && file != dir && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err != nil || !entry.Type().IsRegular() || !yamlfile.IsYAML(file) {
			return nil
		}
		if entry.Name() == componentsFile {
			s.components = append(s.components, file)
		}
		confine.Peek(file, yamlfile.MaxFileSize, func(text []byte) {
			if text = yamlfile.Text(text); (mayHint(text) || entry.Name() == SyncFile) && !search.Excluded(file) {
				s.read(file, text, search.Vars)
			}
		})
		return nil
	})
	return s
}

func (s *survey) read(file string, text []byte, vars map[string]string) {
	docs, problems := yamlfile.Read(file, text, yamlfile.Options{Whole: true, SkipCRDs: true})
	for _, d := range docs {
		if isKustomization(d) {
			s.holders = append(s.holders, file)
		}
		for _, h := range hintsIn(file, d) {
			h.path = substituted(h.path, vars)
			if h.id.Name != "" {
				s.byFile[file] = append(s.byFile[file], h)
			}
			s.hints = append(s.hints, h)
			s.uses[h.source]++
		}
	}
	// A template is not meant to parse.
	if len(problems) > 0 && !yamlfile.InTemplate(problems[0]) {
		s.broken = append(s.broken, file)
		if filepath.Base(file) == SyncFile || bytes.Contains(text, []byte("kind: FluxInstance")) {
			s.brokenStarts = append(s.brokenStarts, file)
		}
	}
}

func mayHint(text []byte) bool {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	return has("kustomize.toolkit.fluxcd.io") || has("/spec/path") || has("FluxInstance") || has("instance:") && has("sync:")
}

// isKustomization tells Flux's Kustomization from kustomize's.
func isKustomization(d *yamlfile.Document) bool {
	return flux.KindOf(d.APIVersion, d.Kind) == graph.KindKustomization
}

func hintsIn(file string, d *yamlfile.Document) (hints []hint) {
	namespace := cmp.Or(d.Namespace, Bootstrap)
	addSync := func(pointer, reason string) {
		spec := field.At(d.JSON, pointer)
		if sync := spec.Get("sync"); sync.Get("path").Type != gjson.Null {
			hints = append(hints, hint{
				file: file, path: sync.Get("path").Str, reason: reason, bootstrap: true, sync: d.Locate(pointer + "/sync/path"),
				source:   flux.SourceRef{Kind: sync.Get("kind").Str, Namespace: namespace, Name: cmp.Or(sync.Get("name").Str, namespace)},
				instance: Instance{Spec: spec, Locate: func(below string) graph.Position { return d.Locate(pointer + below) }},
			})
		}
	}
	addSync("/instance", "instance.sync.path in Helm values")
	addSync("/spec/values/instance", "instance.sync.path in Helm values")
	if d.Kind == "FluxInstance" {
		addSync("/spec", "the sync.path of a FluxInstance")
	}
	if path := field.At(d.JSON, "/spec/path"); isKustomization(d) && path.Type != gjson.Null {
		h := hint{
			file: file, path: path.Str, reason: "the path of Kustomization " + d.Name, bootstrap: d.Name == Bootstrap, id: graph.ID{Namespace: namespace, Name: d.Name},
			source: field.As[flux.SourceRef](d.JSON, "/spec/sourceRef"), dependsOn: field.As[[]flux.SourceRef](d.JSON, "/spec/dependsOn"),
		}
		h.source.Namespace = cmp.Or(h.source.Namespace, namespace)
		// One that applies its own file fills in its own path.
		if values := field.As[map[string]string](d.JSON, "/spec/postBuild/substitute"); len(values) > 0 {
			h.path = substituted(h.path, values)
		}
		hints = append(hints, h)
	}
	var k struct {
		Patches []struct {
			Patch  string
			Target struct{ Kind, Name string }
		}
	}
	_ = json.Unmarshal(d.JSON, &k) // As kustomize does, in any case of letters. Other YAML has other shapes.
	for _, p := range k.Patches {
		targeted := p.Target.Kind == "Kustomization" && p.Target.Name == Bootstrap
		if path, ok := patchedPath(p.Patch, targeted); ok {
			hints = append(hints, hint{file: file, path: path, reason: "the path of Kustomization " + Bootstrap, bootstrap: true})
		}
	}
	return hints
}

// patchedPath returns the path that an inline patch gives Kustomization flux-system.
func patchedPath(patch string, targeted bool) (string, bool) {
	docs, _ := yamlfile.Read("", []byte(patch), yamlfile.Options{Whole: true})
	for _, d := range docs {
		if path := field.At(d.JSON, "/spec/path").Str; path != "" && (targeted || d.Kind == "Kustomization" && d.Name == Bootstrap) {
			return path, true
		}
		for _, op := range gjson.ParseBytes(d.JSON).Array() {
			if targeted && op.Get("path").Str == "/spec/path" {
				return op.Get("value").Str, true
			}
		}
	}
	return "", false
}
