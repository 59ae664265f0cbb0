package manifest

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// reader turns one source into documents: one, or the items of a List.
type reader struct {
	source   *source
	options  Options
	docs     []*Document
	problems []Problem
}

func (r *reader) read() {
	s := r.source
	if err := checkEntries(s.text); err != nil {
		r.problems = append(r.problems, Problem{Position{File: s.file, Line: s.firstLine}, err.Error()})
		return
	}
	root, err := r.parse()
	if err != nil {
		r.problems = append(r.problems, s.syntaxProblem(err))
		return
	}
	if root == nil {
		return
	}
	if err := checkExtent(root, len(s.text)); err != nil {
		r.report(*err)
		return
	}
	r.add(root, "", &Document{})
}

func (r *reader) parse() (*yaml.Node, error) {
	if !r.options.Whole {
		if root := parseWithoutValues(r.source.text, r.options.UniqueKeys); root != nil {
			return root, nil
		}
	}
	return parse(r.source.text)
}

func (r *reader) report(faults ...nodeError) {
	if len(faults) == 0 {
		return
	}
	lines := indexLines(r.source.text)
	for _, f := range faults {
		r.problems = append(r.problems, Problem{r.source.position(lines, f.node.Line, f.node.Column), f.message})
	}
}

func (r *reader) add(n *yaml.Node, pointer string, list *Document) {
	n = resolve(n)
	if n.Tag == "!!null" {
		return
	}
	_, metadata := lookup(n, "metadata")
	d := &Document{
		APIVersion: scalarAt(n, "apiVersion"), Kind: scalarAt(n, "kind"),
		Namespace: scalarAt(metadata, "namespace"), Name: scalarAt(metadata, "name"),
		source: r.source, pointer: pointer,
	}
	if _, items := lookup(n, "items"); items != nil && strings.HasSuffix(d.Kind, "List") {
		if items = resolve(items); items.Kind == yaml.SequenceNode {
			for i, item := range items.Content {
				r.add(item, fmt.Sprintf("%s/items/%d", pointer, i), d)
			}
			return
		}
	}
	if d.Kind == "" && d.APIVersion == "" && list.IsObject() && list.Kind != "List" && n.Kind == yaml.MappingNode {
		// The API server leaves the type out of the items of a typed list.
		d.APIVersion, d.Kind = list.APIVersion, strings.TrimSuffix(list.Kind, "List")
		n = withType(n, d)
	}
	if d.Kind == "HelmRelease" && d.APIVersion == "" {
		r.report(nodeError{n, "the HelmRelease has no apiVersion"})
		return
	}
	if d.Kind == "" && strings.Contains(d.APIVersion, ".toolkit.fluxcd.io/") {
		r.report(nodeError{n, "the object has no kind"})
		return
	}
	_, spec := lookup(n, "spec")
	if key, _ := lookup(spec, "sourceRef"); key != nil && MisgroupedKustomization(d.APIVersion, d.Kind) {
		_, version := lookup(n, "apiVersion")
		r.report(nodeError{version, "a Kustomization with a spec.sourceRef is Flux's, and needs apiVersion: kustomize.toolkit.fluxcd.io/v1"})
		return
	}
	if r.options.UniqueKeys && d.IsObject() {
		defer r.reportRepeatedKey(n, len(r.problems))
	}
	if !r.options.Whole && !Wanted(d.APIVersion, d.Kind) {
		r.report(joinedObjects(n)...)
		r.docs = append(r.docs, d)
		return
	}
	c := converter{dropValues: d.Kind == "HelmRelease" && !r.options.Whole, strict: Wanted(d.APIVersion, d.Kind)}
	if !c.strict {
		r.report(joinedObjects(n)...)
	}
	var ok bool
	d.JSON, ok = c.convert(n)
	r.report(c.faults...)
	if ok {
		r.docs = append(r.docs, d)
	}
}

// withType returns a copy of a mapping that states the document's type.
func withType(n *yaml.Node, d *Document) *yaml.Node {
	typed := *n
	typed.Content = slices.Clone(n.Content)
	for _, text := range []string{"apiVersion", d.APIVersion, "kind", d.Kind} {
		typed.Content = append(typed.Content, &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: text, Line: n.Line, Column: n.Column})
	}
	return &typed
}

// joinedObjects finds two objects with no --- between them, of which
// Kubernetes would silently keep the second.
func joinedObjects(n *yaml.Node) []nodeError {
	if n.Kind != yaml.MappingNode {
		return nil
	}
	seen := false
	for i := 0; i < len(n.Content); i += 2 {
		if key := n.Content[i]; key.Value == "apiVersion" {
			if seen {
				return []nodeError{{key, joinedMessage}}
			}
			seen = true
		}
	}
	return nil
}

const joinedMessage = `the key "apiVersion" appears twice: is a --- missing above it?`
