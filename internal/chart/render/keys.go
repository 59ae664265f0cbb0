package render

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
)

// maxUnused bounds the unused keys of one release.
const maxUnused = 10_000

var (
	valuesChain = regexp.MustCompile(`(\bif (?:not )?\$?)?\.Values((?:\.\w+)*)( *-?\}\})?`)
	keyWord     = regexp.MustCompile(`\.(\w+)|"([\w.-]+)"`)
)

// vocabulary is the keys that a chart names, as a tree.
type vocabulary struct {
	below map[string]*vocabulary
	// whole is set if a template takes the value as it is.
	whole bool
	// words is set at the top of a chart, and has each word of its templates that may be a key. If the chart
	// passes all of its values to a template, as to a library, a key with such a name counts as read.
	words map[string]bool
}

func (v *vocabulary) add(path ...string) *vocabulary {
	for _, step := range path {
		if v.below == nil {
			v.below = map[string]*vocabulary{}
		}
		if v.below[step] == nil {
			v.below[step] = &vocabulary{}
		}
		v = v.below[step]
	}
	return v
}

func (v *vocabulary) addValues(values map[string]any) {
	for name, value := range values {
		table, _ := value.(map[string]any)
		v.add(name).addValues(table)
	}
}

// addChart adds a chart whose values are at v. Its globals are at the top too.
func (v *vocabulary) addChart(chart *chartv2.Chart, top *vocabulary) {
	v.addValues(chart.Values)
	defaults, _ := json.Marshal(chart.Values) // A value may be a template.
	v.addTemplate(string(defaults), top)
	for _, file := range slices.Concat(chart.Templates, chart.Files) {
		// Notes name an old key to say that it is gone, and other files are read by tpl.
		if !strings.HasSuffix(file.Name, "NOTES.txt") && !strings.HasSuffix(file.Name, ".md") && !strings.HasSuffix(file.Name, ".gotmpl") {
			v.addTemplate(string(file.Data), top)
		}
	}
	for _, d := range chart.Metadata.Dependencies {
		for _, condition := range strings.Fields(strings.ReplaceAll(d.Condition, ",", " ")) {
			v.add(strings.Split(condition, ".")...)
		}
		for _, tag := range d.Tags {
			top.add("tags", tag)
		}
	}
	for _, sub := range chart.Dependencies() {
		names := []string{sub.Name()}
		for _, d := range chart.Metadata.Dependencies {
			if d.Name == sub.Name() {
				names = append(names, cmp.Or(d.Alias, d.Name))
			}
		}
		for _, name := range slices.Compact(names) {
			v.add(name).addChart(sub, top)
		}
		if sub.Metadata.Type == "library" { // Its templates are called with the parent's values.
			v.addChart(sub, top)
		}
	}
}

func (v *vocabulary) addTemplate(text string, top *vocabulary) {
	for _, chain := range valuesChain.FindAllStringSubmatch(text, -1) {
		path, onlyTested := strings.Split(chain[2], ".")[1:], chain[1] != "" && chain[3] != ""
		keys := []*vocabulary{v.add(path...)}
		if len(path) > 0 && path[0] == "global" {
			keys = append(keys, top.add(path...))
		}
		for _, key := range keys {
			key.whole = key.whole || !onlyTested
		}
	}
	if v.words == nil {
		v.words = map[string]bool{}
	}
	for _, word := range keyWord.FindAllStringSubmatch(text, -1) {
		for part := range strings.SplitSeq(word[1]+word[2], ".") {
			v.words[part] = true
		}
	}
}

// vocabularyOf returns the keys that a chart names, with those that templates in a release's values read.
func vocabularyOf(chart *chartv2.Chart, values map[string]any) *vocabulary {
	top := &vocabulary{}
	top.addChart(chart, top)
	own, _ := json.Marshal(values)
	top.addTemplate(string(own), top)
	return top
}

// listUnused adds the keys under path that are set, that the earlier chart names, and that the present one cannot read.
func (r *rendering) listUnused(values map[string]any, path []string, earlier, now *vocabulary, words map[string]bool) {
	if now.whole && now.words == nil {
		return // A template may read any key below.
	} else if now.whole {
		words = now.words
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch table, _ := values[name].(map[string]any); {
		case values[name] == nil || earlier.below[name] == nil || len(r.Unused) >= maxUnused:
		case now.below[name] == nil && !words[name]:
			r.Unused = append(r.Unused, under(path, name))
		default:
			r.listUnused(table, under(path, name), earlier.below[name], cmp.Or(now.below[name], &vocabulary{}), words)
		}
	}
}
