package yamlfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/lib/yamlguard"
)

func TestDenseTextIsRefusedUnparsed(t *testing.T) {
	for _, unit := range []string{"? ", "? ? ?\n", "-  -\n", "-\t-\n", "-\r", "-\u0085", "a,", "[],", "{a},", "a:\n", "#\n", "\n", "---\n? ? ? ?\n"} {
		// The parser would stop at the first character, and report that instead.
		data := []byte("@\n" + strings.Repeat(unit, maxFileNodes+1))
		if len(unit) > 6 {
			data = data[:30<<20]
		}
		_, problems := Read("f", data, Options{})
		_, measured := Measure("f", data)
		if problems = append(problems, measured...); len(problems) != 2 ||
			!strings.Contains(problems[0].Message, "limit of 6000000 YAML nodes") || !strings.Contains(problems[1].Message, "limit of 2000000 YAML nodes") {
			t.Errorf("%q: %v", unit, problems)
		}
	}
	docs, problems := Read("f", []byte(release("a")+"---\n["+strings.Repeat("1,", maxDocumentNodes)+"]"), Options{})
	if len(docs) != 1 || len(problems) != 1 || !strings.HasPrefix(problems[0].Error(), "f:5: the document has more than the limit") {
		t.Errorf("one long document: %v", problems)
	}
}

func TestMeasureReportsOnlyLimits(t *testing.T) {
	forms := brokenForms()
	// kustomize reads the first value, and ignores what follows it.
	forms["*y is inside its own anchor"] = "{a: &y [*y]}\nb: 2\n"
	forms["limit of 20000 keys"] = "{" + strings.Repeat("a,", yamlguard.MaxKeys+1) + "}"
	for want, text := range forms {
		_, problems := Measure("f", []byte(release("a")+"---\n"+text))
		isLimit := strings.Contains(want, "limit") || strings.Contains(want, "its own anchor")
		if isLimit != (len(problems) > 0) || isLimit && !strings.Contains(fmt.Sprint(problems), want) {
			t.Errorf("%s: got %v", want, problems)
		}
	}
}
