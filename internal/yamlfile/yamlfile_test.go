package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	kubeyaml "sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
)

const head = "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\n"

func release(name string) string { return head + "metadata:\n  name: " + name + "\n" }

func releaseJSON(name string) string {
	return `{"apiVersion":"helm.toolkit.fluxcd.io/v2","kind":"HelmRelease","metadata":{"name":"` + name + `"}}`
}

func utf16(order unicode.Endianness, s string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(s)
	return encoded
}

type savedForm struct{ text, want string }

// savedForms gives, for each file, its documents as name@line of that name.
func savedForms() map[string]savedForm {
	two := release("a") + "---\n" + release("b")
	return map[string]savedForm{
		"two documents":             {two, "a@4 b@9"},
		"empty documents":           {"---\n---\n# note\n--- # more\n" + release("a") + "---\nnull\n---\n", "a@8"},
		"end markers":               {release("a") + "...\n" + release("b") + "...\n", "a@4 b@9"},
		"directive":                 {"%YAML 1.2\n---\n" + release("a"), "a@6"},
		"CRLF":                      {strings.ReplaceAll(two, "\n", "\r\n"), "a@4 b@9"},
		"CR":                        {strings.ReplaceAll(two, "\n", "\r"), "a@4 b@9"},
		"BOM":                       {"\uFEFF---\n" + release("a") + "\uFEFF---\n" + release("b"), "a@5 b@10"},
		"UTF-16LE":                  {utf16(unicode.LittleEndian, two), "a@4 b@9"},
		"UTF-16BE":                  {utf16(unicode.BigEndian, two), "a@4 b@9"},
		"no last line end":          {strings.TrimSuffix(two, "\n"), "a@4 b@9"},
		"marker in a block":         {release("a") + "spec:\n  x: |\n    ---\n    y\n---x: 1\n", "a@4"},
		"JSON":                      {"\t" + releaseJSON(`a\/\ud83d\ude00\\ud83d`), `a/😀\ud83d@1`},
		"JSON stream":               {releaseJSON("a") + "\n" + releaseJSON("b") + "\n", "a@1 b@2"},
		"JSON documents":            {releaseJSON("a") + "\n--- " + releaseJSON("b"), "a@1 b@2"},
		"List":                      {"apiVersion: v1\nitems:\n- " + releaseJSON("a") + "\n- " + releaseJSON("b") + "\nkind: List\n", "a@3 b@4"},
		"List of blocks":            {"items:\n  - kind: A\n    metadata:\n      name: a\n  # note\n  - metadata: {name: b}\nkind: List\n", "a@4 b@6"},
		"List with bare dashes":     {"kind: List\nitems:\n-\n  metadata: {name: a}\n-", "a@4"},
		"List with a shared anchor": {"kind: List\nitems:\n- metadata: &m {name: a}\n- metadata: *m\n", "a@3 a@3"},
		"empty List":                {"apiVersion: v1\nitems: []\nkind: List\n", ""},
		"old API":                   {strings.Replace(release("a"), "/v2", "/v2beta1", 1), "a@4"},
		"merged metadata":           {head + "x: &m {name: a}\nmetadata: {<<: *m}\n", "a@3"},
		"repeated label":            {release("a") + "  labels: {x: a, x: b}\n", "a@4"},
	}
}

func summary(docs []*Document) string {
	var parts []string
	for _, d := range docs {
		parts = append(parts, fmt.Sprintf("%s@%d", d.Name, d.Locate("/metadata/name").Line))
	}
	return strings.Join(parts, " ")
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, form := range savedForms() {
		docs, problems := Read("f", []byte(form.text), Options{})
		if got := summary(docs); got != form.want || problems != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, problems, form.want)
		}
	}
}

