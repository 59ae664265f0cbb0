package repo

import (
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/policy"
)

// scope is one cluster while its objects are gathered.
type scope struct {
	*inventory.Cluster
	// home and kubeConfig lead here. They are zero for the entry point's own cluster.
	home       *scope
	kubeConfig flux.KubeConfig
	// key tells it from the other scopes, and is "" for the entry point's own cluster.
	key string
	// generators, providers and repositories are the objects that are looked for other than by name.
	generators, providers, repositories []*inventory.Object
	// installed is worked out when it is first asked for.
	installed func() inventory.Flux
}

// behind returns the key of the scope that a kubeConfig, given by its String, leads to.
func (s *scope) behind(kubeConfig string) string {
	if kubeConfig == "" {
		return s.key
	}
	return s.key + "@" + kubeConfig
}

// json returns that of an object, or nil if the manifests lack it.
func (s *scope) json(ref graph.Ref) []byte {
	if o := s.Get(ref); o != nil {
		return o.JSON
	}
	return nil
}

// add reports whether the object is the first copy, which is the one that is followed.
func (s *scope) add(o *inventory.Object) bool {
	first := !o.Unmanaged && o.JSON != nil && s.Get(o.Ref()) == nil
	s.Add(o)
	switch {
	case first && o.Is(flux.KindArtifactGenerator):
		s.generators = append(s.generators, o)
	case first && o.Kind == "ResourceSetInputProvider":
		s.providers = append(s.providers, o)
	case first && o.Is(graph.KindHelmRepository):
		s.repositories = append(s.repositories, o)
	}
	return first
}

// conflicts reports the copies that would give another graph than the one judged.
func (s *scope) conflicts() (problems []policy.Finding) {
	for _, o := range s.All() {
		if o.Unmanaged || refOf(o).Name == "" {
			continue
		}
		first := s.Get(o.Ref())
		field, found := differs(first, o)
		if !found && o.Is(graph.KindKustomization) && valueAt(first.JSON, "/spec/path").Str != valueAt(o.JSON, "/spec/path").Str {
			field, found = "/spec/path", true
		}
		if found {
			p := findingAt(o, field, policy.IncompleteInput,
				fmt.Sprintf("%s %s is defined twice, with a different %s; only the one in %s was checked", o.Kind, o.ID(), fieldName(field), first.Locate(field).File),
				"define it once, or check each cluster's folder on its own")
			p.Subject = policy.DuplicateObject
			problems = append(problems, p)
		}
	}
	return problems
}
