package yamledit_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/helmlatch/helmlatch/internal/yamledit"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

func TestRewrite(t *testing.T) {
	const addB = `[{"op":"add","path":"/list/-","value":{"name":"b"}}]`
	for _, c := range []struct {
		name, in, patch, want string
		problems              int
	}{
		{
			name:  "other documents stay byte for byte",
			in:    "# top\na:     1\n\n\n--- # second\n# above\nkind: Edited\nlist:\n  # why\n  - name: a # this one\n...\n---\n# only a comment\n---\nb:   [ 1 ]",
			patch: addB,
			want:  "# top\na:     1\n\n\n--- # second\n# above\nkind: Edited\nlist:\n  # why\n  - name: a # this one\n  - name: b\n...\n---\n# only a comment\n---\nb:   [ 1 ]",
		},
		{
			name:  "scalars keep their spelling",
			in:    "kind: Edited\nlist:\n- name: a\nv: [1.10, 010, yes, 'no', 2027-03-01, 12345678901234567890, ~, !custom x]\n",
			patch: addB,
			want:  "kind: Edited\nlist:\n- name: a\n- name: b\nv: [1.10, 010, yes, 'no', 2027-03-01, 12345678901234567890, ~, !custom x]\n",
		},
		{
			name:  "a flow list keeps its comment",
			in:    "kind: Edited\nlist: [{name: a}] # why\n",
			patch: addB,
			want:  "kind: Edited\nlist:\n  # why\n  - {name: a}\n  - name: b\n",
		},
		{
			name:  "an edit does not reach the aliases of its anchor",
			in:    "kind: Edited\nname: &n a\nlist: &l\n  - name: *n\ncopy: *l\n",
			patch: addB,
			want:  "kind: Edited\nname: &n a\nlist:\n  - name: *n\n  - name: b\ncopy:\n  - name: *n\n",
		},
		{
			name:  "an edit does not reach the anchor of its alias",
			in:    "kind: Edited\norigin: &l\n  - name: a\nlist: *l\n",
			patch: addB,
			want:  "kind: Edited\norigin: &l\n  - name: a\nlist:\n  - name: a\n  - name: b\n",
		},
		{
			name:  "a merged key is overridden",
			in:    "kind: Edited\nbase: &b {list: [], x: 1}\n<<: *b\n",
			patch: addB,
			want:  "kind: Edited\nbase: &b {list: [], x: 1}\n<<: *b\nlist:\n  - name: b\n",
		},
		{
			name:  "a folded scalar keeps its value",
			in:    "kind: Edited\ntext: >\n  a\n    b\n  c\nlist: []\n",
			patch: addB,
			want:  "kind: Edited\ntext: >\n  a\n    b\n  c\nlist:\n  - name: b\n",
		},
		{
			name:  "what would read as another type is quoted",
			in:    "kind: Edited\nm:\n",
			patch: `[{"op":"add","path":"/m","value":{"a":"no","b":"1.10","c":"x\ny"}}]`,
			want:  "kind: Edited\nm:\n  a: \"no\"\n  b: \"1.10\"\n  c: |-\n    x\n    y\n",
		},
		{
			name:  "items of a List",
			in:    "kind: List\nitems:\n- kind: Other # stays\n- kind: Edited\n  list: []\n",
			patch: addB,
			want:  "kind: List\nitems:\n- kind: Other # stays\n- kind: Edited\n  list:\n  - name: b\n",
		},
		{
			name:  "an indented List keeps the text around its items",
			in:    "# top\nitems:\n    - kind: Edited\n      x: &a 1\n\n      list:\n        - name: *a\n    # between\n    - kind: Other\n      y:   1\n    - kind: Edited\n      list: []\nkind:   List\n",
			patch: addB,
			want:  "# top\nitems:\n    - kind: Edited\n      x: &a 1\n\n      list:\n        - name: *a\n        - name: b\n    # between\n    - kind: Other\n      y:   1\n    - kind: Edited\n      list:\n        - name: b\nkind:   List\n",
		},
		{
			name:  "items that share an anchor",
			in:    "kind: List\nitems:\n- kind: Edited\n  list: &l []\n- kind: Other\n  list: *l\n",
			patch: addB,
			want:  "kind: List\nitems:\n- kind: Edited\n  list:\n  - name: b\n- kind: Other\n  list: []\n",
		},
		{
			name:     "an item that cannot be edited in place stays an item",
			in:       "kind: List\nitems:\n  - kind: Edited # lost\n    <<: {gone: 1, kept: 2}\n  - kind: Other # stays\n",
			patch:    `[{"op":"remove","path":"/gone"}]`,
			want:     "kind: List\nitems:\n  - kept: 2\n    kind: Edited\n  - kind: Other # stays\n",
			problems: 1,
		},
		{
			name:  "the comments of a removed item stay",
			in:    "kind: Edited\nlist:\n  - name: a\n  # above\n  - name: b # behind\n    # inside\n    text: |\n      # no comment\n  # below\n\nnext: 1\n",
			patch: `[{"op":"remove","path":"/list/1"}]`,
			want:  "kind: Edited\nlist:\n  - name: a\n  # above\n  # behind\n    # inside\n  # below\n\nnext: 1\n",
		},
		{
			name:  "the comments of a removed key stay",
			in:    "kind: Edited\n# same\nlist: # behind\n  # same\n  - name: b\nnext: 1 # same\n",
			patch: `[{"op":"remove","path":"/list"}]`,
			want:  "kind: Edited\n# same\n# behind\n  # same\nnext: 1 # same\n",
		},
		{
			name:  "a changed item keeps its spaces, quotes and comment",
			in:    "kind: Edited\nlist:\n    - { version: '^1', name: a }    # why\n",
			patch: `[{"op":"replace","path":"/list/0/version","value":"^1 || ^2"}]`,
			want:  "kind: Edited\nlist:\n    - { version: '^1 || ^2', name: a }    # why\n",
		},
		{
			name:  "a flow list on several lines",
			in:    "kind: Edited\n\nlist: [\n  {name: a}\n]\n\nnext:   1\n",
			patch: addB,
			want:  "kind: Edited\n\nlist:\n  - {name: a}\n  - name: b\n\nnext:   1\n",
		},
		{
			name:  "a block stays a block, whatever it holds",
			in:    "kind: Edited\ntext: |\n  a \n\n  👋\tb\n",
			patch: `[{"op":"replace","path":"/text","value":"a \n\n👋\tb\nc\n"}]`,
			want:  "kind: Edited\ntext: |\n  a \n\n  👋\tb\n  c\n",
		},
		{
			name:  "a new key goes above the values, and no final line break is added",
			in:    "kind: Edited\n# why\nvalues:\n  a: 1",
			patch: `[{"op":"add","path":"/version","value":"^1"}]`,
			want:  "kind: Edited\nversion: \"^1\"\n# why\nvalues:\n  a: 1",
		},
		{
			name:  "a stream of JSON",
			in:    `{"kind":"Other","n":9007199254740993} {"kind":"Edited","list":[]}`,
			patch: addB,
			want:  "---\nkind: Other\n\"n\": 9007199254740993\n---\nkind: Edited\nlist:\n- name: b\n",
		},
		{
			name:     "a merged key cannot be removed in place",
			in:       "kind: Edited # lost\n<<: {gone: 1, kept: 2}\n",
			patch:    `[{"op":"remove","path":"/gone"}]`,
			want:     "---\nkept: 2\nkind: Edited\n",
			problems: 1,
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			docs, problems := yamlfile.Read("f", []byte(c.in), yamlfile.Options{Whole: true})
			patch, err := jsonpatch.DecodePatch([]byte(c.patch))
			if err != nil || len(problems) > 0 {
				t.Fatal(err, problems)
			}
			var edits []yamledit.Edit
			for _, d := range docs {
				if d.Kind == "Edited" {
					to, err := patch.Apply(d.JSON)
					if err != nil {
						t.Fatal(err)
					}
					edits = append(edits, yamledit.Edit{Document: d, To: to})
				}
			}
			got, problems, err := yamledit.Rewrite([]byte(c.in), docs, edits)
			if err != nil || len(problems) != c.problems {
				t.Errorf("error %v and problems %v, want %d problems", err, problems, c.problems)
			}
			if diff := cmp.Diff(c.want, string(got)); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOnlyTheEditedItemOfAListCountsAgainstTheLimit(t *testing.T) {
	data := []byte("kind: List\nitems:\n- a: 1 # kept\n- b: '" + strings.Repeat(",", 500_000) + "'\n")
	docs, _ := yamlfile.Read("f", data, yamlfile.Options{Whole: true})
	text, problems, err := yamledit.Rewrite(data, docs, []yamledit.Edit{{Document: docs[0], To: []byte(`{"a":2}`)}})
	if want := strings.Replace(string(data), "a: 1", "a: 2", 1); err != nil || problems != nil || string(text) != want {
		t.Errorf("small item: %.50q, %v, %v", text, problems, err)
	}
	_, _, err = yamledit.Rewrite(data, docs, []yamledit.Edit{{Document: docs[1], To: docs[1].JSON}})
	if err == nil || !strings.HasPrefix(err.Error(), "f:4:3: the document to rewrite has more than the limit") {
		t.Errorf("large item: %v", err)
	}
}
