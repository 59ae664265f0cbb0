package repo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/kustomize"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/policy"
)

// builder gives the job that builds a Kustomization or a ResourceSet from the objects known so far.
type builder struct {
	*Options
	sources *sources
}

func (b builder) job(s *step) job {
	switch o := s.object; {
	case s.depth > maxDepth:
		return refusal(o, "", policy.BuildFailed, fmt.Sprintf("%s %s is nested deeper than the limit of %d levels", o.Kind, o.ID(), maxDepth), "")
	case o.Is(graph.KindResourceSet):
		return b.resourceSetJob(s)
	}
	return b.kustomizationJob(s)
}

// failing is the job of a step that gives nothing but a finding. That is located only if the job runs.
func failing(message string, problem func() policy.Finding) job {
	return job{inputs: message, run: func() *rendering { return &rendering{problems: []policy.Finding{problem()}} }}
}

func refusal(o *inventory.Object, field, rule, message, fix string) job {
	return failing(message, func() policy.Finding { return findingAt(o, field, rule, message, fix) })
}

func reporting(p policy.Finding) job {
	return failing(p.Message, func() policy.Finding { return p })
}

// kustomizationJob gathers what a Kustomization needs from the objects known so far.
func (b builder) kustomizationJob(s *step) job {
	o := s.object
	if refused, ok := checkSpec(s); !ok {
		return refused
	}
	src := b.sources.find(s.home, s.spec.SourceRef, 0)
	switch {
	case src.failure != nil:
		return reporting(*src.failure)
	case src.root == nil:
		missing := src.gaps[0]
		message := fmt.Sprintf("Kustomization %s was not rendered: its files come from %s", o.ID(), missing)
		quiet := isPinned(s.home.json(missing.source.Ref())) && !slices.ContainsFunc(s.spec.Patches, func(p kustomize.Patch) bool {
			if p.Target == nil {
				return strings.Contains(p.Patch, ".fluxcd.io/v")
			}
			return p.Target.Name != "" && build.IsFluxKind(p.Target.Kind)
		})
		return failing(fmt.Sprint(message, quiet), func() policy.Finding {
			p := missing.explain(findingAt(o, "/spec/sourceRef/name", policy.IncompleteInput, message, ""))
			p.Quiet = quiet
			return p
		})
	}
	dir, err := src.root.Lookup(layout.CleanPath(s.spec.Path))
	if err == nil && !dir.IsDir() {
		err = artifact.ErrNotFolder
	}
	if err != nil {
		return b.pathRefusal(s, src, err)
	}
	if loop := s.loopThrough(dir); loop != "" {
		return refusal(o, "/spec/path", policy.BuildFailed, "the paths of Kustomizations form an endless loop: "+loop,
			"change a path, so that none of them applies the folder that it comes from")
	}
	post := b.postBuild(s)
	return job{inputs: fmt.Sprintf("%p %s %s %v", dir, o.JSON, post.inputs(), src.gaps), run: func() *rendering {
		built := build.Folder(dir, build.Options{Cache: b.Cache, Overlay: s.spec.Overlay, Private: o.Private, Spec: inventory.Locator(o.Locate).Below("/spec")})
		made := post.apply(src.markIncomplete(built, dir, o))
		made.dir = dir
		return made
	}}
}

// isPinned reports whether a source names a published version. One that follows a branch or an
// OCI tag such as latest is worked on beside this repository, and changes the cluster with no commit here.
func isPinned(source []byte) bool {
	ref := valueAt(source, "/spec/ref")
	tag := ref.Get("tag").Str
	_, notVersion := graph.ParseVersion(tag)
	return notVersion == nil || tag != "" && valueAt(source, "/kind").Str == string(flux.KindGitRepository) || ref.Get("commit").Str+ref.Get("digest").Str+ref.Get("semver").Str != "" || strings.HasPrefix(ref.Get("name").Str, "refs/tags/")
}

// checkSpec refuses a Kustomization whose spec does not say what to build.
func checkSpec(s *step) (job, bool) {
	o := s.object
	if fault := s.spec.Fault; fault != nil {
		message, fix := Retyped(o, fault.Field)
		return refusal(o, fault.Field, policy.BuildFailed, cmp.Or(message, fmt.Sprintf("%s: %v", o.Ref(), fault)), cmp.Or(fix, fieldFix)), false
	}
	if s.spec.SourceRef.Kind == "" || s.spec.SourceRef.Name == "" {
		return refusal(o, "/spec/sourceRef", policy.IncompleteInput,
			fmt.Sprintf("Kustomization %s was not rendered: it has no sourceRef with a kind and a name", o.ID()),
			"if the file is a patch, check the folder that applies it"), false
	}
	var refused job
	for _, field := range []string{"/spec/components", "/spec/sourceRef", "/spec/path"} {
		eachVariable(valueAt(o.JSON, field), field, func(field, variable string) {
			refused = failing(fmt.Sprint(field, variable, o.Final, o.VariableFix), func() policy.Finding { return variableProblem(o, field, variable) })
		})
	}
	return refused, refused.run == nil
}

func (b builder) pathRefusal(s *step, src source, err error) job {
	o := s.object
	message := fmt.Sprintf("the path %s of Kustomization %s %v", s.spec.Path, o.ID(), err)
	if gap, ok := src.gapAt(layout.CleanPath(s.spec.Path)); ok {
		return reporting(gap.explain(findingAt(o, "/spec/path", policy.IncompleteInput, fmt.Sprintf("%s here: it may come from %s", message, gap), "")))
	}
	if b.sources.seed.detached && src.root.Disk() == b.sources.seed.root {
		return refusal(o, "/spec/path", policy.IncompleteInput, message+" here, so it was not rendered", "name the repository's root with --root")
	}
	if b.sources.start.isNone() && errors.Is(err, artifact.ErrMissing) {
		return refusal(o, "/spec/path", policy.IncompleteInput, message+" here, so it was not rendered", "correct the path, or name the cluster's folder as an argument")
	}
	fix := build.PathFix(err)
	switch {
	case !errors.Is(err, artifact.ErrMissing):
	case src.root.Disk() == "":
		fix = "correct the path, or copy the folder into " + s.spec.SourceRef.String()
	default:
		fix = fmt.Sprintf("correct the path; if paths do not start at %s, name the root with --root", rootName(src.root))
	}
	return refusal(o, "/spec/path", policy.BuildFailed, message, fix)
}

func rootName(root *artifact.Node) string {
	if root.Name() == "." {
		return "the working directory"
	}
	return root.Name()
}
