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

// maxKeys bounds the keys of one release that are looked at.
const maxKeys = 10_000

// Key is one that a release's values set, with what a chart knows of it.
type Key struct {
	Path []string
	// Named is set if the chart's values or templates name it, and Passed if a template takes a map above it as a whole.
	Named, Passed bool
}

var (
	valuesChain = regexp.MustCompile(`(\bif (?:not )?\$?)?\.Values((?:\.\w+)*)( *-?\}\})?`)
	keyWord     = regexp.MustCompile(`\.(\w+)|"([\w.-]+)"`)
)

// vocabulary is the keys that a chart names, as a tree.
type vocabulary struct {
	below map[string]*vocabulary
	// whole is set if a template takes the value as it is.
	whole bool
	// words is set at the top of a chart, and has each word that may be a key. They count if it hands all of its values to a template.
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

// listKeys adds a Key for each that the values set, a map before its members.
func (r *rendering) listKeys(chart *chartv2.Chart, values map[string]any) {
	top := &vocabulary{}
	top.addChart(chart, top)
	own, _ := json.Marshal(values)
	top.addTemplate(string(own), top)
	var list func(values map[string]any, path []string, v *vocabulary, passed bool, words map[string]bool)
	list = func(values map[string]any, path []string, v *vocabulary, passed bool, words map[string]bool) {
		if v.whole && v.words != nil {
			words = v.words
		} else if v.whole {
			passed = true
		}
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if values[name] == nil || len(r.Keys) >= maxKeys {
				continue
			}
			key := Key{Path: under(path, name), Named: v.below[name] != nil, Passed: passed || words[name]}
			r.Keys = append(r.Keys, key)
			table, _ := values[name].(map[string]any)
			list(table, key.Path, cmp.Or(v.below[name], &vocabulary{}), passed, words)
		}
	}
	list(values, nil, top, false, nil)
}
