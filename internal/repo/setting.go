package repo

import (
	"encoding/base64"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
)

// entry is a key of a ConfigMap or Secret, under the field data or stringData.
type entry struct {
	from              *inventory.Object
	field, name, text string
}

// entries visits those of a ConfigMap or Secret, after so many steps of copyFrom. Of two
// with one name the later counts. It reports whether the cluster's object has no others.
func (s *scope) entries(key graph.Ref, copies int, visit func(entry)) (complete bool) {
	from := s.Get(key)
	if from == nil || !isSetting(key.Kind) || copies > maxSourceDepth {
		return false
	}
	whole := from.Whole()
	annotations := gjson.GetBytes(whole, "metadata.annotations")
	fields := []string{"data"}
	if key.Kind == flux.KindSecret {
		fields = append(fields, "stringData")
	}
	original := valueAt(whole, "/metadata/annotations/fluxcd.controlplane.io~1copyFrom")
	copied := from.Owner.Kind == graph.KindResourceSet && original.Exists()
	if copied {
		// The operator replaces a ConfigMap's data, and a Secret's stringData.
		fields = fields[:len(fields)-1]
	}
	entries := 0
	for _, field := range fields {
		gjson.GetBytes(whole, field).ForEach(func(name, value gjson.Result) bool {
			text := value.String()
			if decoded, err := base64.StdEncoding.DecodeString(text); key.Kind == flux.KindSecret && field == "data" && err == nil {
				text = string(decoded)
			}
			visit(entry{from, field, name.Str, text})
			entries++
			return true
		})
	}
	if copied {
		namespace, name, _ := strings.Cut(original.Str, "/")
		return s.entries(named(from.Kind, namespace, name), copies+1, visit)
	}
	// A replicator or a person fills a placeholder.
	placeholder := entries == 0 && len(annotations.Map()) > 0 || strings.Contains(gjson.GetBytes(whole, "metadata").Raw, fluxPrefix+"ssa")
	return !placeholder
}

func isSetting(kind graph.Kind) bool { return kind == flux.KindConfigMap || kind == flux.KindSecret }
