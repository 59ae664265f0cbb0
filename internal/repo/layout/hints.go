package layout

import (
	"bytes"
	"cmp"
	"encoding/json"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/confine"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// survey is what the YAML below a folder says about its clusters.
type survey struct {
	dir    string
	bounds Bounds
	hints  []hint
	// uses counts the Kustomizations of each source.
	uses map[flux.SourceRef]int
	// byFile has the indexes of the hints that the Kustomizations of a file make.
	byFile map[string][]int
	// kustomizations has that of each folder that was asked for.
	kustomizations map[string]kustomization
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
	s := &survey{dir: dir, bounds: search.Bounds, uses: map[flux.SourceRef]int{}, byFile: map[string][]int{}, kustomizations: map[string]kustomization{}}
	var buffer bytes.Buffer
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
		if text := peek(file, &buffer); (mayHint(text) || entry.Name() == SyncFile) && !search.Excluded(file) {
			docs, problems := yamlfile.Read(file, text, yamlfile.Options{Whole: true})
			for _, d := range docs {
				if IsKustomization(d.APIVersion, d.Kind) {
					s.holders = append(s.holders, file)
				}
				for _, h := range hintsIn(file, d) {
					h.path = substituted(h.path, search.Vars)
					if h.id.Name != "" {
						s.byFile[file] = append(s.byFile[file], len(s.hints))
					}
					s.hints = append(s.hints, h)
					s.uses[h.source]++
				}
			}
			if len(problems) > 0 {
				s.addBroken(file, text, problems[0])
			}
		}
		return nil
	})
	return s
}

// peek reads a file into a buffer that is used again, since most files hold no hint.
func peek(file string, buffer *bytes.Buffer) []byte {
	f, err := confine.Open(file)
	if err != nil {
		return nil
	}
	defer func() { _ = f.Close() }()
	buffer.Reset()
	_, _ = buffer.ReadFrom(io.LimitReader(f, yamlfile.MaxFileSize))
	return yamlfile.Text(buffer.Bytes())
}

func mayHint(text []byte) bool {
	has := func(word string) bool { return bytes.Contains(text, []byte(word)) }
	return has("kustomize.toolkit.fluxcd.io") || has("/spec/path") || has("FluxInstance") || has("instance:") && has("sync:")
}

// IsKustomization tells Flux's Kustomization from kustomize's.
func IsKustomization(apiVersion, kind string) bool {
	return kind == "Kustomization" && strings.HasPrefix(apiVersion, "kustomize.toolkit.fluxcd.io/")
}

type syncSpec struct {
	Kind string  `json:"kind"`
	Name string  `json:"name"`
	Path *string `json:"path"`
}

type instanceSpec struct {
	Sync syncSpec `json:"sync"`
}

// hinting has the fields, of any kind of YAML, that may name a folder.
type hinting struct {
	Instance instanceSpec `json:"instance"`
	Spec     struct {
		Sync      syncSpec       `json:"sync"`
		Path      *string        `json:"path"`
		SourceRef flux.SourceRef `json:"sourceRef"`
		DependsOn []struct {
			Namespace string `json:"namespace"`
			Name      string `json:"name"`
		} `json:"dependsOn"`
		PostBuild struct {
			Substitute map[string]string `json:"substitute"`
		} `json:"postBuild"`
		Values struct {
			Instance instanceSpec `json:"instance"`
		} `json:"values"`
	} `json:"spec"`
}

func hintsIn(file string, d *yamlfile.Document) (hints []hint) {
	var o hinting
	field.Fill(d.JSON, &o)
	namespace := cmp.Or(d.Namespace, Bootstrap)
	addSync := func(s syncSpec, pointer, reason string) {
		if s.Path != nil {
			hints = append(hints, hint{
				file: file, path: *s.Path, reason: reason, bootstrap: true, sync: d.Locate(pointer + "/sync/path"),
				source: flux.SourceRef{Kind: s.Kind, Namespace: namespace, Name: cmp.Or(s.Name, namespace)},
				instance: Instance{
					Spec:   gjson.GetBytes(d.JSON, strings.ReplaceAll(pointer[1:], "/", ".")),
					Locate: func(below string) graph.Position { return d.Locate(pointer + below) },
				},
			})
		}
	}
	addSync(o.Instance.Sync, "/instance", "instance.sync.path in Helm values")
	addSync(o.Spec.Values.Instance.Sync, "/spec/values/instance", "instance.sync.path in Helm values")
	if d.Kind == "FluxInstance" {
		addSync(o.Spec.Sync, "/spec", "the sync.path of a FluxInstance")
	}
	if source := o.Spec.SourceRef; IsKustomization(d.APIVersion, d.Kind) && o.Spec.Path != nil {
		source.Namespace = cmp.Or(source.Namespace, namespace)
		path := *o.Spec.Path
		// One that applies its own file fills in its own path.
		if values := o.Spec.PostBuild.Substitute; len(values) > 0 {
			path = substituted(path, values)
		}
		var dependsOn []graph.ID
		for _, entry := range o.Spec.DependsOn {
			dependsOn = append(dependsOn, graph.ID(entry))
		}
		hints = append(hints, hint{
			file: file, path: path, reason: "the path of Kustomization " + d.Name, source: source, bootstrap: d.Name == Bootstrap,
			id: graph.ID{Namespace: namespace, Name: d.Name}, dependsOn: dependsOn,
		})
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
