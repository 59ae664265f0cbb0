package resourceset

import (
	"fmt"
	"maps"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// maxPermutations is the operator's own limit.
const maxPermutations = 10_000

// undecidedID stands for the ID of an input, which comes from a UID in the cluster.
const undecidedID = "${INPUT_ID}"

// values is one set of inputs. Templates are untyped, and so is this.
type values map[string]any

// UnmarshalJSON decodes whole numbers as int64, as the operator does.
func (v *values) UnmarshalJSON(text []byte) error {
	return utiljson.Unmarshal(text, (*map[string]any)(v))
}

type metadata struct {
	Namespace string            `json:"namespace"`
	Name      string            `json:"name"`
	Labels    map[string]string `json:"labels"`
}

type providerRef struct {
	Name     string                `json:"name"`
	Selector *metav1.LabelSelector `json:"selector"`
}

type provider struct {
	Metadata metadata `json:"metadata"`
	Spec     struct {
		Type          string `json:"type"`
		DefaultValues values `json:"defaultValues"`
	} `json:"spec"`
}

// inputs is what the templates are run with.
type inputs struct {
	sets    []values
	unknown []int
}

type group struct {
	name string
	sets []values
}

// inputs combines the inline inputs with those of static providers.
func (s *set) inputs(providers [][]byte) (inputs, error) {
	var in inputs
	var groups []group
	if len(s.Spec.Inputs) > 0 {
		groups = append(groups, newGroup("ResourceSet", s.Metadata, s.Spec.Inputs))
	}
	for i, ref := range s.Spec.InputsFrom {
		found, known := ref.resolve(providers)
		if groups = append(groups, found...); !known {
			in.unknown = append(in.unknown, i)
		}
	}
	switch {
	case len(groups)+len(in.unknown) == 0:
		in.sets = []values{nil}
	case s.Spec.InputStrategy.Name != "Permute":
		for _, g := range groups {
			in.sets = append(in.sets, g.sets...)
		}
	case len(in.unknown) == 0:
		var err error
		in.sets, err = permute(groups)
		return in, err
	}
	return in, nil
}

func newGroup(kind string, owner metadata, sets []values) group {
	g := group{name: joinWords(owner.Name, "_", "")}
	for _, set := range sets {
		full := values{"id": undecidedID, "provider": map[string]any{
			"apiVersion": "fluxcd.controlplane.io/v1", "kind": kind, "name": owner.Name, "namespace": owner.Namespace,
		}}
		maps.Copy(full, set)
		g.sets = append(g.sets, full)
	}
	return g
}

func (r providerRef) resolve(providers [][]byte) (groups []group, known bool) {
	selector, err := metav1.LabelSelectorAsSelector(r.Selector)
	known = true
	for _, text := range providers {
		var p provider
		if json.Unmarshal(text, &p) != nil || p.Metadata.Name != r.Name && (err != nil || !selector.Matches(labels.Set(p.Metadata.Labels))) {
			continue
		}
		if p.Spec.Type != "Static" {
			known = false
			continue
		}
		groups = append(groups, newGroup("ResourceSetInputProvider", p.Metadata, []values{p.Spec.DefaultValues}))
	}
	return groups, known && len(groups) > 0
}

func permute(groups []group) ([]values, error) {
	sets := []values{{"id": undecidedID}}
	for _, g := range groups {
		if len(sets)*len(g.sets) > maxPermutations {
			return nil, fmt.Errorf("the inputs have more than the limit of %d permutations", maxPermutations)
		}
		var next []values
		for _, set := range sets {
			for _, choice := range g.sets {
				combined := maps.Clone(set)
				combined[g.name] = map[string]any(choice)
				next = append(next, combined)
			}
		}
		sets = next
	}
	return sets, nil
}
