package repo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/policy"
)

// maxSourceDepth ends a loop of sources that copy or include each other.
const maxSourceDepth = 4

// source is the files of a Flux source, as far as they are at hand.
type source struct {
	// root is nil if none of them is.
	root    *artifact.Node
	gaps    []gap
	failure *policy.Finding
}

// gap is a folder of an artifact that a source which is not at hand would fill.
type gap struct {
	path   string
	source layout.Source
}

// lacking turns a finding into the want of a source's files.
func lacking(s layout.Source, p policy.Finding) policy.Finding {
	p.Rule, p.Lacks = policy.IncompleteInput, []string{s.String()}
	p.Fix = fmt.Sprintf("get its files at the revision that it names, and pass --source %s=DIR or, for a folder of this repository, add to .helmlatch.yaml `sources: {%[1]s: DIR}`", s)
	return p
}

func (s source) gapAt(dir string) (gap, bool) {
	for _, g := range s.gaps {
		if a, b := path.Join("/", g.path), path.Join("/", dir); layout.Within(a, b) || layout.Within(b, a) {
			return g, true
		}
	}
	return gap{}, false
}

// excuse marks the build of an artifact with gaps as incomplete, not failed.
func (s source) excuse(built build.Result, dir *artifact.Node, o Object) build.Result {
	if len(s.gaps) == 0 {
		return built
	}
	built.Problems = slices.Clone(built.Problems)
	for i, p := range built.Problems {
		if p.PathMissing {
			built.Problems[i] = lacking(s.gaps[0].source, p)
		}
	}
	if g, ok := s.gapAt(dir.Path()); ok && len(built.Problems) == 0 {
		built.Problems = append(built.Problems, lacking(g.source, policy.Finding{
			Rule: policy.BuildFailed, Position: o.Locate("/spec/sourceRef/name"),
			Message: fmt.Sprintf("Kustomization %s was rendered without the files of %s, which is not this repository", o.id(), g.source),
		}))
	}
	return built
}

// source finds the files of a source in the cluster where it is defined.
func (w *walk) source(home *scope, ref layout.Source, depth int) source {
	w.asked[ref] = nil
	dir, found := w.sources[ref]
	if !found && w.isOwn(home, ref) {
		dir, found = w.seed.root, true
	}
	switch {
	case depth > maxSourceDepth:
	case found:
		return w.checkedOut(home, ref, dir, depth)
	case ref.Kind == "ExternalArtifact":
		for _, o := range home.generators {
			if recipe, ok := w.recipe(home, o, ref, depth); ok {
				return w.assemble(o, recipe, artifact.Filter{NoIgnoreFiles: true})
			}
		}
	}
	return source{gaps: []gap{{".", ref}}}
}

// checkedOut applies what a source's spec leaves out and includes to its folder.
func (w *walk) checkedOut(home *scope, ref layout.Source, dir string, depth int) source {
	var definition struct {
		Spec struct {
			Ignore         string
			SparseCheckout []string
			LayerSelector  struct{ Operation string }
			Include        []struct {
				Repository       struct{ Name string }
				FromPath, ToPath string
			}
		}
	}
	o, known := home.get(objectKey{ref.Kind, ref.Namespace, ref.Name})
	_ = json.Unmarshal(o.JSON, &definition) // The source need not be among the manifests.
	filter := artifact.Filter{
		Ignore: definition.Spec.Ignore, Sparse: strings.Join(definition.Spec.SparseCheckout, "\n"),
		Bucket: ref.Kind == "Bucket", NoDefaults: ref.Kind == "Bucket", Assumed: !known,
	}
	// source-controller does not unpack such a layer, so it cannot filter it.
	if definition.Spec.LayerSelector.Operation == "copy" {
		filter = artifact.Filter{NoIgnoreFiles: true, NoDefaults: true}
	}
	own := source{root: w.open(dir, filter)}
	recipe := []copyStep{{source: own, from: "**"}}
	for i, include := range definition.Spec.Include {
		other := w.source(home, layout.Source{Kind: "GitRepository", Namespace: ref.Namespace, Name: include.Repository.Name}, depth+1)
		to := layout.CleanPath(cmp.Or(include.ToPath, include.Repository.Name))
		if other.root == nil {
			own.gaps = append(own.gaps, gap{to, layout.Source{Kind: "GitRepository", Namespace: ref.Namespace, Name: include.Repository.Name}})
			continue
		}
		recipe = append(recipe, copyStep{
			source: other, from: path.Join(layout.CleanPath(include.FromPath), "**"), to: to, field: fmt.Sprintf("/spec/include/%d", i),
		})
	}
	if len(recipe) == 1 {
		return own
	}
	recipe[0].source = own
	return w.assemble(o, recipe, artifact.Filter{Ignore: filter.Ignore, NoDefaults: true})
}

// copyStep puts files of one source into an artifact.
type copyStep struct {
	source   source
	from, to string
	exclude  []string
	// field is where the step was written.
	field string
}

// assemble makes each artifact once, so that builds from it are not repeated.
func (w *walk) assemble(o Object, recipe []copyStep, filter artifact.Filter) source {
	key := fmt.Sprint(o.id(), recipe)
	made, known := w.artifacts[key]
	if known {
		return made
	}
	for _, step := range recipe {
		for _, g := range step.source.gaps {
			if step.from != "**" {
				g.path = "."
			}
			made.gaps = append(made.gaps, gap{path.Join(step.to, g.path), g.source})
		}
		if made.failure = cmp.Or(made.failure, step.source.failure); step.source.root == nil {
			continue
		}
		made.root = cmp.Or(made.root, artifact.Open("", w.name, filter))
		if err := made.root.Copy(step.source.root, step.from, step.to, step.exclude); err != nil && made.failure == nil {
			p := o.problem(step.field, policy.BuildFailed, fmt.Sprintf("%s %s cannot copy: %v", o.Kind, o.id(), err), build.PathFix(err))
			if len(step.source.gaps) > 0 {
				p.Rule = policy.IncompleteInput
			}
			made.failure = &p
		}
	}
	w.artifacts[key] = made
	return made
}
