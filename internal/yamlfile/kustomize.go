package yamlfile

import (
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
)

// repairForKustomize reports what kustomize cannot write out as JSON, and
// changes the object to what its author most likely meant.
func (r *reader) repairForKustomize(object *yaml.Node) {
	_, metadata := lookup(object, "metadata")
	// kustomize writes the annotations anew, and does not write out local configuration.
	_, annotations := lookup(metadata, "annotations")
	local := scalarAt(annotations, "config.kubernetes.io/local-config")
	var visit func(n *yaml.Node, report bool)
	visit = func(n *yaml.Node, report bool) {
		report = report && n != annotations
		if fault := repair(n); report && fault.node != nil && len(r.problems) < maxProblems {
			r.report(fault)
			r.problems[len(r.problems)-1].Repaired = true
		}
		for _, child := range n.Content {
			visit(child, report)
		}
	}
	visit(object, local == "" || local == "false")
}

// repair corrects one node, and returns its first fault.
func repair(n *yaml.Node) (fault nodeError) {
	if n.Tag == "!!str" && n.Style == 0 && n.Value != "" && n.Value[0] != noBreakSpace[0] {
		n.Style = yaml.DoubleQuotedStyle // For kustomize, off and yes are strings.
	}
	seen := map[string]*yaml.Node{}
	for i := len(n.Content) - 2; i >= 0 && n.Kind == yaml.MappingNode; i -= 2 {
		switch key := Resolve(n.Content[i]); {
		case key.Kind != yaml.ScalarNode:
			n.Kind, n.Style, n.Content = yaml.ScalarNode, yaml.DoubleQuotedStyle, nil
			return nodeError{n, "the value is a mapping whose key is no string, as an unquoted {{ }} is, which kustomize refuses", "put the value in quotes"}
		case seen[key.Value] != nil:
			fault = nodeError{seen[key.Value], fmt.Sprintf("the key %q appears twice, which kustomize refuses", key.Value), "remove one of them"}
			if key.Value == "apiVersion" {
				fault = joined(fault.node)
			}
			n.Content = slices.Delete(n.Content, i, i+2)
		case key.Tag != "!!str" && key.Tag != "!!merge":
			fault = nodeError{key, fmt.Sprintf("the key %s is not a string, which kustomize refuses", key.Value), fmt.Sprintf("put the key in quotes: %q", key.Value)}
			fallthrough
		default:
			seen[key.Value] = key
		}
	}
	return fault
}
