package build

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	fluxkustomize "github.com/fluxcd/pkg/kustomize"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
	"github.com/helmlatch/helmlatch/policy"
)

// plan is every kustomization of one build, read before kustomize runs.
// kustomize fetches any URL that it meets and cannot be told not to, so it is
// only ever shown these rewritten copies.
type plan struct {
	Result
	cache  *Cache
	layers map[*artifact.Node]*layer
	// shown has what kustomize may read, by the name that it asks for.
	shown map[string]*artifact.Node
	// order has the layers as they were read, and stack the folders that are being read.
	order   []*layer
	stack   []*artifact.Node
	remotes map[string]*remotes
	// copiedFields has the fieldPath of each replacement and var whose source may be a Secret.
	copiedFields []string
	// private is that of the Options.
	private bool
	// ownSchema is set if a kustomization has an OpenAPI schema.
	ownSchema bool
	// repaired has what kustomize reads in place of a broken file.
	repaired map[*artifact.Node][]byte
}

func (p *plan) report(at graph.Position, fix, format string, args ...any) {
	p.Problems = append(p.Problems, policy.Finding{Rule: policy.BuildFailed, Position: at, Message: fmt.Sprintf(format, args...), Fix: fix})
}

func (p *plan) hasUnreadEdits() bool {
	return slices.ContainsFunc(p.order, func(l *layer) bool { return l.unreadEdits })
}

// top plans the folder that is built, with what a Flux Kustomization adds to it.
func (p *plan) top(dir *artifact.Node, generated []*artifact.Node, o Options) *layer {
	l := p.read(dir)
	for _, entry := range generated {
		relative, _ := filepath.Rel(dir.Path(), entry.Path()) // Both start at the root.
		l.Resources, l.generated = append(l.Resources, filepath.ToSlash(relative)), true
	}
	p.stack = append(p.stack, dir)
	p.follow(l, o)
	l.Namespace = cmp.Or(o.Overlay.TargetNamespace, l.Namespace)
	l.NamePrefix = cmp.Or(o.Overlay.NamePrefix, l.NamePrefix)
	l.NameSuffix = cmp.Or(o.Overlay.NameSuffix, l.NameSuffix)
	for i, entry := range o.Overlay.Components {
		at := o.Spec.Below(fmt.Sprintf("/components/%d", i))
		if !fluxkustomize.IsLocalRelativePath(entry) {
			p.report(at(""), "write its path from the Kustomization's spec.path", "the component %s is not a relative path, which Flux requires", entry)
		} else if _, err := dir.Lookup(entry); err == nil || !o.Overlay.IgnoreMissingComponents {
			p.addComponent(l, entry, at)
		}
	}
	p.finish(l)
	p.checkLimits(l)
	return l
}

// include plans a folder that l refers to.
func (p *plan) include(l *layer, dir *artifact.Node, at inventory.Locator) bool {
	if i := slices.Index(p.stack, dir); i >= 0 {
		var names []string
		for _, visited := range p.stack[i:] {
			names = append(names, visited.Name())
		}
		p.report(at(""), "remove one of these entries", "the kustomizations form a loop: %s -> %s", strings.Join(names, " -> "), dir.Name())
		return false
	}
	included, known := p.layers[dir]
	if !known {
		if len(kustomizationFiles(dir)) == 0 {
			p.report(at(""), "add one that lists its files, or name the files here", "the folder %s has no kustomization.yaml", dir.Name())
			p.Problems[len(p.Problems)-1].MissingPath = path.Join(dir.Path(), "kustomization.yaml")
			return false
		}
		faults := len(p.Problems)
		p.Folders = append(p.Folders, dir.Disk())
		if included = p.read(dir); len(p.Problems) == faults && included.CheckEmpty() != nil {
			p.fail(policy.Finding{Rule: policy.BuildFailed, Position: included.locate(""), Message: "the kustomization is empty", Fix: "write resources: [] in it"})
		}
		p.stack = append(p.stack, dir)
		p.follow(included, Options{})
		p.finish(included)
		p.stack = p.stack[:len(p.stack)-1]
	}
	l.size.add(included.size)
	l.partial = l.partial || included.partial
	return true
}

