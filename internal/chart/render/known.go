package render

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
)

// Doubt says why Flux may not meet a Refusal. A greater one is more doubt.
type Doubt int

const (
	// Certain means that no unknown reaches it.
	Certain Doubt = iota
	// OfGap means that the values which were left out may set its key.
	OfGap
	// OfStandIn means that it rests on a variable, an encrypted value or StandIn, which Flux will not see.
	OfStandIn
	ofUnreadSchema
)

// knownValues is a release's values with those of its chart, and tells how far the unknowns reach into them.
type knownValues struct {
	all map[string]any
	// hasStandIns is false if a text that looks like a variable is only text.
	hasStandIns bool
	// overGap has the values that override the gap: the entries of valuesFrom that are not known. It is nil if there is no gap.
	overGap map[string]any
}

// at returns nil if there is no such value.
func (v knownValues) at(path []string) (value any) {
	value = v.all
	for _, step := range path {
		table, _ := value.(map[string]any)
		list, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			value = list[i]
		} else {
			value = table[step]
		}
	}
	return value
}

// overridden reports whether a key is set over the gap, and whether all below it is too: maps merge, and other values do not.
func (v knownValues) overridden(path []string) (key, whole bool) {
	table := v.overGap
	for _, step := range path {
		if table == nil {
			break
		}
		value, set := table[step]
		if !set {
			return false, false
		}
		table, _ = value.(map[string]any)
	}
	return true, table == nil
}

func (v knownValues) isStandIn(text string) bool {
	return v.hasStandIns && (text == inventory.StandIn || graph.Unresolved(text))
}

func (v knownValues) holdsStandIn(value any) bool {
	switch value := value.(type) {
	case string:
		return v.isStandIn(value)
	case []any:
		return slices.ContainsFunc(value, v.holdsStandIn)
	case map[string]any:
		for key, member := range value {
			if v.isStandIn(key) || v.holdsStandIn(member) {
				return true
			}
		}
	}
	return false
}

func doubtOf(standIn, overridden bool) Doubt {
	switch {
	case standIn:
		return OfStandIn
	case !overridden:
		return OfGap
	}
	return Certain
}

// ofKey returns the doubt that there is a value at a path.
func (v knownValues) ofKey(path []string) Doubt {
	key, _ := v.overridden(path)
	return doubtOf(slices.ContainsFunc(path, v.isStandIn), key)
}

// ofType returns the doubt about the type of a value, or the length of a list. A variable can become any type.
func (v knownValues) ofType(path []string) Doubt {
	text, _ := v.at(path).(string)
	return doubtOf(v.isStandIn(text), true)
}

// ofKeys returns the doubt that a map has no other keys.
func (v knownValues) ofKeys(path []string) Doubt {
	table, _ := v.at(path).(map[string]any)
	_, whole := v.overridden(path)
	return doubtOf(slices.ContainsFunc(slices.Collect(maps.Keys(table)), v.isStandIn), whole)
}

// ofWhole returns the doubt about a value and all below it.
func (v knownValues) ofWhole(path []string) Doubt {
	_, whole := v.overridden(path)
	return doubtOf(v.holdsStandIn(v.at(path)), whole)
}

// ofSwitches returns the doubt about the conditions and tags that turn on a subchart of the chart at top.
func (v knownValues) ofSwitches(chart *chartv2.Chart, top []string, subchart string) (doubt Doubt) {
	for _, d := range chart.Metadata.Dependencies {
		if d.Name != subchart {
			continue
		}
		for _, tag := range d.Tags {
			doubt = max(doubt, v.ofWhole([]string{"tags", tag}))
		}
		for _, condition := range strings.Fields(strings.ReplaceAll(d.Condition, ",", " ")) {
			doubt = max(doubt, v.ofWhole(under(top, strings.Split(condition, ".")...)))
		}
	}
	return doubt
}
