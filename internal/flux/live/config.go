package live

import (
	"crypto/sha256"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// Config is the part of a release that is the same in its manifest and in the cluster: no default of
// the API server's and no patch of the webhook's touches it.
type Config struct {
	// Hash is that of the values and the post-renderers.
	Hash       [sha256.Size]byte
	ValuesFrom []helmv2.ValuesReference
	// Undecided is true when those three hold a variable or a secret, and so will differ in the cluster.
	Undecided bool
	// Digest pins the chart of a release that has its OCIRepository in spec.chart.
	Digest string
}

// ConfigOf reads a release's manifest, or a stored release.
func ConfigOf(release []byte) Config {
	spec := gjson.GetBytes(release, "spec")
	from := spec.Get("valuesFrom").Raw
	// What was decoded from JSON encodes again.
	inline, _ := json.Marshal([]any{field.WithoutEmpty(spec.Get("values").Value()), field.WithoutEmpty(spec.Get("postRenderers").Value())}, json.Deterministic(true))
	c := Config{Hash: sha256.Sum256(inline), Digest: spec.Get("chart.spec.ref.digest").Str}
	c.Undecided = from != "" && json.Unmarshal([]byte(from), &c.ValuesFrom) != nil ||
		slices.ContainsFunc(strings.Split(string(inline)+from, `"`), graph.Unresolved)
	return c
}

// PinnedDigest returns the digest in the manifest of an OCIRepository, or "".
func PinnedDigest(source []byte) string { return gjson.GetBytes(source, "spec.ref.digest").Str }
