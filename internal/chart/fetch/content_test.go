package fetch

import (
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/opencontainers/go-digest"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/lib/cachedir"
	"github.com/helmlatch/helmlatch/internal/testing/charttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

func TestOnlyAChartIsCached(t *testing.T) {
	chart, page := charttest.New("web", "1.0.0").Archive(), []byte("<html>Please log in</html>")
	index := []byte("apiVersion: v1\nentries: {web: [{version: 1.0.0, urls: [web.tgz]}]}")
	s := serve(t)
	answer := func(index, archive []byte) {
		s.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			_, _ = w.Write(map[string][]byte{"/index.yaml": index, "/web.tgz": archive}[r.URL.Path])
			return true
		})
	}
	o, ref := Options{Cache: cachedir.Open(t.TempDir(), nil)}, Ref{URL: "http://" + s.Host, Chart: "web", Version: "1.0.0"}
	answer(page, page)
	wantFault(t, o, ref, fault.Unfetched, "not a Helm index")
	for _, body := range [][]byte{page, nil, chart[:len(chart)/2], charttest.Pack("web/", map[string]string{"README.md": "hello"})} {
		answer(index, body)
		wantFault(t, o, ref, fault.Unfetched, "not a chart")
	}

	sum := digest.FromBytes(page)
	stored, _ := json.Marshal(Chart{Version: "1.0.0", Digest: sum.String()})
	o.Cache.Write("blobs/"+sum.Encoded(), page)
	o.Cache.Write(refFile(ref), stored)
	answer(index, chart)
	wantVersion(t, o, ref, "1.0.0")
	wantVersion(t, Options{Cache: o.Cache, Offline: true}, ref, "1.0.0")
}

func TestAnIndexMeansTheSameInPieces(t *testing.T) {
	for _, indent := range []string{"", "  "} {
		text := "---\n# mirror\nentries:\n"
		for chart := range 3 {
			text += fmt.Sprintf("  c%d:\n", chart)
			for version := range 3 {
				text += strings.ReplaceAll(fmt.Sprintf(">- description: |\n>    - a\n\n>    b:\n>  urls:\n>  - u%d\n>  version: 1.%d.0\r\n", chart, version), ">", "  "+indent)
			}
		}
		text += "other:\n  c0:\n  - version: 9.0.0\napiVersion: v1\n"
		whole, err := decodePieces(pieces([]byte(text), len(text)))
		testenv.Must(t, err)
		for size := range 200 {
			if got, err := decodePieces(pieces([]byte(text), size)); err != nil || !reflect.DeepEqual(got, whole) || len(got.Entries["c0"]) != 3 {
				t.Fatalf("in pieces of %d bytes: %+v, %v", size, got, err)
			}
		}
	}
	list, err := parseIndex([]byte("apiVersion: v1\nentries:\n  a: &a\n  - version: 1.0.0\n" + strings.Repeat("# far\n", pieceSize/4) + "  b: *a\n"))
	if err != nil || len(list.Entries["b"]) != 1 {
		t.Errorf("with an alias far from its anchor: %+v, %v", list, err)
	}
}
