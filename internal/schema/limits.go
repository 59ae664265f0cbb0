package schema

import (
	"bytes"
	"encoding/json"
	"path"

	"github.com/tidwall/gjson"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/helmlatch/helmlatch/internal/celrule"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// A few kilobytes of defaults, patterns or CEL rules can take the library hours. docs/limits.md states the limits.
const maxDefaults, maxWeight = 200, 500_000

// defaultsOf counts the values that a schema's defaults add. Each value of a default may get all the defaults below it.
func defaultsOf(s *structural.Structural) float64 {
	if s == nil {
		return 0
	}
	own, below := 0.0, defaultsOf(s.Items)
	if s.Default.Object != nil {
		text, _ := json.Marshal(s.Default.Object) // It was decoded from JSON.
		own = float64(1 + bytes.Count(text, []byte(",")))
	}
	if s.AdditionalProperties != nil {
		below += defaultsOf(s.AdditionalProperties.Structural)
	}
	for _, property := range s.Properties {
		below += defaultsOf(&property)
	}
	return own + max(1, own)*below
}

// isTooHeavy reports whether a schema's patterns and CEL rules are too much to compile.
func isTooHeavy(schema string) bool {
	weight := 0.0
	field.EachScalar(gjson.Parse(schema), "", func(pointer string, value gjson.Result) {
		switch key := path.Base(pointer); {
		case weight > maxWeight:
		case key == "pattern":
			weight += celrule.PatternWeight(value.Str)
		case key == "rule", key == "messageExpression":
			weight += celrule.Weight(value.Str)
		}
	})
	return weight > maxWeight
}
