package effects

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/kyaml/resid"
)

// Live looks in the live objects for the effects that the manifest has. get returns nil for an object that does not exist.
func (r *Result) Live(get func(resid.ResId) ([]byte, error)) (findings []Finding) {
	seen := map[Finding]bool{}
	for _, o := range r.patched {
		if len(o.marks) == 0 || o.exempt() {
			continue
		}
		last := o.marks[len(o.marks)-1].entry
		switch text, err := get(o.id); {
		case err != nil:
			findings = append(findings, Finding{Verdict: Undecided, Entry: last.name, Cause: fmt.Sprintf("was not looked for in the live %s: %v", o, err)})
		case text == nil:
			findings = append(findings, Finding{Verdict: Overridden, Entry: last.name, Object: o.String(), Cause: "patches " + o.String() + ", which is not in the cluster"})
		default:
			// Of the entries that set one field, the last is named.
			for _, m := range slices.Backward(o.marks) {
				for _, f := range o.overridden(m, gjson.ParseBytes(text)) {
					if key := (Finding{Object: f.Object, Field: f.Field, Cause: f.Cause}); !seen[key] {
						seen[key], findings = true, append(findings, f)
					}
				}
			}
		}
	}
	return findings
}

// exempt reports whether an object has opted out of Flux's own drift detection.
func (o *object) exempt() bool {
	metadata := member(o.stored, "metadata")
	return slices.ContainsFunc([]string{"labels", "annotations"}, func(key string) bool {
		return member(member(metadata, key), helmv2.DriftDetectionMetadataKey).Str == helmv2.DriftDetectionDisabledValue
	})
}

func (o *object) overridden(m *mark, live gjson.Result) (findings []Finding) {
	want, p := m.path.in(o.stored)
	have, _ := p.in(live)
	var differences []difference
	switch {
	case p[0].key == "status":
	case o.id.Kind == "Secret" && (p[0].key == "stringData" || p[0].key == "data"):
		differences = compareSecret(o.stored, live, p)
	case m.item.Exists():
		differences = compareItem(m.item, itemsOf(want), itemsOf(have), p)
	case want.Type != gjson.Null:
		differences = compare(want, have, p, true)
	case have.Type == gjson.Null || o.ignores(p):
	case hasNoDefault(p):
		differences = []difference{{p, want, have}}
	default:
		cause := fmt.Sprintf("removes %s, which the live %s has, perhaps as a default", p, o)
		return []Finding{{Verdict: Undecided, Entry: m.entry.name, Cause: cause}}
	}
	for _, d := range differences {
		if !o.ignores(d.path) {
			findings = append(findings, d.finding(Overridden, m.entry, o))
		}
	}
	return findings
}

func (o *object) ignores(p path) bool {
	pointer := p.pointer() + "/"
	return slices.ContainsFunc(o.ignored, func(ignored string) bool { return strings.HasPrefix(pointer, ignored+"/") })
}

// hasNoDefault reports whether only a writer can have put a field there.
func hasNoDefault(p path) bool {
	return p[len(p)-1].name != "" ||
		len(p) > 1 && slices.Contains([]string{"labels", "annotations", "data", "binaryData", "nodeSelector"}, p[len(p)-2].key)
}

// compareItem looks for an item that an entry added, as later entries have left it.
func compareItem(added gjson.Result, stored, live []gjson.Result, list path) []difference {
	sameName := func(item gjson.Result) bool { return nameOf(added) != "" && nameOf(item) == nameOf(added) }
	i := slices.IndexFunc(stored, func(item gjson.Result) bool { return equal(item, added) })
	if i < 0 {
		i = slices.IndexFunc(stored, sameName)
	}
	if i < 0 || slices.ContainsFunc(live, func(item gjson.Result) bool { return len(compare(stored[i], item, nil, true)) == 0 }) {
		return nil
	}
	var have gjson.Result
	if n := slices.IndexFunc(live, sameName); n >= 0 {
		have = live[n]
	}
	return compare(stored[i], have, list.item(namesOf(stored), stored[i], i), true)
}

// compareSecret compares the keys under p by their bytes. The API server keeps stringData as data.
func compareSecret(stored, live gjson.Result, p path) (differences []difference) {
	decoded := func(value gjson.Result) string {
		text, _ := base64.StdEncoding.DecodeString(value.Str) // The API server has accepted it.
		return string(text)
	}
	plain, data := member(stored, "stringData"), member(live, "data")
	keys := slices.Sorted(maps.Keys(member(stored, p[0].key).Map()))
	if len(p) > 1 {
		keys = []string{p[1].key}
	}
	for _, key := range keys {
		want, have := member(plain, key), member(data, key)
		text := want.String()
		if want.Type == gjson.Null {
			want = member(member(stored, "data"), key)
			text = decoded(want)
		}
		if text != decoded(have) {
			differences = append(differences, difference{p[:1].key(key), want, have})
		}
	}
	return differences
}
