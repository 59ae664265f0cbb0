package manifest

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
)

const everydayValues = `    # A comment.
    image:
      repository: registry.example.com/web:1 # Another.
      "a.b/c": 'it is: "quoted"'

    args:
    - --verbose
    - - nested
    -
      a: []
    env:
      -   name: A
          value: {"a": [1]}
    script: |-
      a: b: [

        # text
  # The end.
`

func withValues(values string) []byte {
	return []byte(release("a") + "spec:\n  values:\n" + values + "  dependsOn: [{name: b}]\n")
}

// agreesWithParser fails if skimming gives anything but what parsing would. It reports whether it skimmed.
func agreesWithParser(t *testing.T, text []byte) bool {
	t.Helper()
	skimmed := parseWithoutValues(text, false)
	if skimmed == nil || checkExtent(skimmed, len(text)) != nil {
		return false
	}
	parsed, err := parse(text)
	if err != nil || checkExtent(parsed, len(text)) != nil {
		t.Fatalf("skimmed what the parser refuses (%v):\n%s", err, text)
	}
	_, spec := lookup(parsed, "spec")
	if _, values := lookup(spec, "values"); repeatedKey(values, nil) != nil && parseWithoutValues(text, true) != nil {
		t.Fatalf("skimmed over a repeated key:\n%s", text)
	}
	got, _ := (&converter{dropValues: true}).convert(skimmed)
	want, _ := (&converter{dropValues: true}).convert(parsed)
	if !bytes.Equal(got, want) {
		t.Fatalf("got %s, want %s for\n%s", got, want, text)
	}
	return true
}

func TestEverydayValuesAreSkimmed(t *testing.T) {
	if !agreesWithParser(t, withValues(everydayValues)) || parseWithoutValues(withValues(everydayValues+"    more:\n    - a: 1\n    - a: 2\n"), true) == nil {
		t.Error("they were parsed")
	}
}

func TestLinesAfterSkimmedValuesKeepTheirNumbers(t *testing.T) {
	_, problems := Read("f", append(withValues("    a: 1\n    b: 2\n"), "  dependsOn: []\n"...), Options{})
	if len(problems) != 1 || problems[0].Line != 10 {
		t.Errorf("got %v, want a problem on line 10", problems)
	}
}

func TestSkimmingAgreesWithTheParser(t *testing.T) {
	starts := []string{"a:", "b: ", "c: ", "d: ", "'e': ", "- ", "- ", "- f: ", "- g:", "- - ", "-", "", "# ", "? ", "dependsOn: ", "\t"}
	ends := []string{
		"", "", "", "", "x", "x", "x y", "x # y", "x#y", "x: y", "x:", "x:y", "-x", "- x", "|", ">-", "|2", `"x"`, `"x`, `"x"y`, `"\q"`,
		"'x''y'", "'x'#", "[]", "[x", `{"x":1}`, "*x", "&x", "!x", "@", "%", "...", "---", "  ", "x]", "é",
	}
	random := rand.New(rand.NewPCG(1, 0))
	skimmed := 0
	for range 100_000 {
		var values strings.Builder
		for range 1 + random.IntN(5) {
			indent := []int{4, 4, 4, 4, 6, 6, 8, 5, 3, 2, 0}[random.IntN(11)]
			values.WriteString(strings.Repeat(" ", indent) + starts[random.IntN(len(starts))] + ends[random.IntN(len(ends))] + "\n")
		}
		if agreesWithParser(t, withValues(values.String())) {
			skimmed++
		}
	}
	if skimmed < 1000 {
		t.Errorf("only %d documents were skimmed", skimmed)
	}
}

func FuzzSkim(f *testing.F) {
	f.Add(withValues(everydayValues))
	f.Add([]byte(head + "spec:\n  x: |\n    values:\n      a: b\n  values:\n"))
	f.Add([]byte(head + "spec: {\n  values:\n    a: b\n}\n"))
	f.Add([]byte(head + "spec: &s\n  values:\n    a: b\nx: *s\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if text, err := Text(data); err == nil {
			agreesWithParser(t, text)
		}
	})
}
