package effects

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/helmlatch/helmlatch/internal/flux/limits"
)

const maxValueBytes = 200

// difference is a field whose value is not the wanted one. A value that does not exist stands for none.
type difference struct {
	path       path
	want, have gjson.Result
}

func equal(a, b gjson.Result) bool { return len(compare(a, b, nil, false)) == 0 }

// compare returns where have differs from want. A live object may have more, since the API
// server and webhooks add to it, and may spell a value in its own way.
func compare(want, have gjson.Result, p path, live bool) (differences []difference) {
	switch {
	case want.Raw == have.Raw, want.Type == gjson.Null && (have.Type == gjson.Null || live):
		return nil
	case live && have.Type == gjson.Null && slices.Contains([]string{"false", "0", `""`, "{}", "[]"}, want.Raw):
		return nil // The API server leaves out most of these.
	case want.IsObject() && have.IsObject(), isMetadataMap(p), want.IsObject() && have.Type == gjson.Null && len(want.Map()) > 0 && !p.endsInList():
		wanted, had := want.Map(), have.Map()
		keys := slices.AppendSeq(slices.Collect(maps.Keys(wanted)), maps.Keys(had))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			differences = append(differences, compare(wanted[key], had[key], p.key(key), live)...)
		}
		return differences
	case want.IsArray() && have.IsArray():
		return compareLists(want.Array(), have.Array(), p, live)
	case want.Type == gjson.String && have.Type == gjson.String && want.Str == have.Str,
		want.Type == gjson.Number && have.Type == gjson.Number && want.Num == have.Num,
		live && have.Type == gjson.String && respells(have.Str, want.String()):
		return nil
	}
	return []difference{{p, want, have}}
}

func (p path) endsInList() bool { return len(p) > 0 && p[len(p)-1].inList }

// isMetadataMap is true of the maps that kustomize drops when they are empty, and Flux adds to.
func isMetadataMap(p path) bool {
	return len(p) == 2 && p[0].key == "metadata" && (p[1].key == "labels" || p[1].key == "annotations")
}

// respells reports whether stored is the canonical form of a quantity or a duration.
func respells(stored, written string) bool {
	if d, err := time.ParseDuration(written); err == nil && d.String() == stored {
		return true
	}
	// A long exponent would take long to work out.
	if len(written) > 24 || strings.ContainsAny(strings.TrimSuffix(written, "Ei"), "eE") {
		return false
	}
	q, err := resource.ParseQuantity(written)
	return err == nil && resource.NewMilliQuantity(q.MilliValue(), q.Format).String() == stored
}

// compareLists minds the order only of single values, such as arguments.
func compareLists(want, have []gjson.Result, p path, live bool) (differences []difference) {
	scalars := !slices.ContainsFunc(slices.Concat(want, have), gjson.Result.IsObject)
	if scalars && len(want) == len(have) {
		for i := range want {
			differences = append(differences, compare(want[i], have[i], p.item(nil, want[i], i), live)...)
		}
		return differences
	}
	taken, names := make([]bool, len(have)), namesOf(want)
	take := func(from int, fits func(gjson.Result) bool) gjson.Result {
		for n := range have {
			if i := (from + n) % len(have); !taken[i] && fits(have[i]) {
				taken[i] = true
				return have[i]
			}
		}
		return gjson.Result{}
	}
	var unmet []int
	for i, item := range want {
		name := nameOf(item)
		if !take(i, func(other gjson.Result) bool {
			return nameOf(other) == name && len(compare(item, other, nil, live)) == 0
		}).Exists() {
			unmet = append(unmet, i)
		}
	}
	for _, i := range unmet {
		other := take(i, func(other gjson.Result) bool { return !scalars && nameOf(other) == nameOf(want[i]) })
		differences = append(differences, compare(want[i], other, p.item(names, want[i], i), live)...)
	}
	for i, item := range have {
		// A merge drops all but one of the items that share a name.
		if !taken[i] && names[nameOf(item)] == 0 && (!live || scalars && p.pointer() != "/metadata/finalizers") {
			differences = append(differences, difference{p.item(namesOf(have), item, i), gjson.Result{}, item})
		}
	}
	return differences
}

func (d difference) finding(verdict Verdict, e *entry, o *object) Finding {
	f := Finding{Verdict: verdict, Entry: e.name, Object: o.String(), Field: d.path.String(), Expected: "absent", Found: "none"}
	secret := o.id.Kind == "Secret"
	switch {
	case d.want.Type == gjson.Null:
	case secret:
		f.Expected = "the patch's value"
	default:
		f.Expected = cut(d.want.Get("@ugly").Raw)
	}
	switch {
	case d.have.Type == gjson.Null:
	case secret:
		f.Found = "another value"
	// These hold more than the patch is about, which may have come from a Secret.
	case d.have.IsObject():
		f.Found = "a map"
	case d.have.IsArray():
		f.Found = "a list"
	default:
		f.Found = cut(d.have.Raw)
	}
	return f
}

func cut(text string) string { return limits.Cut(text, maxValueBytes) }
