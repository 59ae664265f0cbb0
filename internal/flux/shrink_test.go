package flux_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/stamp"
	"github.com/helmlatch/helmlatch/policy"
)

// items joins n copies of text, with a number for each #.
func items(n int, text, separator string) string {
	all := make([]string, n)
	for i := range all {
		all[i] = strings.ReplaceAll(text, "#", fmt.Sprint(i))
	}
	return strings.Join(all, separator)
}

func releaseJSON(metadata, spec, status string) string {
	return `{"apiVersion":"helm.toolkit.fluxcd.io/v2","kind":"HelmRelease","metadata":{` + metadata + `"name":"web"},"spec":{` + spec + `},"status":{` + status + `}}`
}

func wideRanges(n int) string {
	return `"annotations":{"helmlatch.io/depends-on":"` +
		items(n, `- {name: db#, version: '`+strings.ReplaceAll(items(32, "~#.N.1-a", "||"), "N", "#")+`'}`, `\n`) + `"},`
}

// bulky has an object for each field that can carry a megabyte.
func bulky() map[string]string {
	long := strings.Repeat("x", 1<<20)
	patches := func(list string) string { return `"postRenderers":[{"kustomize":{"patches":[` + list + `]}}]` }
	kustomization := func(spec, status string) string {
		return `{"apiVersion":"kustomize.toolkit.fluxcd.io/v1","kind":"Kustomization","metadata":{"name":"k"},"spec":{` + spec + `},"status":{` + status + `}}`
	}
	return map[string]string{
		"a flow list":        releaseJSON("", patches(`{"patch":"[`+strings.Repeat("1,", 500_000)+`]"}`), ""),
		"one that is parsed": releaseJSON("", patches(`{"patch":"[`+strings.Repeat("a:,", 49_000)+`"}`), ""),
		"a scalar patch":     releaseJSON("", patches(`{"patch":"- op: `+long+`"}`), ""),
		"many patches":       releaseJSON("", patches(items(80_000, `{"patch":""}`, ",")), ""),
		"labels":             releaseJSON(`"labels":{`+items(80_000, `"l#":""`, ",")+`},`, "", ""),
		"waivers":            releaseJSON(`"annotations":{"helmlatch.io/allow":"`+items(40_000, "#", ",")+`"},`, "", ""),
		"a digest":           releaseJSON(`"annotations":{"helmlatch.io/post-renderers-digest":"`+long+`"},`, "", ""),
		"aliases":            releaseJSON(`"annotations":{"helmlatch.io/depends-on":"[&a {name: `+long[:30_000]+`}`+strings.Repeat(",*a", 10_000)+`]"},`, "", ""),
		"ranges":             releaseJSON(wideRanges(130), "", ""),
		"readyExprs":         releaseJSON("", `"dependsOn":[`+items(500, `{"name":"a","readyExpr":"#==1`+strings.Repeat("&&1==1", 300)+`"}`, ",")+`]`, ""),
		"a name":             releaseJSON("", `"dependsOn":[{"name":"`+long+`"}],"chartRef":{"kind":"HelmChart","name":"`+long+`"}`, ""),
		"a version":          releaseJSON("", `"chart":{"spec":{"version":"`+long+`"}}`, ""),
		"gates":              releaseJSON("", `"dependsOn":[`+items(20_000, `{"name":"a","readyExpr":"// helmlatch: needs #"}`, ",")+`]`, ""),
		"values":             releaseJSON("", `"values":{"dependsOn":[`+items(400_000, "{}", ",")+`]}`, ""),
		"status":             releaseJSON("", "", `"history":[{"status":"deployed","chartVersion":"`+long+`"}],"conditions":[`+items(20_000, `{"type":"#"}`, ",")+`]`),
		"dependencies":       kustomization(`"dependsOn":[`+items(50_000, `{"name":"#"}`, ",")+`]`, ""),
		"an inventory":       kustomization("", `"inventory":{"entries":[`+items(22_000, `{"id":"apps_web#_helm.toolkit.fluxcd.io_HelmRelease"}`, ",")+`]}`),
		"health checks":      kustomization(`"healthChecks":[`+items(30_000, `{"kind":"HelmRelease","name":"#"}`, ",")+`]`, ""),
	}
}

