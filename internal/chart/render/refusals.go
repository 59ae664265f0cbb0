package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
)

// maxRefusals bounds those of one release.
const maxRefusals = 10

// Refusal is a value that a schema refuses.
type Refusal struct {
	// Path leads from the top of the release's values to the key at fault.
	Path  []string
	Cause string
	Doubt Doubt
	// Unchecked is set if all that was refused is the text that stands in for the value.
	Unchecked bool
	// keyword names the part of the schema that refuses, to match up the refusals of two validations.
	keyword string
}

// checkValues validates the values against the schemas. Templates are still worth running unless a refusal is certain.
func (r *rendering) checkValues(chart *chartv2.Chart, values knownValues) error {
	if err := r.checkChart(chart, values, nil, Certain); err != nil {
		return err
	}
	slices.SortFunc(r.Refusals, func(a, b Refusal) int {
		return cmp.Or(cmp.Compare(a.Doubt, b.Doubt), slices.Compare(a.Path, b.Path), cmp.Compare(a.Cause, b.Cause))
	})
	r.Refusals = slices.CompactFunc(r.Refusals, func(a, b Refusal) bool { return slices.Equal(a.Path, b.Path) })
	r.Refusals = r.Refusals[:min(len(r.Refusals), maxRefusals)]
	if len(r.Refusals) > 0 && r.Refusals[0].Doubt == Certain {
		return fault.New(fault.SchemaRefused, "%s", r.Refusals[0].Cause)
	}
	return nil
}

// checkChart checks the values under top, which are a chart's. enabled is the doubt that the chart is in use.
func (r *rendering) checkChart(chart *chartv2.Chart, values knownValues, top []string, enabled Doubt) error {
	own, isTable := values.at(top).(map[string]any)
	if !isTable {
		return nil // Coalescing has refused anything else.
	}
	if chart.Schema != nil {
		schema, err := compileSchema(chart.Schema)
		if err != nil {
			return fault.New(fault.BadChart, "the values schema of %s is not valid: %v", chart.Name(), err)
		}
		refusals, decided := schemaCheck{values, top}.run(schema, own)
		if !decided {
			r.UnreadSchemas = append(r.UnreadSchemas, schema.unreadURLs...)
		}
		for _, refusal := range refusals {
			refusal.Cause, refusal.Doubt = fmt.Sprintf("the values do not meet the schema of %s: %s", chart.Name(), refusal.Cause), max(refusal.Doubt, enabled)
			r.Refusals = append(r.Refusals, refusal)
		}
	}
	for _, sub := range chart.Dependencies() {
		if err := r.checkChart(sub, values, under(top, sub.Name()), max(enabled, values.ofSwitches(chart, top, sub.Name()))); err != nil {
			return err
		}
	}
	return nil
}

func under(path []string, steps ...string) []string { return slices.Concat(path, steps) }

// schemaCheck turns the validator's tree of errors into refusals, for the chart whose values are under top.
type schemaCheck struct {
	knownValues
	top []string
}

// run validates twice: as if the schemas that were not fetched accepted everything, and as if they accepted nothing.
// It returns what is refused both times, and whether both gave the same.
func (c schemaCheck) run(schema *valuesSchema, values map[string]any) (refusals []Refusal, decided bool) {
	lenient := c.refusals(schema.validate(values, true), c.top)
	if len(schema.unreadURLs) == 0 {
		return lenient, true
	}
	strict := c.refusals(schema.validate(values, false), c.top)
	for _, a := range lenient {
		i := slices.IndexFunc(strict, func(b Refusal) bool { return a.keyword == b.keyword && slices.Equal(a.Path, b.Path) })
		if i >= 0 && strict[i].Doubt != ofUnreadSchema {
			refusals = append(refusals, a)
		}
	}
	return refusals, len(refusals) == len(lenient) && len(refusals) == len(strict)
}

// refusals returns what must each be corrected for an error to go. outer is the path of the error that holds it.
func (c schemaCheck) refusals(e *jsonschema.ValidationError, outer []string) (list []Refusal) {
	if e == nil {
		return nil
	}
	path := under(c.top, e.InstanceLocation...)
	add := func(e *jsonschema.ValidationError, path []string, doubt Doubt) {
		oneOf, _ := e.ErrorKind.(*kind.OneOf)
		keyword := fmt.Sprint(e.SchemaURL, e.ErrorKind.KeywordPath(), oneOf)
		list = append(list, Refusal{
			Path: path, Cause: strings.Join(reasons(e), "; "), keyword: keyword,
			Doubt: max(doubt, c.ofKey(path)), Unchecked: doubt == OfStandIn && c.ofType(path) == OfStandIn,
		})
	}
	switch k := e.ErrorKind.(type) {
	case *kind.Schema, *kind.Group, *kind.Reference, *kind.AllOf:
		for _, cause := range e.Causes {
			list = append(list, c.refusals(cause, path)...)
		}
	case *kind.AnyOf, *kind.OneOf:
		add(e, path, c.ofAlternatives(e, path))
	case *kind.AdditionalProperties:
		for _, key := range k.Properties {
			one := *e
			one.ErrorKind = &kind.AdditionalProperties{Properties: []string{key}}
			add(&one, under(path, key), Certain)
		}
	case *kind.FalseSchema:
		if strings.HasPrefix(e.SchemaURL, unreadURL) {
			add(e, path, ofUnreadSchema)
		} else {
			add(e, path, Certain)
		}
	case *kind.Type, *kind.MinItems, *kind.MaxItems:
		add(e, path, c.ofType(path))
	case *kind.Required, *kind.Dependency, *kind.DependentRequired, *kind.MinProperties, *kind.MaxProperties:
		add(e, path, c.ofKeys(path))
	default:
		add(e, path, c.ofWhole(path))
	}
	if isConditional(e.SchemaURL) {
		// The error does not say what the condition read, but that is within the value of the error around it.
		doubt := c.ofWhole(outer)
		for i := range list {
			list[i].Doubt = max(list[i].Doubt, doubt)
		}
	}
	return list
}

// ofAlternatives returns the doubt that none of them fits, or, where the error has no causes, that several do.
func (c schemaCheck) ofAlternatives(e *jsonschema.ValidationError, path []string) (doubt Doubt) {
	if len(e.Causes) == 0 {
		return c.ofWhole(path)
	}
	for _, alternative := range e.Causes {
		least := ofUnreadSchema
		for _, refusal := range c.refusals(alternative, path) {
			least = min(least, refusal.Doubt)
		}
		doubt = max(doubt, least)
	}
	return doubt
}

// isConditional reports whether a subschema applies only because of other values.
func isConditional(location string) bool {
	_, pointer, _ := strings.Cut(location, "#")
	steps := strings.Split(pointer, "/")
	for i := 0; i < len(steps); i++ {
		switch steps[i] {
		case "properties", "patternProperties", "$defs", "definitions":
			i++ // The next step is a name.
		case "then", "else", "dependencies", "dependentSchemas", "unevaluatedProperties", "unevaluatedItems":
			return true
		}
	}
	return false
}

// reasons returns the innermost causes, sorted, since the validator follows the order of a map.
func reasons(e *jsonschema.ValidationError) (list []string) {
	if len(e.Causes) == 0 {
		return []string{e.Error()}
	}
	for _, cause := range e.Causes {
		list = append(list, reasons(cause)...)
	}
	slices.Sort(list)
	return slices.Compact(list)
}
