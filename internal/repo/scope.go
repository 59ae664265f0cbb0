package repo

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/policy"
)

// scope is the objects of one cluster, each once.
type scope struct {
	// name is "" for the entry point's own cluster, else "@namespace/secret".
	name     string
	objects  []Object
	index    map[objectKey]int
	settings map[objectKey]setting
	// generators and providers are the objects that are looked for other than by name.
	generators, providers []Object
	// installers are the objects that may install Flux.
	installers []Object
	// strictness is what they say, once it was asked for.
	strictness *strictness
	// copies are the later definitions of objects, which lost.
	copies []Object
}

func (s *scope) get(key objectKey) (Object, bool) {
	if i, ok := s.index[key]; ok {
		return s.objects[i], true
	}
	return Object{}, false
}

// add reports whether the object is new. If not, it only gains the appliers.
func (s *scope) add(o Object, appliers []graph.ID) bool {
	o.AppliedBy = slices.Clip(appliers)
	// Each object without a name is a fault of its own, for the decoder to report.
	if i, known := s.index[keyOf(o)]; known && o.Name != "" {
		first := &s.objects[i]
		for _, id := range appliers {
			if !slices.Contains(first.AppliedBy, id) {
				first.AppliedBy = append(first.AppliedBy, id)
			}
		}
		s.copies = append(s.copies, o)
		return false
	}
	s.index[keyOf(o)] = len(s.objects)
	s.objects = append(s.objects, o)
	switch o.Kind {
	case "ArtifactGenerator":
		s.generators = append(s.generators, o)
	case "ResourceSetInputProvider":
		s.providers = append(s.providers, o)
	case "FluxInstance", "HelmRelease":
		if o.Kind == "FluxInstance" || strings.HasPrefix(o.Name, "flux") || bytes.Contains(o.JSON, []byte("flux2")) || bytes.Contains(o.JSON, []byte("flux-instance")) {
			s.installers = append(s.installers, o)
		}
	}
	return true
}

// conflicts reports the copies that would give another graph than the one judged.
func (s *scope) conflicts() (problems []policy.Finding) {
	for _, o := range s.copies {
		first, _ := s.get(keyOf(o))
		field, found := differs(first, o)
		if !found && o.Kind == "Kustomization" && valueAt(first.JSON, "/spec/path").Str != valueAt(o.JSON, "/spec/path").Str {
			field, found = "/spec/path", true
		}
		if found {
			problems = append(problems, o.problem(field, policy.IncompleteInput,
				fmt.Sprintf("%s %s is defined twice, with a different %s; only the one in %s was checked", o.Kind, o.id(), fieldName(field), first.Locate(field).File),
				"define it once, or check each cluster's folder on its own"))
		}
	}
	return problems
}
