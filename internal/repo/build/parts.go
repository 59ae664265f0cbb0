package build

import (
	"regexp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// Part is a file, or a folder with a kustomization, read on its own.
type Part struct {
	Result
	Node *artifact.Node
	// Flux is set if it holds Flux objects, or would if it could be read.
	Flux bool
}

var (
	fluxObject = regexp.MustCompile(`apiVersion["']?\s*:\s*["']?[\w.]*(fluxcd|helmlatch)\.|kind["']?\s*:\s*["']?HelmRelease\b`)
	diffHunk   = regexp.MustCompile(`(?m)^@@ -\d+(,\d+)? \+\d+(,\d+)? @@`)
)

// Parts reads a folder that nobody named as manifests. Only what holds Flux
// objects can be at fault there; the rest may be any tool's. The Result has what
// belongs to no part.
func Parts(dir *artifact.Node, o Options) ([]Part, Result) {
	o.Plain = true
	l := &listing{plain: true, searching: true, skip: o.Skip, entries: []*artifact.Node{dir}}
	if len(kustomizationFiles(dir)) == 0 {
		l.entries = nil
		l.walk(dir, false)
	}
	parts := make([]Part, len(l.entries))
	parallel.Each(len(parts), func(i int) { parts[i] = readPart(l.entries[i], o) })
	return parts, l.Result
}

func readPart(entry *artifact.Node, o Options) Part {
	part := Part{Node: entry}
	if entry.IsDir() {
		part.Result = Folder(entry, o)
	} else {
		part.Result = readPlain(entry)
	}
	part.Flux = slices.ContainsFunc(part.Resources, func(r inventory.Object) bool { return r.JSON != nil && r.Kind != "Namespace" })
	if part.Flux && entry.IsDir() || len(part.Problems) == 0 {
		return part
	}
	if part.Flux = part.showsFlux(); !part.Flux {
		part.Result = Result{Skipped: 1}
	}
	return part
}

// showsFlux looks at the text of a part that could not be read whole.
func (p Part) showsFlux() bool {
	files := []*artifact.Node{p.Node}
	if p.Node.IsDir() {
		// The kustomization may misspell the very file that has the release.
		files, _ = p.Node.Children()
	}
	return slices.ContainsFunc(files, func(file *artifact.Node) bool {
		if file.IsDir() || file != p.Node && !yamlfile.IsYAML(file.Base()) {
			return false
		}
		return isFluxText(file.Read())
	}) || slices.ContainsFunc(p.Files, func(file string) bool { return isFluxText(yamlfile.ReadFile(file)) })
}

// isFluxText is true of a file that cannot be read, which may hold anything.
func isFluxText(data []byte, err error) bool {
	data = yamlfile.Text(data)
	return err != nil || fluxObject.Match(data) && !diffHunk.Match(data)
}

func isHidden(n *artifact.Node) bool { return n.IsDir() && strings.HasPrefix(n.Base(), ".") }
