// Package inspect turns rendered manifests into a graph, runs the rules on it,
// and gives each finding the place where it was written.
package inspect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	render "github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
	"github.com/helmlatch/helmlatch/policy"
)

// Cluster is the decoded objects of one cluster.
type Cluster struct {
	Path            string
	Graph           *graph.Graph
	Policies        []*policy.Policy
	NamespaceLabels map[string]map[string]string
	// Stored is true when Graph is a live cluster's, with no manifests on top.
	Stored bool

	// Objects are the manifests, as far as they could be decoded.
	Objects []*flux.Object
	// Problems are the parts that could not be rendered or decoded.
	Problems []render.Problem
	// Skipped counts the files that hold no Kubernetes object.
	Skipped int
	// HasFlux is true when any manifest is a Flux object.
	HasFlux bool

	manifests map[graph.Ref]*render.Object
	// stablePath and stableName are those of a render.Cluster; a live one has none.
	stablePath string
	stableName func(string) string
	// home is the cluster whose senders apply this one through a kubeConfig, and remotes is the reverse.
	home    *Cluster
	senders []render.Sender
	remotes []*Cluster
}

// Decode decodes the clusters of one render.Load.
func Decode(rendered []render.Cluster) []*Cluster {
	clusters, byPath := make([]*Cluster, len(rendered)), map[string]*Cluster{}
	for i, r := range rendered {
		c := decode(r)
		if c.home = byPath[r.Home]; c.home != nil {
			c.home.remotes = append(c.home.remotes, c)
		}
		clusters[i], byPath[r.Path] = c, c
	}
	return clusters
}

func decode(rendered render.Cluster) *Cluster {
	c := &Cluster{
		Path: rendered.Path, Problems: slices.Clone(rendered.Problems), Skipped: rendered.Skipped,
		NamespaceLabels: map[string]map[string]string{},
		manifests:       make(map[graph.Ref]*render.Object, len(rendered.Objects)),
		stablePath:      rendered.StablePath, stableName: rendered.StableName, senders: rendered.Senders,
	}
	var nodes []graph.Object
	applies := map[graph.ID][]graph.Ref{}
	decoded, errs := make([]*flux.Object, len(rendered.Objects)), make([]error, len(rendered.Objects))
	parallel.Each(len(decoded), func(i int) {
		decoded[i], errs[i] = flux.Decode(rendered.Objects[i].JSON, rendered.Objects[i].Namespace)
	})
	for i, o := range decoded {
		m, err := &rendered.Objects[i], errs[i]
		c.HasFlux = c.HasFlux || strings.Contains(m.APIVersion, "fluxcd.")
		if errors.Is(err, flux.ErrOtherKind) {
			c.reportMistypedKind(m)
			continue
		}
		c.reportUndecoded(m, err)
		if o == nil || o.Ref.Name == "" {
			continue
		}
		c.Objects = append(c.Objects, o)
		c.manifests[o.Ref] = m
		switch {
		case o.Node != nil:
			nodes = append(nodes, o.Node)
			for _, id := range m.AppliedBy {
				applies[id] = append(applies[id], o.Ref)
			}
		case o.Policy != nil:
			c.Policies = append(c.Policies, o.Policy)
		case o.Ref.Kind == flux.KindNamespace:
			c.NamespaceLabels[o.Ref.Name] = o.Labels
		}
	}
	for _, node := range nodes {
		// One that was saved from a cluster and not rendered keeps its inventory.
		if k, ok := node.(*graph.Kustomization); ok && applies[k.ID] != nil {
			k.Applies = applies[k.ID]
		}
	}
	c.Graph = graph.New(nodes...)
	return c
}

func refOf(m *render.Object) graph.Ref {
	return graph.Ref{Kind: graph.Kind(m.Kind), ID: graph.ID{Namespace: m.Namespace, Name: m.Name}}
}

func (c *Cluster) reportUndecoded(m *render.Object, err error) {
	subject := refOf(m).String()
	if m.Name == "" {
		subject = m.Kind
	}
	for _, fault := range faultsOf(err) {
		c.Problems = append(c.Problems, render.Problem{
			Position: m.Locate(fault.Field), Object: refOf(m), Message: fmt.Sprintf("%s: %v", subject, fault),
		})
	}
}

func faultsOf(err error) []*field.Error {
	faults := field.Errors(err)
	if err != nil && len(faults) == 0 {
		return []*field.Error{{Cause: err.Error()}}
	}
	return faults
}

// Complete reports whether all of the manifests could be read.
func (c *Cluster) Complete() bool { return len(c.Problems) == 0 }

// WholeSpec returns the JSON of a manifest in Graph, with a release's values.
func (c *Cluster) WholeSpec(ref graph.Ref) []byte { return c.manifests[ref].WithValues() }

// Locate returns where a field of a manifest in Graph was written.
func (c *Cluster) Locate(ref graph.Ref, pointer string) manifest.Position {
	return c.manifests[ref].Locate(pointer)
}