func TestItemsOfATypedListGetItsType(t *testing.T) {
	docs, _ := Read("f", []byte("apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmReleaseList\nitems: [{metadata: {name: a}}]"), Options{})
	if diff := cmp.Diff(decode(t, []byte(releaseJSON("a"))), decode(t, docs[0].JSON)); diff != "" {
		t.Error(diff)
	}
}

func TestManyDocumentsKeepTheirOrder(t *testing.T) {
	var text, want []string
	for i := range 500 {
		text = append(text, release(fmt.Sprint("r", i)))
		want = append(want, fmt.Sprintf("r%d@%d", i, 5*i+4))
	}
	docs, _ := Read("f", []byte(strings.Join(text, "---\n")), Options{})
	if diff := cmp.Diff(strings.Join(want, " "), summary(docs)); diff != "" {
		t.Error(diff)
	}
}

func TestJSONIsWhatKubernetesMakes(t *testing.T) {
	for _, body := range []string{
		"[yes, No, on, OFF, y, 'yes', ~, null, '', truE, 1.10, 1., .5, 1e3, 0o17, 017, 089, 0x1F, 0b11, 1_000, +1, -0, 10m]",
		"[1.2.3, 2024-01-02, 12:30, 18446744073709551615, 99999999999999999999, 1e999, 0x1p2, +Inf, -, .]",
		"[!!str 1, !!int '2', !!binary aGk=, !vault 3, !Ref {a: 1}]",
		`{1: a, yes: b, "q\"\\": "\t\x01é\n"}`,
		"[&a {p: 1, q: 2}, &b {q: 3, r: 4}, {<<: [*a, *b], p: 5}, &a 6, *a]",
		"|\n  one\n  two\n",
	} {
		text := []byte("x: " + body)
		want, err := kubeyaml.YAMLToJSON(text)
		if err != nil {
			t.Fatal(err)
		}
		docs, problems := Read("f", text, Options{Whole: true})
		if len(docs) != 1 {
			t.Fatalf("%s: %v", body, problems)
		}
		if diff := cmp.Diff(decode(t, want), decode(t, docs[0].JSON)); diff != "" {
			t.Errorf("%s: %s", body, diff)
		}
	}
}

func decode(t *testing.T, data []byte) (value any) {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		t.Fatalf("%s: %v", data, err)
	}
	return value
}

func TestValuesAreKeptOnlyOnRequest(t *testing.T) {
	text := []byte(release("a") + "spec:\n  values: {token: x, dependsOn: [{name: b}]}\n---\napiVersion: v1\nkind: Secret\n")
	docs, _ := Read("f", text, Options{})
	if !bytes.HasSuffix(docs[0].JSON, []byte(`"values":{"dependsOn":[{"name":"b"}]}}}`)) || docs[1].JSON != nil {
		t.Errorf("lean: %s and %s", docs[0].JSON, docs[1].JSON)
	}
	docs, _ = Read("f", text, Options{Whole: true})
	if !bytes.Contains(docs[0].JSON, []byte("token")) || docs[1].JSON == nil {
		t.Errorf("whole: %s and %s", docs[0].JSON, docs[1].JSON)
	}
}

