package repo

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

func (c *Cluster) surround(byHand map[graph.Ref]bool) {
	s := &graph.Surroundings{Present: map[graph.Ref]bool{}, ByHand: byHand, Listed: c.Inventory.Listed}
	c.Graph.SetSurroundings(s)
	listed := flux.NamespacedKinds()
	for _, o := range c.Inventory.All() {
		if ref := o.Ref(); listed[ref.Kind] && c.Graph.Get(ref) == nil {
			s.Present[ref] = true
		}
	}
}

// explainAbsent fills in what the files say about the absent objects that something refers to.
func (c *Cluster) explainAbsent(all []*Cluster) {
	s := c.Graph.Surroundings()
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
	for _, stray := range c.strays(names) {
		if strays[stray.Ref] == "" && !slices.ContainsFunc(all, func(other *Cluster) bool { return other.Reach.Files[stray.Disk] }) {
			strays[stray.Ref] = stray.File
		}
	}
	makers := c.makers(absent)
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

func (c *Cluster) makers(absent map[graph.Ref]bool) makers {
	m := makers{charts: map[string]bool{}, operators: map[string]bool{}, copied: map[graph.Ref]bool{}}
	for ref := range absent {
		m.copied[graph.Ref{Kind: ref.Kind, ID: graph.ID{Name: ref.Name}}] = false
	}
	for _, owner := range c.partial {
		k, _ := c.Graph.Get(owner).(*graph.Kustomization)
		m.unrendered = m.unrendered || k == nil || !absent[k.Source()]
	}
	{
		for _, object := range c.Inventory.All() {
			o := object.Ref()
			name := graph.Ref{Kind: o.Kind, ID: graph.ID{Name: o.Name}}
			switch copied, sought := m.copied[name]; {
			case o.Kind == graph.KindRelease && c.Inventory.Get(o) != nil:
				m.charts[o.Namespace], m.charts[gjson.GetBytes(c.Inventory.Get(o).JSON, "spec.targetNamespace").Str] = true, true
			case sought && !copied && isSetting(o.Kind):
				m.copied[name] = copyMark.MatchString(gjson.GetBytes(object.Whole(), "[metadata.annotations,metadata.labels].#.@keys").Raw)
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
