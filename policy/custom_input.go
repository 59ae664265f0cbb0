package policy

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/celrule"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// customInput is what a custom rule sees of a release.
type customInput struct {
	celrule.Input
	// lacks and fix explain a variable that is not known.
	lacks, fix string
	// grounds and sources list the releases and the sources that were read or looked for.
	grounds []graph.ID
	sources []graph.Ref
}

// inputFor gathers what an expression uses.
// A forbidden edge is seen from neither end, or a denial would tell a tenant about its target.
func (in input) inputFor(e *celrule.Expression) customInput {
	c := customInput{Input: celrule.Input{Release: in.release, Lists: map[string][]*graph.Release{}}}
	if e.Uses["dependencies"] {
		c.grounds = slices.DeleteFunc(in.release.Needs(), in.hiddenFrom(in.release)) // The absent ones too.
		c.Lists["dependencies"] = in.existing(c.grounds)
	}
	if e.Uses["dependents"] {
		c.Lists["dependents"] = slices.DeleteFunc(in.Graph.Dependents(in.release.ID), func(r *graph.Release) bool {
			return in.hiddenFrom(r)(in.release.ID)
		})
		for _, r := range c.Lists["dependents"] {
			c.grounds = append(c.grounds, r.ID)
		}
	}
	if e.Uses["namespaceObject"] {
		c.addNamespace(in)
	}
	if e.Uses["source"] {
		c.addSource(in)
	}
	return c
}

func (c *customInput) addNamespace(in input) {
	name := in.release.Namespace
	own, known := in.NamespaceLabels[name]
	// A write's namespace exists. Taking it to have no labels gives a denial, which is then confirmed.
	if !known && in.write == nil {
		c.lacks, c.fix = "the labels of its namespace are not known", "add the Namespace to the manifests, or read it from the cluster with --cluster"
		return
	}
	c.NamespaceLabels = labels.Merge(own, labels.Set{nameLabel: name})
}

func (c *customInput) addSource(in input) {
	ref, spec := graph.Ref{Kind: graph.KindOCIRepository, ID: in.release.ID}, []byte(nil)
	way := in.Graph.ChartSources(in.release)
	if len(way) == 0 { // The repository is a part of the release.
		spec = []byte(field.At(in.release.Manifest, "/spec/chart/spec").Raw)
	}
	for _, ref = range way {
		// Git and buckets are not read: a rule sees their kind, and an empty spec.
		if ref.Kind != graph.KindHelmChart && ref.Kind != graph.KindOCIRepository && ref.Kind != graph.KindHelmRepository {
			spec = nil
			break
		}
		c.sources = append(c.sources, ref)
		source, found := in.Graph.Get(ref).(*graph.Source)
		if !found {
			c.lacks, c.fix = fmt.Sprintf("its %s was not found", ref), "create the source: it is judged then"
			if !in.final() {
				c.fix = "add the source to the manifests, or read it from the cluster with --cluster"
			}
			return
		}
		spec = source.Spec
	}
	c.Source = &celrule.Source{Ref: ref, Spec: spec}
}
