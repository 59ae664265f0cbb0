package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
)

func addSeeds(f *testing.F) {
	for _, form := range savedForms() {
		f.Add([]byte(form.text))
	}
	for _, text := range brokenForms() {
		f.Add([]byte(text))
	}
}

func FuzzRead(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, whole := range []bool{false, true} {
			docs, _ := Read("f", data, Options{Whole: whole})
			for _, d := range docs {
				if (whole || d.JSON != nil) && !json.Valid(d.JSON) {
					t.Fatalf("invalid JSON %q", d.JSON)
				}
				if p := d.Locate("/metadata/name/0/x"); p.Line < 1 {
					t.Fatalf("position %v", p)
				}
			}
		}
	})
}

// FuzzSplit holds the splitter to the parser: a stream that parses as a whole
// has the same documents when it is cut first, or a piece says why not.
func FuzzSplit(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		text := Text(data)
		if bytes.Contains(text, []byte(ByteOrderMark)) {
			return
		}
		var want, got []string
		for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
			var document yaml.Node
			if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return
			}
			want = appendOutline(want, document.Content[0])
		}
		for _, s := range split("f", text) {
			root, err := parse(s.Text)
			// Anchors and tag directives do not reach into the next document,
			// and only LF ends a line.
			if err != nil && bytes.ContainsAny(text, "*%\u0085\u2028\u2029") {
				return
			} else if err != nil {
				t.Fatalf("%q does not parse alone: %v", s.Text, err)
			}
			got = appendOutline(got, root)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func appendOutline(outline []string, n *yaml.Node) []string {
	if n == nil || n.Tag == "!!null" {
		return outline
	}
	outline = append(outline, n.Value)
	for _, child := range n.Content {
		outline = appendOutline(outline, child)
	}
	return outline
}
