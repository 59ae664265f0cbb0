package patchtext_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/patchtext"
)

const partial = "kind: ConfigMap\nmetadata: {name: web}\n"

func lines(n int, format string) string {
	var out strings.Builder
	for i := range n {
		fmt.Fprintf(&out, format+"\n", i+1, i)
	}
	return out.String()
}

func TestWhatWouldCostKustomizeTooMuchIsNotJudged(t *testing.T) {
	doubling := "a0: &a0 [x]\n" + lines(40, "a%[1]d: &a%[1]d [*a%[2]d, *a%[2]d]")
	for name, p := range map[string]graph.Patch{
		"aliases that double":     {Text: partial + doubling},
		"behind a document's end": {Text: partial + "...\n---\n" + partial + doubling},
		"an alias within itself":  {Text: partial + "a: &a [*a]"},
		"a merge within itself":   {Text: partial + "a: &a {<<: *a}"},
		"aliases of a long text":  {Text: "- &a " + strings.Repeat("x", 1<<20) + "\n" + strings.Repeat("- *a\n", 1000)},
		"a wide map":              {Text: partial + lines(40_000, "a%d: %d")},
		"a wide merge":            {Text: partial + "<<:\n" + lines(20_000, "- a%d: %d")},
		"a repeated key":          {Text: partial + strings.Repeat("a: b\n", 2000)},
		"deep nesting":            {Text: partial + "a: " + strings.Repeat("[", 5000) + strings.Repeat("]", 5000)},
		"lists within lists":      {Text: strings.Repeat("{kind: AList, items: [", 40) + strings.Repeat("1,", 20_000) + strings.Repeat("]}", 40)},
		"many documents":          {Text: partial + strings.Repeat("---\n", 50_000)},
		"a long pattern":          {Text: partial, Target: &graph.PatchTarget{Name: strings.Repeat("(a|b)", 1000)}},
		"a range of Unicode":      {Text: partial, Target: &graph.PatchTarget{Name: `(?i)[B-\x{1E942}]`}},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		if got := patchtext.Judge([]graph.Patch{p}); len(got) != 1 || !got[0].Verdict.Unjudged {
			t.Errorf("%s: got %d faults, want one part that is not judged", name, len(got))
		}
		if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > 64<<20 {
			t.Errorf("%s: it took %d MiB", name, (after.TotalAlloc-before.TotalAlloc)>>20)
		}
	}
}

func TestAVerdictQuotesNoValue(t *testing.T) {
	for _, rest := range []string{"{kind: Secret, metadata: [hunter2]}", "{stringData: {a: hunter2}}"} {
		if got := patchtext.Judge([]graph.Patch{{Text: rest}}); len(got) != 1 || strings.Contains(got[0].Verdict.Cause, "hunter2") {
			t.Errorf("%s: got %+v", rest, got)
		}
	}
}

// BenchmarkJudge takes patches that are just within the limits.
func BenchmarkJudge(b *testing.B) {
	for name, text := range map[string]string{
		"usual":      "- op: add\n  path: /metadata/annotations/a\n  value: b\n",
		"operations": lines(12_000, "- {op: add, path: /a%d, value: %d}"),
		"object":     partial + "a:\n" + lines(45_000, "- a%d: %d"),
		"wide map":   partial + lines(990, "a%d: %d"),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if got := patchtext.Judge([]graph.Patch{{Text: text, Target: &graph.PatchTarget{}}}); got != nil {
					b.Fatal(got[0].Verdict)
				}
			}
		})
	}
}
