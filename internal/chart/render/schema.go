package render

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/utils/lru"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
)

// validate holds values to the schemas of a chart and its subcharts.
func (r *rendering) validate(chart *chartv2.Chart, values map[string]any) error {
	if chart.Schema != nil {
		schema, err := compiled(chart.Schema)
		if remote, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
			// Without the part referred to, a not or a oneOf could refuse sound values.
			r.RemoteSchema = remote.URL
		} else if err != nil {
			return fault.New(fault.BadChart, "the values schema of %s is not valid: %v", chart.Name(), err)
		} else if refusal, ok := errors.AsType[*jsonschema.ValidationError](schema.Validate(values)); ok {
			return fmt.Errorf("the values do not meet the schema of %s: %s", chart.Name(), strings.Join(reasons(refusal), "; "))
		}
	}
	for _, sub := range chart.Dependencies() {
		// Coalescing has refused anything but a table.
		if own, ok := values[sub.Name()].(map[string]any); ok {
			if err := r.validate(sub, own); err != nil {
				return err
			}
		}
	}
	return nil
}

// reasons returns the innermost causes, sorted, since the validator follows the order of a map.
func reasons(refusal *jsonschema.ValidationError) (list []string) {
	if len(refusal.Causes) == 0 {
		return []string{refusal.Error()}
	}
	for _, cause := range refusal.Causes {
		list = append(list, reasons(cause)...)
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// schemas spares the many releases of one chart the compiling, which takes longer than their templates.
var schemas = lru.New(8)

func compiled(text []byte) (*jsonschema.Schema, error) {
	cached, _ := schemas.Get(string(text))
	if schema, ok := cached.(*jsonschema.Schema); ok {
		return schema, nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	const name = "file:///values.schema.json"
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	schema, err := compiler.Compile(name)
	if err == nil {
		schemas.Add(string(text), schema)
	}
	return schema, err
}