func heap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // The second empties the pools.
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestLittleIsKeptWhicheverFieldCarriesTheBulk(t *testing.T) {
	for name, text := range bulky() {
		shrunk := func() *flux.Object {
			o, err := flux.Decode([]byte(text), "apps")
			if err != nil {
				t.Fatal(name, err)
			}
			o.Shrink()
			return o
		}
		shrunk() // It fills the memos.
		before := heap()
		o := shrunk()
		limit := 160 << 10
		if name == "health checks" { // Four times as many are kept as of dependencies.
			limit *= 2
		}
		if kept := heap() - before; kept > limit {
			t.Errorf("%s: %d KiB are kept", name, kept>>10)
		}
		runtime.KeepAlive(o)
		runtime.KeepAlive(text)
	}
}

func TestWhatIsNotKeptIsReported(t *testing.T) {
	objects := bulky()
	for name, want := range map[string]string{
		"a flow list": "was not judged", "a scalar patch": "has the unknown op", "many patches": "more faulty patches", "labels": "more labels",
		"ranges": "more version ranges", "readyExprs": "was not checked", "dependencies": "more dependencies", "health checks": "more references",
		"an inventory": "in its inventory",
	} {
		o, _ := flux.Decode([]byte(objects[name]), "apps")
		o.Shrink()
		if findings := fmt.Sprint(policy.Check(policy.Input{Graph: graph.New(o.Node), Stored: true})); !strings.Contains(findings, want) {
			t.Errorf("%s: %q is missing from %.500s", name, want, findings)
		}
	}
}

func TestGatesHaveOneVerdictBeforeAndAfterStamping(t *testing.T) {
	for ranges, want := range map[int]int{20: 0, 130: 1} {
		raw := []byte(releaseJSON(wideRanges(ranges), "", ""))
		result, err := stamp.Patch(raw, nil, stamp.Options{Namespace: "apps"})
		if err != nil {
			t.Fatal(err)
		}
		stamped, err := result.Apply(raw)
		if err != nil || len(stamped) > 1536<<10 {
			t.Fatalf("%d ranges are stamped to %d bytes: %v", ranges, len(stamped), err)
		}
		for _, text := range [][]byte{raw, stamped} {
			if o, _ := flux.Decode(text, "apps"); len(o.Release().Defects) != want {
				t.Errorf("%d ranges have the defects %+v", ranges, o.Release().Defects)
			}
		}
	}
}

// BenchmarkJudgement is the work on one write: stamping, decoding and all rules.
func BenchmarkJudgement(b *testing.B) {
	for name, text := range bulky() {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				_, _ = stamp.Patch([]byte(text), nil, stamp.Options{}) // A Kustomization is not stamped.
				o, _ := flux.Decode([]byte(text), "apps")
				policy.Admit(policy.Input{Graph: graph.New()}, policy.Change{New: o.Node})
			}
		})
	}
}

func TestOnlyPatchesThatAreKnownToBeSoundAreDropped(t *testing.T) {
	const sound, other, broken = "- {op: remove, path: /spec/a}", "- {op: remove, path: /spec/b}", "- {op: nothing}"
	decode := func(patch string) *flux.Object {
		o, err := flux.DecodeKind(graph.KindRelease, fmt.Appendf(nil,
			`{"metadata":{"name":"a"},"spec":{"postRenderers":[{"kustomize":{"patches":[{"target":{"kind":"Pod"},"patch":%q}]}}]}}`, patch), "apps")
		if err != nil {
			t.Fatal(err)
		}
		return o
	}
	for _, c := range []struct {
		stored, written string
		left            int
	}{{sound, sound, 0}, {sound, other, 1}, {sound, broken, 1}, {broken, broken, 1}, {"", sound, 1}} {
		var stored *flux.Object
		if c.stored != "" {
			stored = decode(c.stored)
			stored.Shrink()
		}
		written := decode(c.written)
		written.DropSoundPatches(stored)
		if left := len(written.Release().Patches); left != c.left {
			t.Errorf("%q over %q: %d patches are left to judge, want %d", c.written, c.stored, left, c.left)
		}
	}
}
