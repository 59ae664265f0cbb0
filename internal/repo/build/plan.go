package build

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
)

// maxFolders bounds the folders that one build visits. Overlays that each
// include the one below twice would double the work at every level.
const maxFolders = 20_000

// plan is every kustomization of one build, read before kustomize runs.
// kustomize fetches any URL that it meets and cannot be told not to, so it is
// only ever shown these rewritten copies.
type plan struct {
	Result
	layers map[*artifact.Node]*layer
	stack  []*artifact.Node
	// inputs are the resource and patch files, for finding the line of a failure.
	inputs  []input
	remotes map[string]*remotes
	// fullSchema is set if the build needs the OpenAPI schema.
	fullSchema bool
	// sizes has about how many resources each file and folder gives, and excerpts
	// the part of a large file that is being built.
	sizes    map[*artifact.Node]int
	excerpts map[*artifact.Node][]byte
}

func newPlan() *plan {
	return &plan{
		layers: map[*artifact.Node]*layer{}, remotes: map[string]*remotes{},
		sizes: map[*artifact.Node]int{}, excerpts: map[*artifact.Node][]byte{},
	}
}

type input struct {
	file     *artifact.Node
	resource bool
}

func (p *plan) failed() bool {
	return slices.ContainsFunc(p.Problems, func(p Problem) bool { return !p.Incomplete })
}

func (p *plan) report(at manifest.Position, format string, args ...any) {
	p.Problems = append(p.Problems, Problem{Position: at, Message: fmt.Sprintf(format, args...)})
}

// top plans the folder that is built, with what a Flux Kustomization adds to it.
func (p *plan) top(dir *artifact.Node, generated []*artifact.Node, o Options) *layer {
	l := p.read(dir)
	for _, entry := range generated {
		l.Resources = append(l.Resources, strings.Repeat("../", depth(dir))+entry.Path())
	}
	p.stack = append(p.stack, dir)
	p.follow(l)
	l.Namespace = cmp.Or(o.Overlay.TargetNamespace, l.Namespace)
	l.NamePrefix = cmp.Or(o.Overlay.NamePrefix, l.NamePrefix)
	l.NameSuffix = cmp.Or(o.Overlay.NameSuffix, l.NameSuffix)
	for i, added := range o.Overlay.Patches {
		p.addPatch(l, types.Patch{Patch: added.Patch, Target: added.Target}, o.Spec.Below(fmt.Sprintf("/patches/%d", i)))
	}
	for i, entry := range o.Overlay.Components {
		if _, err := dir.Lookup(entry); err == nil || !o.Overlay.IgnoreMissingComponents {
			p.addComponent(l, entry, o.Spec.Below(fmt.Sprintf("/components/%d", i)))
		}
	}
	p.finish(l)
	if l.folders > maxFolders {
		p.report(l.locate(""), "the build includes more than the limit of %d folders", maxFolders)
	}
	return l
}

func depth(dir *artifact.Node) int {
	if dir == dir.Root() {
		return 0
	}
	return strings.Count(dir.Path(), "/") + 1
}

// include plans a folder that l refers to.
func (p *plan) include(l *layer, dir *artifact.Node, at Locator) bool {
	if i := slices.Index(p.stack, dir); i >= 0 {
		var names []string
		for _, visited := range p.stack[i:] {
			names = append(names, visited.Name())
		}
		p.report(at(""), "the kustomizations form a loop: %s -> %s", strings.Join(names, " -> "), dir.Name())
		return false
	}
	included, known := p.layers[dir]
	if !known {
		if len(kustomizationFiles(dir)) == 0 {
			p.report(at(""), "the folder %s has no kustomization.yaml", dir.Name())
			return false
		}
		faults := len(p.Problems)
		p.Folders = append(p.Folders, dir.Disk())
		if included = p.read(dir); len(p.Problems) == faults && included.CheckEmpty() != nil {
			p.report(included.locate(""), "the kustomization is empty")
		}
		p.stack = append(p.stack, dir)
		p.follow(included)
		p.finish(included)
		p.stack = p.stack[:len(p.stack)-1]
	}
	l.folders = min(l.folders+included.folders, maxFolders+1)
	return true
}

// follow checks and rewrites every path in l.
func (p *plan) follow(l *layer) {
	written := l.Kustomization
	l.Resources, l.Bases, l.Components = nil, nil, nil //nolint:staticcheck // Repositories still use bases.
	item := func(list string, i int) Locator { return l.locate.Below(fmt.Sprintf("/%s/%d", list, i)) }
	for i, entry := range written.Resources {
		p.addResource(l, entry, item("resources", i))
	}
	for i, entry := range written.Bases { //nolint:staticcheck // Repositories still use it.
		p.addResource(l, entry, item("bases", i))
	}
	for i, entry := range written.Components {
		p.addComponent(l, entry, item("components", i))
	}
	l.FixKustomization()
	p.followFiles(l)
	l.Generators = p.inlinePlugins(l, "generators", l.Generators)
	l.Transformers = p.inlinePlugins(l, "transformers", l.Transformers)
	l.Validators = p.inlinePlugins(l, "validators", l.Validators)
	p.followPatches(l)
}

// find returns the node that an entry of l names, or reports why there is none.
func (p *plan) find(l *layer, entry string, at Locator) *artifact.Node {
	found, err := l.dir.Lookup(entry)
	switch {
	case err == nil && !isURL(entry):
		return found
	case isRemote(entry):
		p.remote(entry, at)
	default:
		problem := Problem{Position: at(""), Message: entry + " " + err.Error(), Missing: errors.Is(err, artifact.ErrMissing)}
		if errors.Is(err, artifact.ErrOutside) {
			problem.Fix = fmt.Sprintf("keep the file within %s, or name the repository's root with --root", l.dir.Root().Name())
		}
		p.Problems = append(p.Problems, problem)
	}
	return nil
}

func (p *plan) addResource(l *layer, entry string, at Locator) {
	found := p.find(l, entry, at)
	if found == nil || found.IsDir() && !p.include(l, found, at) {
		return
	}
	if !found.IsDir() {
		p.sizes[found] = 1 + bytes.Count(p.addInput(found, true), []byte(separator))
		p.Files = append(p.Files, found.Disk())
	}
	p.sizes[l.dir] += p.sizes[found]
	// With this prefix kustomize cannot take the entry for a Git address.
	l.Resources = append(l.Resources, "./"+entry)
	l.resources = append(l.resources, found)
}

func (p *plan) addComponent(l *layer, entry string, at Locator) {
	if found := p.find(l, entry, at); found != nil && p.include(l, found, at) {
		l.Components = append(l.Components, "./"+entry)
		l.components = append(l.components, found)
	}
}

func (p *plan) addInput(file *artifact.Node, resource bool) []byte {
	p.inputs = append(p.inputs, input{file, resource})
	data, err := file.Read()
	if err != nil {
		p.Problems = append(p.Problems, fileProblem(file, err))
	}
	p.fail(aliasProblems(file.Name(), data))
	return data
}

// aliasProblems applies the reader's limits before kustomize, which has none,
// expands aliases.
func aliasProblems(name string, data []byte) []manifest.Problem {
	if bytes.IndexByte(data, '&') < 0 || bytes.IndexByte(data, '*') < 0 {
		return nil
	}
	_, problems := manifest.Read(name, data, manifest.Options{})
	return slices.DeleteFunc(problems, func(p manifest.Problem) bool {
		return !strings.Contains(p.Message, "limit") && !strings.Contains(p.Message, "its own anchor")
	})
}
