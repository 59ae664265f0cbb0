package build

import (
	"bytes"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
)

const strayFix = "move the file out of the Kustomization's path, exclude it in .sourceignore, or add a kustomization.yaml that leaves it out"

func kustomizationFiles(dir *artifact.Node) []*artifact.Node {
	var files []*artifact.Node
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if file, err := dir.Lookup(name); err == nil && !file.IsDir() {
			files = append(files, file)
		}
	}
	return files
}

// listing is the kustomization.yaml that Flux generates for a folder with none:
// each YAML file below it, and each folder that has a kustomization of its own.
type listing struct {
	Result
	plain   bool
	entries []*artifact.Node
}

func scan(dir *artifact.Node, plain bool) *listing {
	l := &listing{plain: plain}
	l.walk(dir, false)
	return l
}

func (l *listing) walk(dir *artifact.Node, templates bool) {
	children, err := dir.Children()
	if err != nil {
		l.Problems = append(l.Problems, fileProblem(dir, err))
	}
	chart := l.plain && slices.ContainsFunc(children, func(c *artifact.Node) bool { return c.Base() == "Chart.yaml" })
	for _, child := range children {
		switch {
		case child.IsClutter():
		case !child.IsDir():
			l.addFile(child, templates)
		case !templates && len(kustomizationFiles(child)) > 0:
			l.entries = append(l.entries, child)
		default:
			l.walk(child, templates || chart && child.Base() == "templates")
		}
	}
}

func (l *listing) addFile(file *artifact.Node, template bool) {
	extension := path.Ext(file.Base())
	wanted := extension == ".yaml" || extension == ".yml" || l.plain && extension == ".json"
	target, err := file.Resolve()
	unread := Problem{Incomplete: true, Fix: "Flux leaves links out of its artifacts: commit the files themselves, or remove the link"}
	switch {
	case err != nil && (wanted || extension == ""):
		unread.Message = "the link was not read: it " + err.Error()
		if errors.Is(err, artifact.ErrMissing) {
			unread.Message = "the link was not read: its target does not exist"
		}
	case err == nil && target.IsDir():
		unread.Message = "the link to a folder was not followed"
	case wanted && template:
		l.Skipped++
	case wanted:
		l.entries = append(l.entries, target)
	}
	if unread.Message != "" {
		unread.File = file.Name()
		l.Problems = append(l.Problems, unread)
	}
}

func fileProblem(n *artifact.Node, err error) Problem {
	return Problem{Position: manifest.Position{File: n.Name()}, Message: n.Name() + " " + err.Error()}
}

// readListed reads a file that a listing found.
func readListed(file *artifact.Node, o Options) Result {
	plain := o.Plain
	data, err := file.Read()
	if err != nil {
		return Result{Problems: []Problem{fileProblem(file, err)}}
	}
	mentionsFlux := func() bool { return bytes.Contains(data, []byte(".toolkit.fluxcd.io/")) }
	if path.Ext(file.Base()) == ".json" && plain && !mentionsFlux() {
		return Result{Skipped: 1}
	}
	name := file.Name()
	// With an overlay kustomize itself runs, and a patch may replace what is repeated.
	docs, problems := manifest.Read(name, data, manifest.Options{UniqueKeys: !plain && o.Overlay.empty()})
	var result Result
	result.Resources = resources(name, data, docs)
	// Thousands of small files are cheaper to read again for a finding than to keep.
	if len(result.Resources) == 1 && len(docs) == 1 {
		result.Resources[0].readAgain(file)
	}
	result.Resources = slices.DeleteFunc(result.Resources, isLocalConfig)
	if len(result.Resources) > 0 {
		result.Files = []string{file.Disk()}
	}
	switch {
	case !plain:
		result.fail(problems)
		result.Problems = append(result.Problems, strays(docs, strayFix)...)
	case len(problems) == 0 && len(result.Resources) == 0 && len(docs) > 0:
		result.Skipped = 1
	case !slices.ContainsFunc(problems, manifest.Problem.InTemplate):
		result.fail(problems)
	case mentionsFlux():
		result.Problems = []Problem{{
			Position: problems[0].Position, Incomplete: true,
			Message: "the file is a template, and was not checked", Fix: "render it and pass the output, as in: helm template . | helmlatch check -",
		}}
	default:
		result.Skipped = 1
	}
	return result
}

// readAgain makes the only resource of a file let go of the file's text.
func (r *Resource) readAgain(file *artifact.Node) {
	read := sync.OnceValue(func() *manifest.Document {
		data, _ := file.Read() // A file that has gone can still be named.
		docs, _ := manifest.Read(file.Name(), data, manifest.Options{Whole: true})
		return append(docs, &manifest.Document{})[0]
	})
	r.Whole = func() []byte { return read().JSON }
	r.Locate = func(field string) manifest.Position {
		position := read().Locate(field)
		position.File = file.Name()
		return position
	}
}

// strays returns a Problem for each document that kustomize would refuse.
func strays(docs []*manifest.Document, fix string) []Problem {
	var problems []Problem
	for _, d := range docs {
		var lacks string
		switch {
		case d.Kind == "":
			lacks = "kind"
		case d.APIVersion == "":
			lacks = "apiVersion"
		case d.Name == "" && !strings.HasSuffix(d.Kind, "List"):
			lacks = "metadata.name"
		default:
			continue
		}
		problems = append(problems, Problem{
			Position: d.Locate(""), Message: "the document is not a Kubernetes object: it has no " + lacks, Fix: fix,
		})
	}
	return problems
}

// isLocalConfig reports whether kustomize leaves the resource out of its output.
func isLocalConfig(r Resource) bool {
	if !bytes.Contains(r.JSON, []byte(konfig.IgnoredByKustomizeAnnotation)) {
		return false
	}
	var object struct {
		Metadata struct{ Annotations map[string]string }
	}
	_ = json.Unmarshal(r.JSON, &object) // A value that is no string is not "true".
	value := object.Metadata.Annotations[konfig.IgnoredByKustomizeAnnotation]
	return value != "" && value != "false"
}
