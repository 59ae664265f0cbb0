package fix

import (
	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/policy"
)

// state is the repository with some edits made, rendered and judged.
type state struct {
	clusters []*repo.Cluster
	// edited has the new content of files, by their real paths.
	edited map[string][]byte
	// errors has those of each cluster, its stale gates, and its copies that differ.
	errors [][]check.Finding
	// open lists the findings to mend, and locations says where each points.
	open      []edge
	locations map[edge]graph.Position

	files map[string]*file
}

// edge is a release's dependency in one cluster, which has the same index in every state.
type edge struct {
	cluster             int
	release, dependency graph.ID
}

// need is a finding to mend, with the objects that it is about.
type need struct {
	edge
	*state
	in *repo.Cluster
	// object is the release's manifest.
	object *inventory.Object
}

func (f *fixer) judged(clusters []*repo.Cluster, edited map[string][]byte) *state {
	s := &state{
		clusters: clusters, edited: edited, errors: make([][]check.Finding, len(clusters)),
		locations: map[edge]graph.Position{}, files: map[string]*file{},
	}
	for i, c := range clusters {
		_, findings := check.Judge(c, f.rules)
		for _, found := range findings {
			if found.Severity == policy.Error || found.Rule == policy.StaleGates || isDuplicate(found) {
				s.errors[i] = append(s.errors[i], found)
			}
			if found.Rule != f.Rule || found.Object.Kind != graph.KindRelease || len(found.Related) == 0 || i >= len(f.input.Clusters) {
				continue
			}
			e := edge{i, found.Object.ID, found.Related[0]}
			if _, known := s.locations[e]; !known && c.Inventory.Get(releaseRef(e.release)) != nil {
				s.open, s.locations[e] = append(s.open, e), found.Position
			}
		}
	}
	return s
}

func isDuplicate(f check.Finding) bool {
	return f.Rule == policy.DuplicateObject || f.Subject == policy.DuplicateObject
}

func (s *state) need(e edge) need {
	c := s.clusters[e.cluster]
	return need{e, s, c, c.Inventory.Get(releaseRef(e.release))}
}

// entries returns all that the release has, for any dependency.
func (n need) entries() []graph.Edge { return n.in.Graph.Release(n.release).Dependencies }

// declared returns the dependency's version.
func (n need) declared() graph.Declared {
	if r := n.in.Graph.Release(n.dependency); r != nil {
		return n.in.Graph.Version(r)
	}
	return graph.DeclareUnknown("it is not among the manifests")
}

func releaseRef(id graph.ID) graph.Ref { return graph.Ref{Kind: graph.KindRelease, ID: id} }
