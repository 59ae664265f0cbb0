package manifest_test

import (
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"

	"github.com/helmlatch/helmlatch/internal/repo/manifest"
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
			docs, problems := manifest.Read("f", []byte(c.in), manifest.Options{Whole: true})
			patch, err := jsonpatch.DecodePatch([]byte(c.patch))
			if err != nil || len(problems) > 0 {
				t.Fatal(err, problems)
			}
			var edits []manifest.Edit
			for _, d := range docs {
				if d.Kind == "Edited" {
					to, err := patch.Apply(d.JSON)
					if err != nil {
						t.Fatal(err)
					}
					edits = append(edits, manifest.Edit{Document: d, To: to})
				}
			}
			got, problems, err := manifest.Rewrite([]byte(c.in), docs, edits)
			if err != nil || len(problems) != c.problems {
				t.Errorf("error %v and problems %v, want %d problems", err, problems, c.problems)
			}
			if diff := cmp.Diff(c.want, string(got)); diff != "" {
				t.Error(diff)
			}
		})
	}
}
