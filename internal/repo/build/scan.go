package build

import (
	"bytes"
	"errors"
	"path"
	"regexp"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/konfig"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
	"github.com/helmlatch/helmlatch/policy"
)

func kustomizationFiles(dir *artifact.Node) []*artifact.Node {
	var files []*artifact.Node
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if !dir.Lists(name) {
			continue
		}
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
	plain bool
	// searching is set if nobody named the folder as manifests.
	searching bool
	skip      func(*artifact.Node) bool
	entries   []*artifact.Node
}

// each builds the entries one by one, in parallel, and adds up the results.
func (l *listing) each(build func(*artifact.Node) Result) Result {
	parts := make([]Result, len(l.entries))
	parallel.Each(len(parts), func(i int) { parts[i] = build(l.entries[i]) })
	all := Result{Resources: make([]inventory.Object, 0, len(parts))}
	for _, part := range parts {
		all.Add(part)
	}
	return all
}

func (l *listing) walk(dir *artifact.Node, templates bool) {
	children, err := dir.Children()
	if err != nil {
		l.Problems = append(l.Problems, fileProblem(dir, err))
	}
	chart := l.plain && slices.ContainsFunc(children, func(c *artifact.Node) bool { return c.Base() == "Chart.yaml" })
	for _, child := range children {
		switch {
		case l.plain && child.ExcludedByDefault(), l.searching && isHidden(child), l.skip != nil && l.skip(child):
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
	wanted := yamlfile.IsYAML(file.Base()) || l.plain && extension == ".json"
	target, err := file.Resolve()
	unread := policy.Finding{Rule: policy.IncompleteInput, Fix: "Flux leaves links out of its artifacts: commit the files themselves, or remove the link"}
	switch {
	case l.searching && !wanted:
	case errors.Is(err, artifact.ErrLink):
		if wanted || file.LeadsToFolder() {
			unread.Message, unread.Position.File = "the link was not followed, and Flux applies nothing through it", file.Name()
			l.Notices = append(l.Notices, unread)
		}
		return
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
		unread.Position.File = file.Name()
		l.Problems = append(l.Problems, unread)
	}
}

func fileProblem(n *artifact.Node, err error) policy.Finding {
	return policy.Finding{Rule: policy.BuildFailed, Position: graph.Position{File: n.Name()}, Message: n.Name() + " " + err.Error(), Fix: PathFix(err)}
}

// terraformDirective starts a line of a Terraform template. The parser may stumble far from it.
var terraformDirective = regexp.MustCompile(`(?m)^\s*%\{~? *(if|for) `)

// readPlain reads a file that need not be a manifest.
func readPlain(file *artifact.Node) Result {
	data, err := file.Read()
	if err != nil {
		return Result{Problems: []policy.Finding{fileProblem(file, err)}}
	}
	mentionsFlux := func() bool { return bytes.Contains(data, []byte(".toolkit.fluxcd.io/")) }
	if path.Ext(file.Base()) == ".json" && !mentionsFlux() {
		return Result{Skipped: 1}
	}
	name := file.Name()
	docs, problems := yamlfile.Read(name, data, yamlfile.Options{})
	result := Result{Resources: resources(name, data, docs)}
	// Thousands of small files are cheaper to read again for a finding than to keep.
	if len(result.Resources) == 1 && len(docs) == 1 {
		readAgain(&result.Resources[0], file)
	}
	if len(result.Resources) > 0 {
		result.Files = []string{file.Disk()}
	}
	switch {
	case len(problems) == 0 && len(result.Resources) == 0 && len(docs) > 0:
		result.Skipped = 1
	case len(problems) == 0 || !slices.ContainsFunc(problems, yamlfile.InTemplate) && !terraformDirective.Match(data):
		result.Problems = problems
	case mentionsFlux():
		result.Problems = []policy.Finding{{
			Position: problems[0].Position, Rule: policy.IncompleteInput,
			Message: "the file is a template, and was not checked", Fix: "render it and pass the output, as in: helm template . | helmlatch check -",
		}}
	default:
		result.Skipped = 1
	}
	return result
}

// readAgain makes the only resource of a file let go of the file's text.
func readAgain(r *inventory.Object, file *artifact.Node) {
	read := sync.OnceValue(func() *yamlfile.Document {
		data, _ := file.Read() // A file that has gone can still be named.
		docs, _ := yamlfile.Read(file.Name(), data, yamlfile.Options{Whole: true})
		return append(docs, &yamlfile.Document{})[0]
	})
	r.ReadWhole = func() []byte { return read().JSON }
	r.Locator = func(field string) graph.Position {
		position := read().Locate(field)
		position.File = file.Name()
		return position
	}
}