func brokenForms() map[string]string {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%sx]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	a := release("a")
	return map[string]string{
		"f:12:2: invalid YAML: did not find expected key":   a + "spec:\n  a: 1\n b: 2\nc: 3\n",
		"f:11:1: invalid YAML: found unexpected end":        a + "b: 1\nc: 'open\nd: 1\n",
		"f:11:1: invalid YAML: unknown anchor 'x'":          a + "b: 1\nc: *x\nd: 1\n",
		"f:10:1: invalid YAML: invalid":                     a + "# caf\xe9 noir\nd: 1\n",
		"line 10 has a no-break space":                      a + "spec:\u00a0\n  a: 1\n",
		"f:11:1: the key is indented with a no-break":       a + "spec:\n\u00a0 dependsOn: []\n",
		"a Markdown code fence":                             a + "```\n",
		"line 7 starts with //":                             "\n// note\n{\n\"a\": 1}\n",
		"indented with a tab":                               a + "spec:\n\ta: 1\n",
		"f:12:3: the key \"dependsOn\" appears twice":       a + "spec:\n  dependsOn: [a]\n  dependsOn: [b]\n",
		"f:10:1: the key \"apiVersion\" appears twice":      a + "apiVersion: v1\nkind: Secret\n",
		"a key must be a string":                            a + "spec: {{ .Values.spec }}\n",
		"the merge key << needs a mapping":                  a + "spec: {<<: 1}\n",
		"JSON has no number .inf":                           a + "spec: .inf\n",
		"f:6:1: the HelmRelease has no apiVersion":          "kind: HelmRelease\n",
		"f:6:1: the object has no kind":                     "apiVersion: helm.toolkit.fluxcd.io/v2\n",
		"the alias *x is inside its own anchor":             "a: &x {<<: *x}\n",
		"aliases expand the document beyond the limit":      bomb,
		"nested deeper than the limit of 200":               "a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300) + "\n",
		"f:7:1: invalid YAML: did not find expected <docum": "{a: 1}\nb: 2\n",
	}
}

func TestABrokenDocumentHidesNoOther(t *testing.T) {
	for want, broken := range brokenForms() {
		docs, problems := Read("f", []byte(release("first")+"---\n"+broken+"---\n"+release("last")), Options{})
		if len(problems) != 1 || !strings.Contains(problems[0].Error(), want) {
			t.Errorf("got %v, want %s", problems, want)
		}
		if docs[0].Name != "first" || docs[len(docs)-1].Name != "last" {
			t.Errorf("%s: read %s", want, summary(docs))
		}
	}
}

func TestSizeLimits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.yaml")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, MaxFileSize+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadFile(path); !errors.Is(err, ErrTooLarge) {
		t.Errorf("large file: %v", err)
	}
	var problems []graph.Finding
	for _, document := range []string{"---\na\n", "{}\n"} {
		_, problems = Read("f", []byte(strings.Repeat(document, maxDocuments+1)), Options{})
		if len(problems) != 1 || !strings.Contains(problems[0].Message, "limit of 200000 documents") {
			t.Errorf("many of %q: %v", document, problems)
		}
	}
	_, problems = Read("f", []byte(strings.Repeat("---\n[\n", 150)), Options{})
	if len(problems) != 101 || problems[100].Error() != "f:202:1: from here on, the file has 50 more faults" {
		t.Errorf("many faults: %d, the last %v", len(problems), problems[len(problems)-1])
	}
}

func TestLocate(t *testing.T) {
	docs, _ := Read("f", []byte("# first\n---\n"+head+`metadata:
  annotations:
    helmlatch.io/depends-on: |

      - name: db
        version: ">=2"
    flow: "[{name: db}]"
common: &common
  dependsOn:
    - name: cache
spec:
  <<: *common
`), Options{})
	for field, want := range map[string]string{
		"":                            "f:3:1 true",
		"/spec":                       "f:15:1 true",
		"/spec/chart/spec":            "f:15:1 false",
		"/spec/dependsOn/0/name":      "f:14:13 true",
		"/spec/dependsOn/0/namespace": "f:14:7 false",
		"/spec/dependsOn/-1":          "f:13:3 false",
		"/metadata/annotations/helmlatch.io~1depends-on":           "f:7:5 true",
		"/metadata/annotations/helmlatch.io~1depends-on/0/version": "f:10:18 true",
		"/metadata/annotations/flow/0/name":                        "f:11:11 true",
	} {
		if position, found := docs[0].Find(field); fmt.Sprint(position, found) != want {
			t.Errorf("%q: got %v %v, want %s", field, position, found, want)
		}
	}
	if got := docs[0].Locate("/spec/dependsOn/0").Text; got != "    - name: cache" {
		t.Errorf("text: %q", got)
	}
}
