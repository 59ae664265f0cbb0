package build

import (
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
)

// kustomize builds dir. generated lists its resources if it has no kustomization file.
func kustomize(dir *artifact.Node, generated []*artifact.Node, o Options) (result Result) {
	p := newPlan()
	defer func() {
		// kustomize panics on some malformed objects.
		if cause := recover(); cause != nil {
			result = p.explain(p.layers[dir], fmt.Errorf("%v", cause))
		}
	}()
	top := p.top(dir, generated, o)
	switch {
	case o.Plain && top.Kind == types.ComponentKind:
		return Result{Skipped: 1}
	case p.failed():
		return p.Result
	}
	built, err := p.runTop(top)
	if err != nil && len(p.Problems) > 0 {
		p.loosenPatches()
		built, err = p.runTop(top)
	}
	if err != nil && !p.fullSchema && p.mergesLists() {
		p.fullSchema = true
		built, err = p.runTop(top)
	}
	if err != nil {
		return p.explain(top, err)
	}
	tracer := newTracer(p.layers, top)
	var list []Resource
	for _, b := range built {
		r, err := convert(b)
		if err != nil {
			return p.explain(top, err)
		}
		r.Locate = tracer.locator(r.Kind, r.Namespace, r.Name)
		list = append(list, r)
	}
	p.Resources = list
	if p.refuseDuplicates(); p.failed() {
		p.Resources = nil
	}
	return p.Result
}

func (p *plan) run(dir *artifact.Node) ([]*resource.Resource, error) {
	defer lockSchema(p.fullSchema)()
	k := krusty.MakeKustomizer(&krusty.Options{
		Reorder:          krusty.ReorderOptionNone,
		LoadRestrictions: types.LoadRestrictionsNone,
		PluginConfig:     types.DisabledPluginConfig(),
	})
	built, err := k.Run(planFS{filesys.MakeFsInMemory(), p, dir.Root()}, mounted(dir))
	if err != nil {
		return nil, err
	}
	return built.Resources(), nil
}

// explain turns kustomize's error, which has no usable position, into Problems.
func (p *plan) explain(top *layer, err error) Result {
	lacksFiles := len(p.Problems) > 0
	options := manifest.Options{UniqueKeys: strings.Contains(err.Error(), "already defined at line")}
	seen := map[input]bool{}
	for _, in := range p.inputs {
		if seen[in] {
			continue
		}
		seen[in] = true
		data, _ := in.file.Read() // The plan has reported a file that cannot be read.
		docs, problems := manifest.Read(in.file.Name(), data, options)
		if p.fail(problems); in.resource {
			p.Problems = append(p.Problems, strays(docs, "take the file off the kustomization's resources")...)
		}
	}
	if p.failed() {
		return p.Result
	}
	problem := Problem{Position: p.blame(top, err.Error()), Message: "kustomize failed: " + p.tidy(top, err)}
	if lacksFiles {
		problem.Incomplete, problem.Message = true, "kustomize failed without the files that were left out: "+p.tidy(top, err)
	}
	p.Problems = append(p.Problems, problem)
	return p.Result
}

// blame returns the innermost kustomization that an error names, and in it the
// patch, if one does not parse or the error names its object.
func (p *plan) blame(top *layer, message string) manifest.Position {
	culprit, last := top, -1
	for dir, l := range p.layers {
		if i := strings.LastIndex(message, "path '"+mounted(dir)+"'"); i > last {
			culprit, last = l, i
		}
	}
	for _, candidate := range slices.Concat(culprit.early, culprit.late) {
		if position, ok := candidate.causes(message); ok {
			return position
		}
	}
	return culprit.locate("")
}

// tidy drops the chain of "accumulating resources" that precedes the cause.
func (p *plan) tidy(l *layer, err error) string {
	message := err.Error()
	for _, step := range []string{"recursed accumulation of path '", "couldn't make target for path '"} {
		if i := strings.LastIndex(message, step); i >= 0 {
			_, message, _ = strings.Cut(message[i:], "': ")
		}
	}
	message = strings.NewReplacer(
		"accumulating resources: ", "", "accumulation err='", "", mount+"/", "", mount, l.dir.Root().Name(),
	).Replace(message)
	message, _, _ = strings.Cut(message, "': must build at directory")
	const longest = 400
	if runes := []rune(strings.Join(strings.Fields(message), " ")); len(runes) > longest {
		return string(runes[:longest/2]) + " ... " + string(runes[len(runes)-longest/2:])
	}
	return strings.Join(strings.Fields(message), " ")
}
