package yamlfile

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/yamlguard"
)

// reader turns one source into documents: one, or the items of a List.
type reader struct {
	source   *Source
	options  Options
	docs     []*Document
	problems []graph.Finding
	// aliasBytes is what aliases add to the source.
	aliasBytes int
}

// ReadInstead returns the whole documents that another text would give in the place of s, and whether it has no fault.
func (s *Source) ReadInstead(text []byte) ([]*Document, bool) {
	r := reader{source: &Source{Text: text, List: s.List}, options: Options{Whole: true}}
	r.read()
	return r.docs, len(r.problems) == 0
}

func (r *reader) read() {
	s := r.source
	if err := yamlguard.CheckSize("document", s.Text, maxDocumentNodes); err != nil {
		r.problems = append(r.problems, tooLarge(graph.Position{File: s.File, Line: s.FirstLine}, err))
		return
	}
	root, err := parse(s.Text)
	if err != nil {
		r.problems = append(r.problems, s.syntaxProblem(err))
		return
	}
	var guard yamlguard.Guard
	if root == nil || !r.passes(&guard, root) {
		return
	}
	r.aliasBytes = guard.AliasBytes()
	if s.List != nil && len(root.Content) == 1 {
		r.add(root.Content[0], "/0", s.List)
	} else {
		r.add(root, "", &Document{})
	}
}

func (r *reader) report(faults ...nodeError) {
	if len(faults) == 0 {
		return
	}
	lines := IndexLines(r.source.Text)
	for _, f := range faults {
		r.problems = append(r.problems, graph.Finding{Rule: graph.BuildFailed, Position: r.source.position(lines, f.node.Line, f.node.Column), Message: f.message, Fix: f.fix})
	}
}

func (r *reader) add(n *yaml.Node, pointer string, list *Document) {
	n = Resolve(n)
	if n.Tag == "!!null" {
		return
	}
	_, metadata := lookup(n, "metadata")
	d := &Document{
		APIVersion: scalarAt(n, "apiVersion"), Kind: scalarAt(n, "kind"),
		Namespace: scalarAt(metadata, "namespace"), Name: scalarAt(metadata, "name"),
		Source: r.source, Pointer: pointer,
	}
	if _, items := lookup(n, "items"); items != nil && strings.HasSuffix(d.Kind, "List") {
		if items = Resolve(items); items.Kind == yaml.SequenceNode {
			r.addItems(n, items, d)
			return
		}
	}
	if d.Kind == "" && d.APIVersion == "" && list.IsObject() && list.Kind != "List" && n.Kind == yaml.MappingNode {
		// The API server leaves the type out of the items of a typed list.
		d.APIVersion, d.Kind = list.APIVersion, strings.TrimSuffix(list.Kind, "List")
		n = withType(n, d)
	}
	if r.options.Kustomize && d.Kind != "" {
		r.repairForKustomize(n)
	}
	if d.Kind == "HelmRelease" && d.APIVersion == "" {
		r.report(nodeError{n, "the HelmRelease has no apiVersion", "add apiVersion: helm.toolkit.fluxcd.io/v2"})
		return
	}
	if d.Kind == "" && strings.Contains(d.APIVersion, ".toolkit.fluxcd.io/") {
		r.report(nodeError{n, "the object has no kind", "add its kind, or remove a --- that cuts it in two"})
		return
	}
	_, spec := lookup(n, "spec")
	if key, _ := lookup(spec, "sourceRef"); key != nil && MisgroupedKustomization(d.APIVersion, d.Kind) {
		_, version := lookup(n, "apiVersion")
		r.report(nodeError{version, "a Kustomization with a spec.sourceRef is Flux's", "write apiVersion: kustomize.toolkit.fluxcd.io/v1"})
		return
	}
	wanted := Wanted(d.APIVersion, d.Kind)
	if !wanted {
		r.reportJoinedObjects(n)
	}
	if !wanted && !r.options.Whole {
		r.docs = append(r.docs, d)
		return
	}
	c := converter{dropValues: d.Kind == "HelmRelease" && !r.options.Whole, strict: wanted}
	var ok bool
	d.JSON, ok = c.convert(n)
	r.report(c.faults...)
	if ok {
		r.docs = append(r.docs, d)
	}
}

func (r *reader) addItems(n, items *yaml.Node, list *Document) {
	var own []*Source
	if list.Pointer == "" {
		own = r.source.itemSources(n, items, list)
	}
	for i, item := range items.Content {
		pointer, known := fmt.Sprintf("%s/items/%d", list.Pointer, i), len(r.docs)
		r.add(item, pointer, list)
		for j := known; own != nil && j < len(r.docs); j++ {
			r.docs[j].Source, r.docs[j].Pointer = own[i], "/0"+strings.TrimPrefix(r.docs[j].Pointer, pointer)
		}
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

// reportJoinedObjects finds two objects with no --- between them, of which
// Kubernetes would silently keep the second.
func (r *reader) reportJoinedObjects(n *yaml.Node) {
	count := 0
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if key := n.Content[i]; key.Value == "apiVersion" {
			if count++; count == 2 {
				r.report(joined(key))
			}
		}
	}
}

func joined(key *yaml.Node) nodeError {
	return nodeError{key, `the key "apiVersion" appears twice: is a --- missing above it?`, "start each object with a line of ---"}
}
