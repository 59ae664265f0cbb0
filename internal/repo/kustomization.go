package repo

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/go-openapi/jsonpointer"
	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/policy"
)

// spec is the part of a Flux Kustomization that decides what it applies, and where.
type spec struct {
	build.Overlay
	Path           string         `json:"path"`
	SourceRef      layout.Source  `json:"sourceRef"`
	CommonMetadata commonMetadata `json:"commonMetadata"`
	KubeConfig     *struct {
		SecretRef, ConfigMapRef struct{ Name string }
	} `json:"kubeConfig"`
	PostBuild *struct {
		Substitute     map[string]string `json:"substitute"`
		SubstituteFrom []struct {
			Kind, Name string
		} `json:"substituteFrom"`
		SubstituteStrategy string
	} `json:"postBuild"`
}

// decodeSpec returns as much as it could decode, with the first error.
func decodeSpec(object []byte, namespace string) (spec, error) {
	var k struct {
		Spec spec `json:"spec"`
	}
	err := json.Unmarshal(object, &k)
	k.Spec.SourceRef.Namespace = cmp.Or(k.Spec.SourceRef.Namespace, namespace)
	return k.Spec, err
}

type commonMetadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func (m commonMetadata) apply(object []byte) []byte {
	if len(m.Labels)+len(m.Annotations) == 0 {
		return object
	}
	patch, _ := json.Marshal(map[string]commonMetadata{"metadata": m}) // Strings always encode.
	if patched, err := jsonpatch.MergePatch(object, patch); err == nil {
		return patched
	}
	return object
}

// failing is the job of a step that gives nothing but a finding. That is located only if the job runs.
func failing(message string, problem func() policy.Finding) job {
	return job{inputs: message, run: func() *batch { return &batch{problems: []policy.Finding{problem()}} }}
}

func refusal(o Object, field, rule, message, fix string) job {
	return failing(message, func() policy.Finding { return o.problem(field, rule, message, fix) })
}

func reporting(p policy.Finding) job {
	return failing(p.Message, func() policy.Finding { return p })
}

// sourceRefusal is the job of a step whose files are not at hand.
func sourceRefusal(o Object, field, message string, missing layout.Source) job {
	return failing(message, func() policy.Finding { return lacking(missing, o.problem(field, policy.IncompleteInput, message, "")) })
}

// kustomizationJob gathers what a Kustomization needs from the objects known so far.
func (w *walk) kustomizationJob(s *step) job {
	o := s.object
	if refused, ok := checkSpec(s); !ok {
		return refused
	}
	src := w.source(s.home, s.spec.SourceRef, 0)
	switch {
	case src.failure != nil:
		return reporting(*src.failure)
	case src.root == nil:
		missing := src.gaps[0].source
		return sourceRefusal(o, "/spec/sourceRef/name",
			fmt.Sprintf("Kustomization %s was not rendered: its files come from %s, which is not this repository", o.id(), missing), missing)
	}
	dir, err := src.root.Lookup(layout.CleanPath(s.spec.Path))
	if err == nil && !dir.IsDir() {
		err = errors.New("is not a folder")
	}
	if err != nil {
		return w.pathRefusal(s, src, err)
	}
	if loop := s.loopThrough(dir); loop != "" {
		return refusal(o, "/spec/path", policy.BuildFailed, "the paths of Kustomizations form an endless loop: "+loop,
			"change a path, so that none of them applies the folder that it comes from")
	}
	finish := w.finishing(s)
	return job{inputs: fmt.Sprintf("%p %s %s %v", dir, o.JSON, finish.inputs(), src.gaps), run: func() *batch {
		built := build.Folder(dir, build.Options{Cache: w.Cache, Overlay: s.spec.Overlay, Spec: build.Locator(o.Locate).Below("/spec")})
		b := finish.batch(src.excuse(built, dir, o))
		b.dir = dir
		return b
	}}
}

// checkSpec refuses a Kustomization whose spec does not say what to build.
func checkSpec(s *step) (job, bool) {
	o := s.object
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](s.specErr); ok {
		name := strings.Replace(wrong.Field, "Overlay.", "", 1)
		field := "/" + strings.ReplaceAll(name, ".", "/")
		if !strings.Contains(valueAt(o.JSON, field).Str, "${") {
			fix := "correct its type or its indentation"
			if wrong.Type.String() == "string" {
				fix = "put the value in quotes"
				valueAt(o.JSON, field).ForEach(func(key, _ gjson.Result) bool {
					_, advice := o.Retyped(strings.TrimSuffix(field+"/"+jsonpointer.Escape(key.Str), "/"))
					fix = cmp.Or(advice, fix)
					return advice == ""
				})
			}
			return refusal(o, field, policy.BuildFailed, fmt.Sprintf("%s of Kustomization %s cannot hold a %s", name, o.id(), wrong.Value), fix), false
		}
	}
	if s.spec.SourceRef.Kind == "" || s.spec.SourceRef.Name == "" {
		return refusal(o, "/spec/sourceRef", policy.IncompleteInput,
			fmt.Sprintf("Kustomization %s was not rendered: it has no sourceRef with a kind and a name", o.id()),
			"if the file is a patch, check the folder that applies it"), false
	}
	var refused job
	for _, field := range []string{"/spec/components", "/spec/sourceRef", "/spec/path"} {
		eachVariable(valueAt(o.JSON, field), field, func(field, variable string) {
			refused = reporting(variableProblem(o, field, variable))
		})
	}
	return refused, refused.run == nil
}

func (w *walk) pathRefusal(s *step, src source, err error) job {
	o := s.object
	message := fmt.Sprintf("the path %s of Kustomization %s %v", s.spec.Path, o.id(), err)
	if gap, ok := src.gapAt(layout.CleanPath(s.spec.Path)); ok {
		return sourceRefusal(o, "/spec/path", fmt.Sprintf("%s here: it may come from %s", message, gap.source), gap.source)
	}
	if w.seed.detached && src.root.Disk() == w.seed.root {
		return refusal(o, "/spec/path", policy.IncompleteInput, message+" here, so it was not rendered", "name the repository's root with --root")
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
