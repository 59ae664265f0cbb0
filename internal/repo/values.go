package repo

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
)

// DigestValues sets the digests by which two commits' values are compared, for the
// releases at either end of a dependency. It may read their files again.
func (c *Cluster) DigestValues() {
	releases := slices.DeleteFunc(c.Graph.Releases(), func(r *graph.Release) bool {
		return c.Inventory.Get(r.Ref()) == nil || len(r.Dependencies) == 0 && len(c.Graph.Dependents(r.ID)) == 0
	})
	parallel.Each(len(releases), func(i int) {
		digested := *releases[i]
		digested.ValuesDigest = digestOf(c.WholeSpec(digested.Ref()), "spec.values", "spec.valuesFrom")
		releases[i] = &digested
	})
	for _, r := range releases {
		c.Graph.Put(r)
		for _, from := range r.References {
			if o := c.Inventory.Get(from.Ref); o != nil && isSetting(from.Kind) && o.DataDigest == "" {
				o.DataDigest = digestOf(o.Whole(), "data", "stringData", "binaryData")
			}
		}
	}
}

// Encrypted reports whether a ConfigMap or a Secret has data that SOPS encrypted.
func (c *Cluster) Encrypted(ref graph.Ref) bool {
	if c.Inventory.Get(ref) == nil {
		return false
	}
	for _, value := range gjson.GetBytes(c.WholeSpec(ref), "data").ForEach {
		decoded, _ := base64.StdEncoding.DecodeString(value.Str) // A ConfigMap's is plain text.
		if graph.HasEncrypted(value.Str + string(decoded)) {
			return true
		}
	}
	return false
}

func digestOf(object []byte, paths ...string) string {
	hash := sha256.New()
	for _, path := range paths {
		hash.Write([]byte(gjson.GetBytes(object, path).Raw + "\n"))
	}
	return hex.EncodeToString(hash.Sum(nil))
}
