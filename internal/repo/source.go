package repo

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
	"github.com/helmlatch/helmlatch/policy"
)

// maxSourceDepth ends a loop of sources that copy or include each other.
const maxSourceDepth = 4

// sources finds the files of the sources of one entry point.
type sources struct {
	*start
	// asked has those that were looked for.
	asked     map[flux.SourceRef][]string
	artifacts map[string]source
	// unfetched has what submodules returns.
	unfetched map[string][]gap
}

// source is the files of a Flux source, as far as they are at hand.
type source struct {
	// root is nil if none of them is.
	root    *artifact.Node
	gaps    []gap
	failure *policy.Finding
}

// gap is a folder of an artifact that a source which is not at hand would fill, or a submodule that is not checked out.
type gap struct {
	path   string
	source flux.SourceRef
	// submodule is its path in the repository.
	submodule string
}

// String names what is not at hand.
func (g gap) String() string {
	if g.submodule != "" {
		return "the submodule " + g.submodule + ", which is not checked out"
	}
	return g.source.String() + ", which is not this repository"
}

// explain turns a finding into the want of the gap's files.
func (g gap) explain(p policy.Finding) policy.Finding {
	if g.submodule == "" {
		return lacking(g.source, p)
	}
	p.Rule, p.Lacks, p.Fix = policy.IncompleteInput, []string{g.submodule}, "run git submodule update --init --recursive"
	return p
}

// lacking turns a finding into the want of a source's files.
func lacking(s flux.SourceRef, p policy.Finding) policy.Finding {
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

// softened returns the findings of a build, in which a path that a gap may hold is unknown and not missing.
func (s source) softened(problems []policy.Finding) []policy.Finding {
	problems = slices.Clone(problems)
	for i, p := range problems {
		if g, ok := s.gapAt(p.MissingPath); ok && p.MissingPath != "" {
			problems[i] = g.explain(p)
		}
	}
	return problems
}

// markIncomplete says what the build of a Kustomization's folder lacks, if the artifact has gaps.
func (s source) markIncomplete(built build.Result, dir *artifact.Node, o *inventory.Object) build.Result {
	built.Problems = s.softened(built.Problems)
	// A kustomization.yaml names what it takes from a submodule, so that was found missing.
	if g, ok := s.gapAt(dir.Path()); ok && len(built.Problems) == 0 && (g.submodule == "" || !build.HasKustomization(dir)) {
		built.Problems = append(built.Problems, g.explain(findingAt(o, "/spec/sourceRef/name", policy.IncompleteInput,
			fmt.Sprintf("Kustomization %s was rendered without the files of %s", o.ID(), g), "")))
	}
	return built
}

var submodulePath = regexp.MustCompile(`(?m)^\s*path\s*=\s*"?(.+?)"?\s*$`)

// submodules returns those of a checkout that have no files.
func (s *sources) submodules(dir string) []gap {
	gaps, known := s.unfetched[dir]
	if known {
		return gaps
	}
	text, _ := yamlfile.ReadFile(filepath.Join(dir, ".gitmodules")) // Most repositories have none.
	for _, match := range submodulePath.FindAllSubmatch(yamlfile.Text(text), -1) {
		if name := layout.CleanPath(string(match[1])); name != "." {
			if entries, _ := os.ReadDir(filepath.Join(dir, name)); len(entries) == 0 {
				gaps = append(gaps, gap{path: name, submodule: name})
			}
		}
	}
	s.unfetched[dir] = slices.Clip(gaps)
	return s.unfetched[dir]
}

// own returns the files of this repository as the entry point's source has them.
func (s *sources) own(home *scope) *artifact.Node {
	ref := s.seed.source
	ref.Kind = cmp.Or(ref.Kind, string(flux.KindGitRepository))
	return s.checkedOut(home, ref, s.seed.root, 0).root
}

// find finds the files of a source in the cluster where it is defined.
func (s *sources) find(home *scope, ref flux.SourceRef, depth int) source {
	s.asked[ref] = nil
	dir, found := s.given[ref]
	if !found && s.isOwn(home, ref) {
		dir, found = s.seed.root, true
	}
	switch {
	case depth > maxSourceDepth:
	case found:
		return s.checkedOut(home, ref, dir, depth)
	case ref.Kind == "ExternalArtifact":
		for _, o := range home.generators {
			if recipe, ok := s.recipe(home, o, ref, depth); ok {
				return s.assemble(o, recipe, artifact.Filter{NoIgnoreFiles: true})
			}
		}
	}
	return source{gaps: []gap{{path: ".", source: ref}}}
}

// checkedOut applies what a source's spec leaves out and includes to its folder.
func (s *sources) checkedOut(home *scope, ref flux.SourceRef, dir string, depth int) source {
	o := home.Get(ref.Ref())
	spec, _ := flux.DecodeSpec[flux.FilesSpec](home.json(ref.Ref())) // The source need not be among the manifests.
	filter := artifact.Filter{
		Ignore: spec.Ignore, Sparse: strings.Join(spec.SparseCheckout, "\n"),
		Bucket: ref.Kind == "Bucket", NoDefaults: ref.Kind == "Bucket", NoLinks: ref.Kind == string(flux.KindGitRepository), Assumed: o == nil,
	}
	// source-controller does not unpack such a layer, so it cannot filter it.
	if spec.LayerSelector.Operation == "copy" {
		filter = artifact.Filter{NoIgnoreFiles: true, NoDefaults: true}
	}
	own := source{root: s.open(dir, filter)}
	if o == nil || spec.RecurseSubmodules || !o.Is(flux.KindGitRepository) {
		own.gaps = s.submodules(dir)
	}
	recipe := []copyStep{{source: own, from: "**"}}
	for i, include := range spec.Include {
		other := s.find(home, flux.SourceRef{Kind: "GitRepository", Namespace: ref.Namespace, Name: include.Repository.Name}, depth+1)
		to := layout.CleanPath(cmp.Or(include.ToPath, include.Repository.Name))
		if other.root == nil {
			own.gaps = append(own.gaps, gap{path: to, source: flux.SourceRef{Kind: "GitRepository", Namespace: ref.Namespace, Name: include.Repository.Name}})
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
	return s.assemble(o, recipe, artifact.Filter{Ignore: filter.Ignore, NoDefaults: true})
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
func (s *sources) assemble(o *inventory.Object, recipe []copyStep, filter artifact.Filter) source {
	key := fmt.Sprint(o.ID(), recipe)
	made, known := s.artifacts[key]
	if known {
		return made
	}
	for _, step := range recipe {
		for _, g := range step.source.gaps {
			if step.from != "**" {
				// A pattern takes nothing from a gap that lies outside its folder.
				if _, overlaps := (source{gaps: []gap{g}}).gapAt(folderOfPattern(step.from)); !overlaps {
					continue
				}
				g.path = "."
			}
			g.path = path.Join(step.to, g.path)
			made.gaps = append(made.gaps, g)
		}
		if made.failure = cmp.Or(made.failure, step.source.failure); step.source.root == nil {
			continue
		}
		made.root = cmp.Or(made.root, artifact.Open("", s.name, filter))
		if err := made.root.Copy(step.source.root, step.from, step.to, step.exclude); err != nil && made.failure == nil {
			p := findingAt(o, step.field, policy.BuildFailed, fmt.Sprintf("%s %s cannot copy: %v", o.Kind, o.ID(), err), build.PathFix(err))
			if _, inGap := step.source.gapAt(folderOfPattern(step.from)); inGap {
				p.Rule = policy.IncompleteInput
			}
			made.failure = &p
		}
	}
	s.artifacts[key] = made
	return made
}
