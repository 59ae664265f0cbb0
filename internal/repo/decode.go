package repo

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/policy"
)

const fieldFix = "correct the field, or remove it"

// decode reads the policies and the Namespaces, and returns the objects of the graph.
func (c *Cluster) decode() (nodes []graph.Object) {
	manifests := slices.DeleteFunc(slices.Collect(c.Inventory.Manifests()), func(o *inventory.Object) bool { return o.JSON == nil })
	decoded, errs := make([]*flux.Object, len(manifests)), make([]error, len(manifests))
	parallel.Each(len(decoded), func(i int) {
		decoded[i], errs[i] = flux.Decode(manifests[i].JSON, manifests[i].Namespace)
	})
	c.NamespaceLabels = map[string]map[string]string{}
	for i, o := range decoded {
		m, err := manifests[i], errs[i]
		c.HasFlux = c.HasFlux || strings.Contains(m.APIVersion, "fluxcd.")
		if errors.Is(err, flux.ErrOtherKind) {
			c.reportMistypedKind(m)
			continue
		}
		c.reportUndecoded(m, err)
		if o == nil || o.Ref.Name == "" {
			continue
		}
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
	return nodes
}

// link tells the Kustomizations and ResourceSets among nodes what they apply: other nodes, and what nodes refer to.
func (st *state) link(sc *scope, nodes []graph.Object) {
	byRef := make(map[graph.Ref]graph.Object, len(nodes))
	wanted := map[graph.Ref]bool{}
	for _, node := range nodes {
		byRef[node.Ref()] = node
		for r := range node.Common().Edges() {
			wanted[r.Ref] = true
		}
	}
	for _, s := range st.steps {
		// One that was saved from a cluster and not built keeps its inventory.
		if s.home != sc || s.target != sc || byRef[s.key.Ref] == nil || len(s.rendering.objects) == 0 {
			continue
		}
		steps := make([][]graph.Ref, max(1, s.spec.Steps))
		for _, o := range s.rendering.objects {
			if ref := o.Ref(); byRef[ref] != nil || wanted[ref] {
				step := min(o.Step, len(steps)-1)
				steps[step] = append(steps[step], ref)
			}
		}
		byRef[s.key.Ref].Common().Applies = slices.Concat(steps...)
		if set, ok := byRef[s.key.Ref].(*graph.ResourceSet); ok {
			set.Steps = steps
		}
	}
}

// makeGraph takes the APIs of what each Kustomization and ResourceSet applies.
func (c *Cluster) makeGraph(nodes []graph.Object, apis map[graph.Ref]*graph.APIs) {
	for _, node := range nodes {
		if own := apis[node.Ref()]; own != nil {
			node.Common().APIs = own
		}
	}
	c.Graph = graph.New(nodes...)
	c.Graph.LooseAPIs = apis[graph.Ref{}]
}

func (c *Cluster) reportUndecoded(m *inventory.Object, err error) {
	subject := m.Ref().String()
	if m.Name == "" {
		subject = m.Kind
	}
	for _, fault := range FaultsOf(err) {
		message, fix := Retyped(m, fault.Field)
		f := policy.Finding{
			Rule: policy.BuildFailed, Position: m.Locate(fault.Field), Object: m.Ref(),
			Message: cmp.Or(message, fmt.Sprintf("%s: %v", subject, fault)), Fix: cmp.Or(fix, fieldFix),
		}
		if f.Field = fault.Field; !m.Is(flux.KindPolicy) && !m.Is(flux.KindNamespace) {
			f.Rule = graph.InvalidField
		}
		c.Problems = append(c.Problems, f)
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

func ruleOfDeadPart(certain bool) string {
	if certain {
		return policy.BuildFailed
	}
	return policy.IncompleteInput
}
