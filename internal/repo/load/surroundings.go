package load

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/repo"
)

// link tells the Kustomizations and ResourceSets among nodes what they apply: other nodes, and what nodes refer to.
func link(nodes []graph.Object, appliers []repo.Applier) {
	byRef := make(map[graph.Ref]graph.Object, len(nodes))
	wanted := map[graph.Ref]bool{}
	for _, node := range nodes {
		byRef[node.Ref()] = node
		for r := range node.Common().Edges() {
			wanted[r.Ref] = true
		}
	}
	for _, a := range appliers {
		// One that was saved from a cluster and not rendered keeps its inventory.
		if a.Remote || byRef[a.Ref] == nil || len(a.Applies) == 0 {
			continue
		}
		steps := make([][]graph.Ref, max(1, a.Steps))
		for _, o := range a.Applies {
			if byRef[o.Ref] != nil || wanted[o.Ref] {
				steps[o.Step] = append(steps[o.Step], o.Ref)
			}
		}
		byRef[a.Ref].Common().Applies = slices.Concat(steps...)
		if set, ok := byRef[a.Ref].(*graph.ResourceSet); ok {
			set.Steps = steps
		}
	}
}

// surround gives the graph of one of all clusters its Surroundings.
func (c *Cluster) surround(r repo.Cluster, all []repo.Cluster) {
	s := &graph.Surroundings{Present: map[graph.Ref]bool{}, ByHand: map[graph.Ref]bool{}}
	c.Graph.SetSurroundings(s)
	c.settings = map[graph.Ref]func() []byte{}
	listed := flux.NamespacedKinds()
	for _, a := range r.Appliers {
		for _, o := range a.Applies {
			if listed[o.Kind] && c.Graph.Get(o.Ref) == nil {
				s.Present[o.Ref] = true
			}
			if isSetting(o.Kind) && o.Whole != nil && c.settings[o.Ref] == nil {
				c.settings[o.Ref] = o.Whole
			}
			if r.Whole && a.Ref == (graph.Ref{}) && listed[o.Kind] {
				s.ByHand[o.Ref] = true
			}
		}
	}
	for _, ref := range r.Implied {
		s.Present[ref] = true
	}
	for _, source := range r.Bootstrap.Sources {
		s.ByHand[graph.Ref{Kind: graph.Kind(source.Kind), ID: graph.ID{Namespace: source.Namespace, Name: source.Name}}] = true
	}
	for _, ref := range c.Graph.BootstrapNeeds() {
		if m := c.Manifests[ref]; m != nil && r.Bootstrap.ByHand(*m) {
			s.ByHand[ref] = true
		}
	}
	if r.Whole {
		s.Listed = listed
		c.explainAbsent(s, r, all)
	}
}

func isSetting(kind graph.Kind) bool { return kind == flux.KindConfigMap || kind == flux.KindSecret }

// explainAbsent fills in what the files say about the absent objects that something refers to.
func (c *Cluster) explainAbsent(s *graph.Surroundings, r repo.Cluster, all []repo.Cluster) {
	absent, names := map[graph.Ref]bool{}, map[string]bool{}
	for o := range c.Graph.All() {
		for reference := range o.Common().Edges() {
			if s.Listed[reference.Kind] && !c.Graph.Has(reference.Ref) {
				absent[reference.Ref], names[reference.Name] = true, true
			}
		}
	}
	if len(absent) == 0 {
		return
	}
	s.Unsure, s.Unapplied = map[graph.Ref]bool{}, map[graph.Ref]string{}
	strays := map[graph.Ref]string{}
	for _, stray := range r.Strays(names) {
		if strays[stray.Ref] == "" && !slices.ContainsFunc(all, func(other repo.Cluster) bool { return other.Reach.Files[stray.Disk] }) {
			strays[stray.Ref] = stray.File
		}
	}
	makers := c.makers(r.Appliers, absent)
	for ref := range absent {
		s.Unsure[ref] = makers.mayMake(ref)
		if file, found := strays[ref]; found {
			s.Unapplied[ref] = file
		} else if file, found := strays[graph.Ref{Kind: ref.Kind, ID: graph.ID{Name: ref.Name}}]; found {
			s.Unapplied[ref] = file
		}
	}
}

// makers is what may create objects that no manifest has.
type makers struct {
	// unrendered is true if a Kustomization or ResourceSet that can run applies more than is known.
	unrendered bool
	// charts and operators have the namespaces that a release installs into, and those with
	// an object from which an operator makes Secrets or ConfigMaps. "" is every namespace.
	charts, operators map[string]bool
	// copied has the ConfigMaps and Secrets, without their namespace, that ask to be copied to other namespaces.
	copied map[graph.Ref]bool
}

var (
	makerKind = regexp.MustCompile(`^(\w*Secret\w*|OnePasswordItem|Password|Certificate|Bundle|ClusterPolicy|GeneratingPolicy|Terraform)\.`)
	copyMark  = regexp.MustCompile(`reflect|replicat|kubed|sync|propagate`)
)

func (c *Cluster) makers(appliers []repo.Applier, absent map[graph.Ref]bool) makers {
	m := makers{charts: map[string]bool{}, operators: map[string]bool{}, copied: map[graph.Ref]bool{}}
	for ref := range absent {
		m.copied[graph.Ref{Kind: ref.Kind, ID: graph.ID{Name: ref.Name}}] = false
	}
	for _, a := range appliers {
		k, _ := c.Graph.Get(a.Ref).(*graph.Kustomization)
		m.unrendered = m.unrendered || a.Partial && (k == nil || !absent[k.Source()])
		for _, o := range a.Applies {
			name := graph.Ref{Kind: o.Kind, ID: graph.ID{Name: o.Name}}
			switch copied, sought := m.copied[name]; {
			case o.Kind == graph.KindRelease && c.Manifests[o.Ref] != nil:
				m.charts[o.Namespace], m.charts[gjson.GetBytes(c.Manifests[o.Ref].JSON, "spec.targetNamespace").Str] = true, true
			case sought && !copied && isSetting(o.Kind) && o.Whole != nil:
				m.copied[name] = copyMark.MatchString(gjson.GetBytes(o.Whole(), "[metadata.annotations,metadata.labels].#.@keys").Raw)
			case !makerKind.MatchString(string(o.Kind)) || strings.Contains(string(o.Kind), "Store."):
			case strings.HasPrefix(string(o.Kind), "Cluster"):
				m.operators[""] = true
			default:
				m.operators[o.Namespace] = true
			}
		}
	}
	return m
}

func (m makers) mayMake(ref graph.Ref) bool {
	switch {
	case m.unrendered:
		return true
	case isSetting(ref.Kind):
		return m.operators[""] || m.operators[ref.Namespace] || m.copied[graph.Ref{Kind: ref.Kind, ID: graph.ID{Name: ref.Name}}]
	}
	return m.charts[ref.Namespace] && !strings.Contains(flux.APIOf(ref.Kind).Group, "fluxcd.")
}
