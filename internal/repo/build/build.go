// Package build turns one folder into resources as kustomize-controller does,
// short of variable substitution, and traces their fields back to the files.
package build

import (
	"bytes"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
	"github.com/helmlatch/helmlatch/policy"
)

// EncryptedFix is the advice for a file of which SOPS encrypted too much to check.
const EncryptedFix = "encrypt only the values, with encrypted_regex in .sops.yaml"

// Locator returns where the field at an RFC 6901 pointer was written.
type Locator func(field string) graph.Position

// Below returns the Locator of the value at pointer.
func (l Locator) Below(pointer string) Locator {
	return func(field string) graph.Position { return l(pointer + field) }
}

// Overlay is the part of a Flux Kustomization's spec that kustomize carries out.
type Overlay struct {
	TargetNamespace         string        `json:"targetNamespace"`
	NamePrefix              string        `json:"namePrefix"`
	NameSuffix              string        `json:"nameSuffix"`
	Patches                 []types.Patch `json:"patches"`
	Components              []string      `json:"components"`
	IgnoreMissingComponents bool          `json:"ignoreMissingComponents"`
}

// Options says how to build a folder.
type Options struct {
	Overlay Overlay
	// Spec locates the fields of Overlay.
	Spec Locator
	// Plain is for a folder that no Flux path names. Each file and subfolder is
	// read on its own, and what is not a Kubernetes object is skipped.
	Plain bool
	// Entry is set if the folder looks like an entry point. Otherwise the loose
	// files of a Plain one are read without kustomize.
	Entry bool
	// Skip, if set, leaves files and subfolders out of a folder that has no kustomization file.
	Skip func(*artifact.Node) bool
	// Cache may be nil.
	Cache *Cache

	// partial is set when only one file or subfolder of a path is built.
	partial bool
}

// Resource is one Kubernetes object.
type Resource struct {
	APIVersion, Kind, Namespace, Name string
	// JSON is that of a manifest.Document: lean, and only for what helmlatch reads.
	JSON []byte
	// Templated is set if the resource may hold a variable.
	Templated bool
	// Whole returns the complete JSON, if Templated is set or keepsWhole says so.
	Whole  func() []byte
	Locate Locator
}

// Result is what a build gave.
type Result struct {
	Resources []Resource
	Problems  []policy.Finding
	// Skipped counts the files that hold no Kubernetes object.
	Skipped int
	// Files holds the paths on disk of the files with the resources, and Folders
	// those of the bases.
	Files, Folders []string
	// Patches holds those of the files with patches.
	Patches []string
	// Secrets has the values of Secrets that replacements copy to other objects.
	Secrets []string

	// tooLarge is set if the build was refused for its number of objects.
	tooLarge bool
}

// Add appends another result.
func (r *Result) Add(other Result) {
	r.Resources = append(r.Resources, other.Resources...)
	r.Problems = append(r.Problems, other.Problems...)
	r.Files = append(r.Files, other.Files...)
	r.Folders = append(r.Folders, other.Folders...)
	r.Patches = append(r.Patches, other.Patches...)
	r.Secrets = append(r.Secrets, other.Secrets...)
	r.Skipped += other.Skipped
}

func (r *Result) fail(problems ...policy.Finding) { r.Problems = append(r.Problems, problems...) }

func (r *Result) failed() bool {
	return slices.ContainsFunc(r.Problems, policy.Finding.Failed)
}

// Folder builds dir with kustomize. Flux applies nothing of a path that fails,
// but a Result with problems still has the objects that can be checked.
func Folder(dir *artifact.Node, o Options) Result {
	if len(kustomizationFiles(dir)) > 0 {
		return kustomize(dir, nil, o)
	}
	l := &listing{plain: o.Plain, skip: o.Skip}
	l.walk(dir, false)
	if o.Plain {
		l.Add(l.each(func(entry *artifact.Node) Result {
			if entry.IsDir() {
				return kustomize(entry, nil, o)
			}
			result := readPlain(entry)
			// Talos and other tools have files with a kind and no name.
			if o.Entry && slices.ContainsFunc(result.Resources, func(r Resource) bool { return r.Name != "" }) {
				return kustomize(dir, []*artifact.Node{entry}, o)
			}
			return result
		}))
		return l.Result
	}
	whole := kustomize(dir, l.entries, o)
	// A component may need objects from several entries.
	if whole.failed() && !whole.tooLarge && len(whole.Resources) == 0 && len(l.entries) > 1 && len(o.Overlay.Components) == 0 {
		o.partial = true
		parts, names := l.each(func(entry *artifact.Node) Result { return kustomize(dir, []*artifact.Node{entry}, o) }), objectNames{}
		parts.Resources = slices.DeleteFunc(parts.Resources, func(r Resource) bool {
			problem, ok := names.add(r)
			if !ok {
				parts.fail(problem)
			}
			return !ok
		})
		if !parts.failed() {
			parts.Problems = whole.Problems
		}
		whole = parts
	}
	l.Add(whole)
	return l.Result
}

// File reads a file or stream on its own.
func File(name string, data []byte) Result {
	docs, problems := manifest.Read(name, data, manifest.Options{})
	result := Result{Problems: problems}
	if result.Resources = resources(name, data, docs); len(docs) > 0 && len(result.Resources) == 0 {
		result.Skipped = 1
	}
	return result
}

func resources(name string, data []byte, docs []*manifest.Document) []Resource {
	variables := bytes.Contains(data, []byte("${")) || bytes.Contains(data, []byte("$$"))
	whole := sync.OnceValue(func() map[[3]string][]byte {
		docs, _ := manifest.Read(name, data, manifest.Options{Whole: true})
		byName := map[[3]string][]byte{}
		for _, d := range slices.Backward(docs) {
			byName[[3]string{d.Kind, d.Namespace, d.Name}] = d.JSON
		}
		return byName
	})
	var list []Resource
	for _, d := range docs {
		if !d.IsObject() {
			continue
		}
		r := resourceOf(d)
		if r.Templated = variables; r.Templated || r.keepsWhole() {
			r.Whole = func() []byte { return whole()[[3]string{d.Kind, d.Namespace, d.Name}] }
		}
		list = append(list, r)
	}
	return list
}

func resourceOf(d *manifest.Document) Resource {
	return Resource{APIVersion: d.APIVersion, Kind: d.Kind, Namespace: d.Namespace, Name: d.Name, JSON: d.JSON, Locate: d.Locate}
}

// keepsWhole is true of releases, for their values, of what may define
// variables or APIs, and of kustomize-controller, for its version.
func (r Resource) keepsWhole() bool {
	return r.Kind == "HelmRelease" || r.APIVersion == "v1" && (r.Kind == "ConfigMap" || r.Kind == "Secret") ||
		r.Kind == "CustomResourceDefinition" || r.Kind == "APIService" || r.Kind == "Deployment" && r.Name == "kustomize-controller"
}
