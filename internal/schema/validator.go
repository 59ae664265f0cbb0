package schema

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	serverjson "k8s.io/apimachinery/pkg/util/json"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	openapi "k8s.io/kube-openapi/pkg/validation/errors"

	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/memo"
)

const (
	// maxSchemaBytes is about what an API server stores of a CRD.
	maxSchemaBytes = 1 << 20
	maxCacheBytes  = 32 << 20
)

// The caches are shared by all clusters, which mostly have the same CRDs and objects.
var (
	compiled memo.Table[string, *validator]
	// Verdicts have a room of their own, so that they cannot crowd out a schema.
	schemaRoom, verdictRoom = memo.Room{Size: maxCacheBytes}, memo.Room{Size: maxCacheBytes}
)

// validator is the schema of one version of a kind.
type validator struct {
	root     *structural.Structural
	values   validation.SchemaValidator
	rules    func() *cel.Validator
	outline  *outline
	homes    func() map[string][]string
	verdicts memo.Table[verdictKey, []Fault]
}

type verdictKey struct {
	shape     string
	dropNulls bool
}

// compile returns nil for a schema that an API server would not take, or that is beyond a limit.
func compile(schema string) *validator {
	return compiled.Get(&schemaRoom, schema, len(schema), func() *validator {
		if len(schema) > maxSchemaBytes || isTooHeavy(schema) {
			return nil
		}
		return newValidator(decodeSchema(schema))
	})
}

func decodeSchema(text string) (schema *extv1.JSONSchemaProps) {
	if serverjson.Unmarshal([]byte(text), &schema) != nil {
		return nil
	}
	return schema
}

func newValidator(schema *extv1.JSONSchemaProps) *validator {
	var props apiextensions.JSONSchemaProps
	if schema == nil {
		return nil
	}
	delete(schema.Properties, "status") // A write to the object does not set it.
	if extv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(schema, &props, nil) != nil {
		return nil
	}
	root, err := structural.NewStructural(&props)
	if err != nil || defaultsOf(root) > maxDefaults || len(structural.ValidateStructural(nil, root)) > 0 {
		return nil
	}
	v := &validator{root: root, outline: outlineOf(root)}
	if v.values, _, err = validation.NewSchemaValidator(&props); err != nil {
		return nil
	}
	v.rules = sync.OnceValue(func() *cel.Validator { return cel.NewValidator(root, true, celconfig.PerCallLimit) })
	v.homes = sync.OnceValue(func() map[string][]string { return homesOf(root) })
	return v
}

// validate judges all but the metadata. Callers must not change the result.
func (v *validator) validate(object []byte, dropNulls bool) []Fault {
	shape := v.outline.shape(gjson.ParseBytes(object))
	// The result is made from the shape alone, so it holds for every object that has it.
	return v.verdicts.Get(&verdictRoom, verdictKey{shape, dropNulls}, 2*len(shape), func() []Fault { return v.run([]byte(shape), dropNulls) })
}

// run takes the steps of a server-side apply, which refuses the unknown fields and nulls that other writes drop.
func (v *validator) run(object []byte, dropNulls bool) (faults []Fault) {
	var content map[string]any
	if serverjson.Unmarshal(object, &content) != nil {
		return nil // The reader of the file has said so.
	}
	for _, path := range firstFew(pruning.PruneWithOptions(content, v.root, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})) {
		faults = append(faults, v.unknownField(object, pointerOf(object, path)))
	}
	// CEL rules are written for objects whose fields are known, and of the right types.
	ready := !slices.ContainsFunc(faults, func(f Fault) bool { return f.Field != "/sops" })
	if dropNulls {
		defaulting.PruneNonNullableNullsWithoutDefaults(content, v.root)
	}
	defaulting.Default(content, v.root)
	errs := v.values.Validate(content).Errors
	slices.SortFunc(errs, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	for _, err := range firstFew(errs) {
		if e, ok := errors.AsType[*openapi.Validation](err); ok {
			ready = ready && e.Code() != openapi.InvalidTypeCode
			faults = append(faults, v.badValue(object, pointerOf(object, e.Name), e))
		}
	}
	for _, e := range firstFew(listtype.ValidateListSetsAndMaps(nil, v.root, content)) {
		faults = append(faults, Fault{Field: pointerOf(object, e.Field), Cause: "repeats an earlier entry", Fix: "remove one of them"})
	}
	if !ready {
		return faults
	}
	broken, _ := v.rules().Validate(context.Background(), nil, v.root, content, nil, celconfig.RuntimeCELCostBudget)
	for _, e := range firstFew(broken) {
		f := v.brokenRule(pointerOf(object, e.Field), e.Detail)
		// A rule takes for granted that what it reads is sound. In a map that lacks required fields, more may be left out.
		if !slices.ContainsFunc(faults, func(other Fault) bool {
			at := jsontext.Pointer(other.Field)
			return other.missing && string(at.Parent()) == f.Field && v.testsAbsent(object, f.Field) ||
				other.reads == nil && slices.ContainsFunc(f.reads, func(read string) bool { return at.Contains(jsontext.Pointer(read)) })
		}) {
			faults = append(faults, f)
		}
	}
	return faults
}

// testsAbsent reports whether the rules of a map test for a field that it lacks.
func (v *validator) testsAbsent(object []byte, pointer string) bool {
	_, tested := usedByRules(v.at(pointer))
	return slices.ContainsFunc(tested, func(below string) bool { return field.At(object, pointer+below).Type == gjson.Null })
}

// firstFew leaves room for the faults that turn out to be about variables.
func firstFew[T any](errs []T) []T { return errs[:min(len(errs), 8*maxFaults)] }

// at returns the schema of a field, which is empty if the field is unknown. Its ValueValidation is never nil.
func (v *validator) at(pointer string) structural.Structural {
	s := *v.root
	for _, step := range field.Steps(pointer) {
		switch property, known := s.Properties[step]; {
		case !known && s.Items != nil:
			s = *s.Items
		case !known && s.AdditionalProperties != nil && s.AdditionalProperties.Structural != nil:
			s = *s.AdditionalProperties.Structural
		default:
			s = property
		}
	}
	s.ValueValidation = cmp.Or(s.ValueValidation, &structural.ValueValidation{})
	return s
}

// pointerOf converts a path such as spec.dependsOn[0].name. It takes the object, since a key may have a dot in it.
func pointerOf(object []byte, path string) (pointer string) {
	value := gjson.ParseBytes(object)
	for path = strings.TrimPrefix(path, "."); path != "" && path != "<nil>"; path = strings.TrimPrefix(path, ".") {
		step, rest, found := path, "", false
		if inside, ok := strings.CutPrefix(path, "["); ok && value.IsArray() {
			step, rest, _ = strings.Cut(inside, "]")
		} else {
			for key := range value.ForEach {
				if after, ok := strings.CutPrefix(path, key.Str); ok && (after == "" || after[0] == '.' || after[0] == '[') && (!found || len(key.Str) > len(step)) {
					step, rest, found = key.Str, after, true
				}
			}
		}
		if rest == path { // The key is empty.
			rest = ""
		}
		pointer, value, path = field.Join(pointer, step), value.Get(gjson.Escape(step)), rest
	}
	return pointer
}