// follow checks and rewrites every path in l.
func (p *plan) follow(l *layer, o Options) {
	written := l.Kustomization
	l.Resources, l.Bases, l.Components = nil, nil, nil //nolint:staticcheck // Repositories still use bases.
	item := func(list string, i int) inventory.Locator { return l.locate.Below(fmt.Sprintf("/%s/%d", list, i)) }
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
	late := p.followPatches(l, o)
	p.followFiles(l)
	l.Generators = p.inlinePlugins(l, "generators", l.Generators)
	l.Transformers = append(late, p.inlinePlugins(l, "transformers", l.Transformers)...)
	l.Validators = p.inlinePlugins(l, "validators", l.Validators)
	l.size.add(size{objects: len(l.ConfigMapGenerator) + len(l.SecretGenerator) + len(l.Generators)})
}

// find returns the node that an entry of l names, or reports why there is none.
func (p *plan) find(l *layer, entry string, at inventory.Locator) *artifact.Node {
	found, err := p.cache.lookup(l.dir, entry)
	switch {
	case err == nil && !isURL(entry):
		p.shown[filepath.Join(mounted(l.dir), entry)] = found
		return found
	case isRemote(entry):
		p.remote(entry, at)
		l.partial, l.unreadEdits = true, true
	default:
		problem := policy.Finding{Rule: policy.BuildFailed, Position: at(""), Message: entry + " " + err.Error()}
		if errors.Is(err, artifact.ErrMissing) {
			problem.MissingPath = path.Join(l.dir.Path(), entry)
		}
		problem.Fix = PathFix(err)
		if errors.Is(err, artifact.ErrOutside) {
			problem.Fix = fmt.Sprintf("keep the file within %s, or name the repository's root with --root", l.dir.Root().Name())
		}
		p.Problems = append(p.Problems, problem)
	}
	return nil
}

// PathFix advises on an error from looking up or reading a path.
func PathFix(err error) string {
	switch {
	case errors.Is(err, artifact.ErrMissing):
		return "correct the path, commit the file, or remove the entry"
	case errors.Is(err, artifact.ErrExcluded):
		return "take it back in with a ! pattern, or move it"
	case errors.Is(err, artifact.ErrLink):
		return "name the link's target, or commit the files in its place"
	case errors.Is(err, artifact.ErrNotFolder):
		return "name the folder that holds the file"
	case errors.Is(err, artifact.ErrSparse):
		return "add its folder to spec.sparseCheckout"
	case errors.Is(err, yamlfile.ErrTooLarge):
		return "split the file"
	}
	return "put a readable file or folder there, within the repository"
}

func (p *plan) addResource(l *layer, entry string, at inventory.Locator) {
	edits := l.unreadEdits
	found := p.find(l, entry, at)
	l.unreadEdits = edits // A resource only adds objects.
	if found == nil || found.IsDir() && !p.include(l, found, at) {
		return
	}
	if !found.IsDir() {
		text, objects := p.readYAML(l, found)
		l.texts[found] = text
		l.size.add(size{objects: objects})
		p.Files = append(p.Files, found.Disk())
	} else if included := p.layers[found]; included.Kind == types.ComponentKind {
		problem := policy.Finding{Rule: policy.BuildFailed, Position: at(""), Message: found.Name() + " is a Component, which cannot be a resource", Fix: "list it under components"}
		if l.generated {
			problem.Position = included.locate("/kind")
			problem.Fix = fmt.Sprintf("move it out of %s, or give that folder a kustomization.yaml", l.dir.Name())
		}
		p.fail(problem)
	}
	// With this prefix kustomize cannot take the entry for a Git address.
	l.Resources = append(l.Resources, "./"+entry)
	l.resources = append(l.resources, found)
}

func (p *plan) addComponent(l *layer, entry string, at inventory.Locator) {
	if found := p.find(l, entry, at); found != nil && p.include(l, found, at) {
		l.Components = append(l.Components, "./"+entry)
		l.components = append(l.components, found)
	}
}

// readYAML reads a file that kustomize will parse for l, and checks it against the limits.
func (p *plan) readYAML(l *layer, file *artifact.Node) (data []byte, objects int) {
	data, err := p.cache.read(file)
	if err != nil {
		p.fail(fileProblem(file, err))
	}
	measured, problems := p.cache.measure(file.Name(), data)
	if len(problems) > 0 {
		p.fail(problems...)
		return nil, 0
	}
	l.size.add(size{bytes: measured.Bytes})
	return data, measured.Objects
}
