// Package load decodes built manifests into a graph for each cluster, as they
// are now or at a Git commit, and remembers where each was written.
package load

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/policy"
)

// Cluster is the decoded objects of one cluster.
type Cluster struct {
	Path            string
	Graph           *graph.Graph
	Policies        []*policy.Policy
	NamespaceLabels map[string]map[string]string
	// GivenPolicies has the policies that an earlier commit had beside the manifests.
	GivenPolicies []*policy.Policy
	// Stored is true when Graph is a live cluster's, with no manifests on top.
	Stored bool
	// OnlyNamespace is set if no other namespace of a live cluster could be read.
	OnlyNamespace string

	// Objects are the manifests, as far as they could be decoded.
	Objects []*flux.Object
	// Problems are the parts that could not be rendered or decoded.
	Problems []policy.Finding
	// Skipped counts the files that hold no Kubernetes object.
	Skipped int
	// Reach is what the builds came by.
	Reach repo.Reach
	// HasFlux is true when any manifest is a Flux object.
	HasFlux bool

	// Manifests has the manifest of each of Objects and, if charts are rendered, of each object of a CRD.
	Manifests map[graph.Ref]*repo.Object
	// StablePath and StableName are those of a repo.Cluster; a live one has none.
	StablePath string
	StableName func(string) string
	// Home is the cluster whose Senders apply this one through a kubeConfig, and Remotes is the reverse.
	Home    *Cluster
	Senders []repo.Sender
	Remotes []*Cluster

	// settings gives the JSON of each ConfigMap and Secret.
	settings map[graph.Ref]func() []byte
}

// Decode decodes the clusters of one repo.Load.
func Decode(rendered []repo.Cluster) []*Cluster {
	clusters, byPath := make([]*Cluster, len(rendered)), map[string]*Cluster{}
	for i, r := range rendered {
		c := decode(r)
		c.surround(r, rendered)
		if c.Home = byPath[r.Home]; c.Home != nil {
			c.Home.Remotes = append(c.Home.Remotes, c)
		}
		clusters[i], byPath[r.Path] = c, c
	}
	return clusters
}

func decode(rendered repo.Cluster) *Cluster {
	c := &Cluster{
		Path: rendered.Path, Problems: slices.Clone(rendered.Problems), Skipped: rendered.Skipped, Reach: rendered.Reach,
		NamespaceLabels: map[string]map[string]string{},
		Manifests:       make(map[graph.Ref]*repo.Object, len(rendered.Objects)),
		StablePath:      rendered.StablePath, StableName: rendered.StableName, Senders: rendered.Senders,
	}
	var nodes []graph.Object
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
		c.Manifests[o.Ref] = m
		switch {
		case o.Node != nil:
			nodes = append(nodes, o.Node)
		case o.Policy != nil:
			p, err := policy.Decode(o.Policy)
			if err != nil {
				c.reportUndecoded(m, err)
				continue
			}
			c.Policies = append(c.Policies, p)
			for _, part := range p.DeadParts() {
				c.Problems = append(c.Problems, policy.Finding{
					Rule: ruleOfDeadPart(part.Certain), Position: m.Locate(part.Field), Object: o.Ref,
					Message: fmt.Sprintf("%s: %s", o.Ref, part), Fix: "correct it, or remove it",
				})
			}
		case o.Ref.Kind == flux.KindNamespace:
			c.NamespaceLabels[o.Ref.Name] = o.Labels
		}
	}
	link(nodes, rendered.Appliers)
	c.addCharts(rendered, nodes)
	c.Graph = graph.New(nodes...)
	c.Graph.SetLooseAPIs(rendered.APIs[graph.Ref{}])
	return c
}

func refOf(m *repo.Object) graph.Ref {
	return graph.Ref{Kind: graph.Kind(m.Kind), ID: graph.ID{Namespace: m.Namespace, Name: m.Name}}
}

func (c *Cluster) reportUndecoded(m *repo.Object, err error) {
	subject := refOf(m).String()
	if m.Name == "" {
		subject = m.Kind
	}
	for _, fault := range FaultsOf(err) {
		message, fix := m.Retyped(fault.Field)
		c.Problems = append(c.Problems, policy.Finding{
			Rule: policy.BuildFailed, Position: m.Locate(fault.Field), Object: refOf(m), Message: cmp.Or(message, fmt.Sprintf("%s: %v", subject, fault)),
			Fix: cmp.Or(fix, "correct the field, or remove it"),
		})
	}
}

// FaultsOf returns the fields at fault in an error of flux.Decode.
func FaultsOf(err error) []*field.Error {
	faults := field.Errors(err)
	if err != nil && len(faults) == 0 {
		return []*field.Error{{Cause: err.Error()}}
	}
	return faults
}

// Complete reports whether all of the manifests could be read.
func (c *Cluster) Complete() bool { return len(c.Problems) == 0 }

// WholeSpec returns the JSON of a manifest in Graph, with a release's values.
func (c *Cluster) WholeSpec(ref graph.Ref) []byte { return c.Manifests[ref].WithValues() }

// Locate returns where a field of a manifest in Graph was written.
func (c *Cluster) Locate(ref graph.Ref, pointer string) graph.Position {
	return c.Manifests[ref].Locate(pointer)
}

func ruleOfDeadPart(certain bool) string {
	if certain {
		return policy.BuildFailed
	}
	return policy.IncompleteInput
}
