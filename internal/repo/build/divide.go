package build

import (
	"bytes"
	"slices"

	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
)

// groupSize is how many resources kustomize gets at once, where they can be
// divided: its time grows with the square of their number.
const groupSize = 32

// separator is a line between two YAML documents.
const separator = "\n---\n"

// separable reports whether k treats each resource without regard to the others.
// A new name changes what refers to it, and a patch with no target must match.
func separable(k types.Kustomization) bool {
	if slices.ContainsFunc(k.Patches, func(p types.Patch) bool { return p.Target == nil }) {
		return false
	}
	k.Resources, k.Patches, k.Labels, k.Images, k.Namespace = nil, nil, nil, nil, ""
	k.CommonAnnotations, k.MetaData = nil, nil
	return k.CheckEmpty() != nil
}

// runTop builds the top of the plan, a part at a time if it is large.
//
//nolint:staticcheck // Repositories still use vars.
func (p *plan) runTop(top *layer) (built []*resource.Resource, err error) {
	for _, l := range p.layers {
		// These reach from one base into the others.
		if len(l.Configurations)+len(l.Crds)+len(l.Vars) > 0 {
			return p.run(top.dir)
		}
	}
	err = p.divide(top.dir, func() error {
		part, err := p.run(top.dir)
		built = append(built, part...)
		return err
	})
	return built, err
}

// divide narrows what kustomize sees of a file or folder to each of its parts
// in turn, and calls build for each.
func (p *plan) divide(n *artifact.Node, build func() error) error {
	l := p.layers[n]
	switch {
	case p.sizes[n] <= groupSize, l != nil && !separable(l.Kustomization):
		return build()
	case l == nil:
		return p.divideFile(n, build)
	}
	all := l.Resources
	defer func() {
		l.Resources = all
		p.finish(l)
	}()
	for start, end := 0, 0; start < len(all); start = end {
		size := p.sizes[l.resources[start]]
		for end = start + 1; end < len(all) && size+p.sizes[l.resources[end]] <= groupSize; end++ {
			size += p.sizes[l.resources[end]]
		}
		l.Resources = all[start:end]
		p.finish(l)
		// An entry that is too large for a group is alone in it.
		if err := p.divide(l.resources[start], build); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) divideFile(file *artifact.Node, build func() error) error {
	data, err := file.Read()
	if err != nil {
		return err
	}
	defer delete(p.excerpts, file)
	for documents := range slices.Chunk(bytes.SplitAfter(data, []byte(separator)), groupSize) {
		p.excerpts[file] = bytes.Join(documents, nil)
		if err := build(); err != nil {
			return err
		}
	}
	return nil
}

// groups divides a listing into parts that are built, and fail, on their own.
func (o Overlay) groups(entries []*artifact.Node) (groups [][]*artifact.Node) {
	if !separable(types.Kustomization{NamePrefix: o.NamePrefix, NameSuffix: o.NameSuffix, Patches: o.Patches}) || len(o.Components) > 0 {
		return [][]*artifact.Node{entries}
	}
	var files []*artifact.Node
	for _, entry := range entries {
		if entry.IsDir() {
			groups = append(groups, []*artifact.Node{entry})
		} else {
			files = append(files, entry)
		}
	}
	return slices.AppendSeq(groups, slices.Chunk(files, groupSize))
}

func inParallel[T any](inputs []T, build func(T) Result) []Result {
	results := make([]Result, len(inputs))
	parallel.Each(len(inputs), func(i int) { results[i] = build(inputs[i]) })
	return results
}
