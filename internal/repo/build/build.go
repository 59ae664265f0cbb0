// Package build turns one folder into resources as kustomize-controller does,
// short of variable substitution, and traces their fields back to the files.
package build

import (
	"bytes"
	"slices"
	"sync"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
	"github.com/helmlatch/helmlatch/policy"
)

// EncryptedFix is the advice for a file of which SOPS encrypted too much to check.
const EncryptedFix = "encrypt only the values, with encrypted_regex in .sops.yaml"

// Options says how to build a folder.
type Options struct {
	Overlay flux.Overlay
	// Spec locates the fields of Overlay.
	Spec inventory.Locator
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
	// Private keeps the build off the disk.
	Private bool

	// partial is set when only one file or subfolder of a path is built.
	partial bool
}

// Result is what a build gave.
type Result struct {
	Resources []inventory.Object
	Problems  []policy.Finding
	// Notices are the findings that leave no doubt of what Flux applies.
	Notices []policy.Finding
	// Skipped counts the files that hold no Kubernetes object.
	Skipped int
	// Files holds the paths on disk of the files with the resources, and Folders
	// those of the bases.
	Files, Folders []string
	// Patches holds those of the files with patches.
	Patches []string
	// Secrets has the values of Secrets that replacements copy to other objects.
	Secrets []string

	// tooLarge is set if the build was refused for its size.
	tooLarge bool
}

// Add appends another result.
func (r *Result) Add(other Result) {
	r.Resources = append(r.Resources, other.Resources...)
	r.Problems = append(r.Problems, other.Problems...)
	r.Notices = append(r.Notices, other.Notices...)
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

// HasKustomization reports whether a folder has a kustomization file.
func HasKustomization(dir *artifact.Node) bool { return len(kustomizationFiles(dir)) > 0 }

// Folder builds dir with kustomize. Flux applies nothing of a path that fails,
// but a Result with problems still has the objects that can be checked.
func Folder(dir *artifact.Node, o Options) Result {
	if HasKustomization(dir) {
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
			if o.Entry && slices.ContainsFunc(result.Resources, func(r inventory.Object) bool { return r.Name != "" }) {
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
		parts.Resources = slices.DeleteFunc(parts.Resources, func(r inventory.Object) bool {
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
	docs, problems := yamlfile.Read(name, data, yamlfile.Options{})
	result := Result{Problems: problems}
	if result.Resources = resources(name, data, docs); len(docs) > 0 && len(result.Resources) == 0 {
		result.Skipped = 1
	}
	return result
}

func resources(name string, data []byte, docs []*yamlfile.Document) (list []inventory.Object) {
	// A file may define an object twice, so the copies are counted too.
	type key struct{ apiVersion, kind, namespace, name string }
	keyOf := func(d *yamlfile.Document) key { return key{d.APIVersion, d.Kind, d.Namespace, d.Name} }
	whole := sync.OnceValue(func() map[key][][]byte {
		docs, _ := yamlfile.Read(name, data, yamlfile.Options{Whole: true})
		copies := map[key][][]byte{}
		for _, d := range docs {
			copies[keyOf(d)] = append(copies[keyOf(d)], d.JSON)
		}
		return copies
	})
	templated, seen := bytes.Contains(data, []byte("${")) || bytes.Contains(data, []byte("$$")), map[key]int{}
	for _, d := range docs {
		if !d.IsObject() {
			continue
		}
		r, n := resourceOf(d), seen[keyOf(d)]
		seen[keyOf(d)]++
		r.Templated, r.ReadWhole = templated, func() []byte {
			if copies := whole()[keyOf(d)]; n < len(copies) {
				return copies[n]
			}
			return nil
		}
		list = append(list, r)
	}
	return list
}

func resourceOf(d *yamlfile.Document) inventory.Object {
	return inventory.Object{APIVersion: d.APIVersion, Kind: d.Kind, Namespace: d.Namespace, Name: d.Name, JSON: d.JSON, Locator: d.Locate}
}
