// Package build turns one folder into resources as kustomize-controller does,
// short of variable substitution, and traces their fields back to the files.
package build

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
)

// EncryptedFix is the advice for a file of which SOPS encrypted too much to check.
const EncryptedFix = "encrypt only the values, with encrypted_regex in .sops.yaml"

// Locator returns where the field at an RFC 6901 pointer was written.
type Locator func(field string) manifest.Position

// Below returns the Locator of the value at pointer.
func (l Locator) Below(pointer string) Locator {
	return func(field string) manifest.Position { return l(pointer + field) }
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

func (o Overlay) empty() bool {
	return o.TargetNamespace+o.NamePrefix+o.NameSuffix == "" && len(o.Patches)+len(o.Components) == 0
}

// Options says how to build a folder.
type Options struct {
	Overlay Overlay
	// Spec locates the fields of Overlay.
	Spec Locator
	// Plain is for a folder that no Flux Kustomization names: what is not a
	// Kubernetes object is skipped, where Flux would fail.
	Plain bool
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

// Problem is something that failed, or could not be built here.
type Problem struct {
	manifest.Position
	// Incomplete is set when the input may be sound but lies elsewhere.
	Incomplete bool
	// Missing is set when the cause is a path that does not exist.
	Missing      bool
	Message, Fix string
}

// Result is what a build gave.
type Result struct {
	Resources []Resource
	Problems  []Problem
	// Skipped counts the files that hold no Kubernetes object.
	Skipped int
	// Files holds the paths on disk of the files with the resources, and Folders
	// those of the bases.
	Files, Folders []string
}

// Add appends another result.
func (r *Result) Add(other Result) {
	r.Resources = append(r.Resources, other.Resources...)
	r.Problems = append(r.Problems, other.Problems...)
	r.Files = append(r.Files, other.Files...)
	r.Folders = append(r.Folders, other.Folders...)
	r.Skipped += other.Skipped
}

func (r *Result) fail(problems []manifest.Problem) {
	for _, p := range problems {
		r.Problems = append(r.Problems, Problem{Position: p.Position, Message: p.Message})
	}
}

// Folder builds dir. With a kustomization file it gives all or nothing. Without
// one, a broken file or subfolder is reported and the others are still built.
func Folder(dir *artifact.Node, o Options) Result {
	if len(kustomizationFiles(dir)) > 0 {
		return kustomize(dir, nil, o)
	}
	listing := scan(dir, o.Plain)
	result := listing.Result
	parts := inParallel(listing.entries, func(entry *artifact.Node) Result {
		switch {
		case !entry.IsDir():
			return readListed(entry, o)
		case o.Overlay.empty():
			return kustomize(entry, nil, Options{Plain: o.Plain})
		}
		return Result{}
	})
	if !o.Overlay.empty() {
		var sound []*artifact.Node
		for i, part := range parts {
			if result.Problems = append(result.Problems, part.Problems...); len(part.Problems) == 0 {
				sound = append(sound, listing.entries[i])
			}
		}
		parts = inParallel(o.Overlay.groups(sound), func(group []*artifact.Node) Result { return kustomize(dir, group, o) })
	}
	result.Resources = make([]Resource, 0, len(parts))
	for _, part := range parts {
		result.Add(part)
	}
	// A plain folder need not be applied as one, so there the caller merges the copies.
	if !o.Plain {
		result.refuseDuplicates()
	}
	return result
}

// refuseDuplicates does kustomize's check across parts that were built apart.
func (r *Result) refuseDuplicates() {
	first := map[[4]string]Locator{}
	r.Resources = slices.DeleteFunc(r.Resources, func(res Resource) bool {
		id := [4]string{res.APIVersion, res.Kind, cmp.Or(res.Namespace, "default"), res.Name}
		earlier, repeated := first[id]
		if !repeated {
			first[id] = res.Locate
			return false
		}
		r.Problems = append(r.Problems, Problem{
			Position: res.Locate("/metadata/name"),
			Message:  fmt.Sprintf("%s %s is defined twice, once in %s", res.Kind, res.Name, earlier("").File),
			Fix:      "remove or rename one of them: kustomize refuses two objects with one name",
		})
		return true
	})
}

// File reads a file or stream on its own.
func File(name string, data []byte) Result {
	docs, problems := manifest.Read(name, data, manifest.Options{})
	var result Result
	result.fail(problems)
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
		r := Resource{APIVersion: d.APIVersion, Kind: d.Kind, Namespace: d.Namespace, Name: d.Name, JSON: d.JSON, Locate: d.Locate}
		if r.Templated = variables; r.Templated || r.keepsWhole() {
			r.Whole = func() []byte { return whole()[[3]string{d.Kind, d.Namespace, d.Name}] }
		}
		list = append(list, r)
	}
	return list
}

// keepsWhole is true of releases, for their values, and of what may define variables.
func (r Resource) keepsWhole() bool {
	return r.Kind == "HelmRelease" || r.APIVersion == "v1" && (r.Kind == "ConfigMap" || r.Kind == "Secret")
}
