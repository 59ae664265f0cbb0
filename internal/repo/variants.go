package repo

import (
	"maps"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/repo/build"
)

// variant is parts that can be applied to one cluster together.
type variant struct {
	// name is empty if there is only one.
	name  string
	parts []build.Part
}

// variants makes a cluster for each label, which is what tells the paths of rival
// parts apart: web/prod and web/test give prod and test. db/prod then goes with
// web/prod, which may depend on it, and a part with no label goes with both.
func variants(parts []build.Part) []variant {
	claimed, claimants := make([][]claim, len(parts)), map[claim][]int{}
	for i, p := range parts {
		claimed[i] = claims(p)
		for _, c := range claimed[i] {
			if !slices.Contains(claimants[c], i) {
				claimants[c] = append(claimants[c], i)
			}
		}
	}
	labels, rivals := labelParts(parts, claimed, claimants)
	if len(rivals) == 0 {
		return []variant{{parts: parts}}
	}
	var list []variant
	placed := make([]bool, len(parts))
	add := func(name string, first []int, excluded map[string]bool) {
		taken, chosen := map[claim]bool{}, make([]bool, len(parts))
		choose := func(i int) {
			if !slices.ContainsFunc(claimed[i], func(c claim) bool { return taken[c] }) {
				chosen[i], placed[i] = true, true
				for _, c := range claimed[i] {
					taken[c] = true
				}
			}
		}
		for _, i := range first {
			choose(i)
		}
		v := variant{name: name}
		for i, p := range parts {
			if !excluded[labels[i]] {
				choose(i)
			}
			if chosen[i] {
				v.parts = append(v.parts, p)
			}
		}
		list = append(list, v)
	}
	members := map[string][]int{}
	for i, label := range labels {
		members[label] = append(members[label], i)
	}
	for _, label := range slices.Sorted(maps.Keys(rivals)) {
		name := "**/" + label
		if len(members[label]) == 1 {
			name = parts[members[label][0]].Node.Name()
		}
		add(name, members[label], rivals[label])
	}
	// Two parts with one label may still be rivals.
	for i, p := range parts {
		if !placed[i] {
			add(p.Node.Name(), append([]int{i}, members[labels[i]]...), rivals[labels[i]])
		}
	}
	return list
}

// labelParts returns the label of each part, and for each label those that it excludes.
func labelParts(parts []build.Part, claimed [][]claim, claimants map[claim][]int) (labels []string, rivals map[string]map[string]bool) {
	labels, rivals = make([]string, len(parts)), map[string]map[string]bool{}
	paths := make([][]string, len(parts))
	for i, p := range parts {
		paths[i] = strings.Split(p.Node.Path(), "/")
	}
	groups := make([][]int, len(parts))
	for i := range parts {
		for _, c := range claimed[i] {
			groups[i] = append(groups[i], claimants[c]...)
		}
		slices.Sort(groups[i])
		if groups[i] = slices.Compact(groups[i]); len(groups[i]) > 1 {
			labels[i] = difference(paths, i, groups[i])
			rivals[labels[i]] = map[string]bool{}
		}
	}
	for i, group := range groups {
		for _, j := range group {
			if labels[j] != labels[i] {
				rivals[labels[i]][labels[j]] = true
			}
		}
	}
	// What only one cluster runs has no rival, but its label in its path.
	for i, path := range paths {
		if at := slices.IndexFunc(path, func(element string) bool { return rivals[element] != nil }); labels[i] == "" && at >= 0 {
			labels[i] = path[at]
		}
	}
	return labels, rivals
}

// difference returns a path less the start and the end that all of a group share.
func difference(paths [][]string, i int, group []int) string {
	own := paths[i]
	start, end := len(own)-1, len(own)-1
	for _, j := range group {
		other, n, m := paths[j], 0, 0
		for n < min(len(own), len(other)) && own[n] == other[n] {
			n++
		}
		for m < min(len(own), len(other)) && own[len(own)-1-m] == other[len(other)-1-m] {
			m++
		}
		start, end = min(start, n), min(end, m)
	}
	return strings.Join(own[start:max(start+1, len(own)-end)], "/")
}
