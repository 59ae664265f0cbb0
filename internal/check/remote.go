package check

import (
	"cmp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/policy"
)

// joined is a cluster and those behind its kubeConfigs as one graph. The names
// of the remote objects end in @namespace/secret, which keeps them apart.
type joined struct {
	graph     *graph.Graph
	manifests map[graph.Ref]*inventory.Object
}

func join(c *repo.Cluster) joined {
	j := joined{graph.New(), map[graph.Ref]*inventory.Object{}}
	j.add(c, c.Path)
	j.graph.ByHand = c.Graph.ByHand
	return j
}

func (j joined) add(c *repo.Cluster, entry string) {
	in := suffix(strings.TrimPrefix(c.Path, entry))
	for m := range c.Inventory.Manifests() {
		j.manifests[in.ref(m.Ref())] = m
	}
	for _, r := range c.Graph.Releases() {
		moved := &graph.Release{Node: in.node(r.Node)}
		moved.Applies = nil
		if r.ChartRef != nil {
			moved.ChartRef = new(in.ref(*r.ChartRef))
		}
		j.graph.Put(moved)
	}
	for _, k := range c.Graph.Kustomizations() {
		moved := *k
		moved.Node = in.node(k.Node)
		for _, remote := range c.Remotes {
			if i := slices.IndexFunc(remote.Senders, func(s repo.Sender) bool { return s.ID == k.ID }); i >= 0 {
				there := suffix(strings.TrimPrefix(remote.Path, entry))
				if moved.Applies = there.refs(remote.Senders[i].Applies); k.Wait {
					continue
				}
				for _, ref := range there.refs(remote.Senders[i].HealthChecks) {
					moved.References = append(moved.References, graph.Edge{Ref: ref, Reason: graph.HealthCheck, Field: "/spec/healthChecks"})
				}
			}
		}
		j.graph.Put(&moved)
	}
	for _, s := range c.Graph.ResourceSets() {
		moved := &graph.ResourceSet{Node: in.node(s.Node), Wait: s.Wait}
		for _, step := range s.Steps {
			moved.Steps = append(moved.Steps, in.refs(step))
		}
		j.graph.Put(moved)
	}
	for _, remote := range c.Remotes {
		j.add(remote, entry)
	}
}

// suffix marks names as those of one cluster.
type suffix string

func suffixOf(id graph.ID) string {
	_, after, _ := strings.Cut(id.Name, "@")
	return after
}

func (s suffix) id(id graph.ID) graph.ID {
	return graph.ID{Namespace: id.Namespace, Name: id.Name + string(s)}
}

func (s suffix) ref(ref graph.Ref) graph.Ref { return graph.Ref{Kind: ref.Kind, ID: s.id(ref.ID)} }

func (s suffix) refs(refs []graph.Ref) (marked []graph.Ref) {
	for _, ref := range refs {
		marked = append(marked, s.ref(ref))
	}
	return marked
}

func (s suffix) edges(list []graph.Edge) []graph.Edge {
	list = slices.Clone(list)
	for i := range list {
		list[i].Ref = s.ref(list[i].Ref)
	}
	return list
}

func (s suffix) node(n graph.Node) graph.Node {
	n.ID, n.Dependencies, n.References, n.Applies = s.id(n.ID), s.edges(n.Dependencies), s.edges(n.References), s.refs(n.Applies)
	n.APIs = nil // One cluster's CRDs serve no other.
	return n
}

// crossingDeadlocks returns the wait loops that pass through a kubeConfig, which no one cluster's graph shows.
func crossingDeadlocks(c, base *repo.Cluster, in policy.Input) (found []policy.Finding) {
	if c.Home != nil || len(c.Remotes) == 0 {
		return nil
	}
	j := join(c)
	if in.Graph = j.graph; base != nil {
		in.Base = join(base).graph
	}
	for _, f := range policy.Check(in) {
		// Joined clusters mean nothing to the other rules.
		if f.Rule != "deadlock" || !slices.ContainsFunc(f.Related, func(id graph.ID) bool { return suffixOf(id) != suffixOf(f.Object.ID) }) {
			continue
		}
		if m := j.manifests[f.Object]; m != nil && suffixOf(f.Object.ID) != "" {
			f.Position = m.Locate(cmp.Or(f.Field, "/metadata/name"))
		}
		found = append(found, f)
	}
	return found
}
