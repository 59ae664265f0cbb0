package inspect

import (
	"fmt"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
	render "github.com/helmlatch/helmlatch/internal/repo"
)

// reportMistypedKind keeps an object with a slip in its type from passing unread.
func (c *Cluster) reportMistypedKind(m *render.Object) {
	if field, fix := mistyped(m.APIVersion, m.Kind); field != "" {
		c.Problems = append(c.Problems, render.Problem{
			Position: m.Locate(field), Object: refOf(m), Message: fmt.Sprintf("%s has no kind %q", m.APIVersion, m.Kind), Fix: fix,
		})
	}
}

// mistyped returns the field to correct in a type that is not read, if it was meant to be.
func mistyped(apiVersion, kind string) (field, fix string) {
	versions := map[graph.Kind]string{
		graph.KindRelease: "v2", graph.KindKustomization: "v1", flux.KindPolicy: "v1", graph.KindOCIRepository: "v1", graph.KindHelmChart: "v1",
	}
	if version, known := versions[graph.Kind(kind)]; known {
		group, _ := flux.Group(graph.Kind(kind))
		return "/apiVersion", "write apiVersion: " + group + "/" + version
	}
	// Flux has more kinds of source than are read, and GitRepository is two edits from OCIRepository.
	near := suggest.Nearest(kind, []string{"GitRepository", "HelmRepository", "OCIRepository", "HelmChart"})
	for meant := range versions {
		group, _ := flux.Group(meant)
		isSource := meant == graph.KindOCIRepository || meant == graph.KindHelmChart
		if strings.HasPrefix(apiVersion, group+"/") && (!isSource || near == string(meant)) {
			return "/kind", fmt.Sprintf("did you mean %s?", meant)
		}
	}
	return "", ""
}
