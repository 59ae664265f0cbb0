package resourceset

import (
	"fmt"
	"hash/adler32"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// maxPermutations is the operator's own limit.
const maxPermutations = 10_000

// undecidedID stands for the ID of a provider's input, which comes from a UID in the cluster.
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

type group struct {
	name string
	sets []values
}

// inputs combines the inline inputs with those of static providers. It also returns Result.Unknown.
func (s *set) inputs(providers [][]byte) (sets []values, unknown []int, err error) {
	var groups []group
	if len(s.Spec.Inputs) > 0 {
		groups = append(groups, newGroup("ResourceSet", s.Metadata, s.Spec.Inputs))
	}
	static := map[string]provider{}
	for i, ref := range s.Spec.InputsFrom {
		if ref.Name == "" && ref.Selector == nil {
			return nil, nil, fmt.Errorf("spec.inputsFrom[%d] has neither a name nor a selector", i)
		}
		if !ref.resolve(providers, static) {
			unknown = append(unknown, i)
		}
	}
	// The first of two objects with one name counts, so the order matters.
	for _, name := range slices.Sorted(maps.Keys(static)) {
		set := values{}
		maps.Copy(set, static[name].Spec.DefaultValues)
		set["id"] = undecidedID
		groups = append(groups, newGroup("ResourceSetInputProvider", static[name].Metadata, []values{set}))
	}
	switch {
	case len(groups)+len(unknown) == 0:
		sets = []values{nil}
	case s.Spec.InputStrategy.Name != "Permute":
		for _, g := range groups {
			sets = append(sets, g.sets...)
		}
	case len(unknown) == 0:
		sets, err = permute(groups)
	}
	return sets, unknown, err
}

func newGroup(kind string, owner metadata, sets []values) group {
	g := group{name: joinWords(owner.Name, "_", "")}
	for _, set := range sets {
		full := values{}
		maps.Copy(full, set)
		full["provider"] = map[string]any{
			"apiVersion": "fluxcd.controlplane.io/v1", "kind": kind, "name": owner.Name, "namespace": owner.Namespace,
		}
		g.sets = append(g.sets, full)
	}
	return g
}

// resolve adds the static providers that it names, and reports whether those are all.
func (r providerRef) resolve(providers [][]byte, static map[string]provider) bool {
	selector, err := metav1.LabelSelectorAsSelector(r.Selector)
	found, known := false, true
	for _, text := range providers {
		var p provider
		if json.Unmarshal(text, &p) != nil || p.Metadata.Name != r.Name && (r.Name != "" || err != nil || !selector.Matches(labels.Set(p.Metadata.Labels))) {
			continue
		}
		if found = true; p.Spec.Type == "Static" {
			static[p.Metadata.Name] = p
		} else {
			known = false
		}
	}
	return found && known
}

func permute(groups []group) ([]values, error) {
	sets, choices := []values{{}}, []string{""}
	for _, g := range groups {
		if len(sets)*len(g.sets) > maxPermutations {
			return nil, fmt.Errorf("the inputs have more than the limit of %d permutations", maxPermutations)
		}
		var next []values
		var nextChoices []string
		for i, set := range sets {
			for j, choice := range g.sets {
				combined := maps.Clone(set)
				combined[g.name] = map[string]any(choice)
				next, nextChoices = append(next, combined), append(nextChoices, fmt.Sprintf("%s/%s=%d", choices[i], g.name, j))
			}
		}
		sets, choices = next, nextChoices
	}
	for i, set := range sets {
		set["id"] = strconv.FormatUint(uint64(adler32.Checksum([]byte(strings.TrimPrefix(choices[i], "/")))), 10)
	}
	return sets, nil
}
