package repo

import (
	"encoding/base64"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
)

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
