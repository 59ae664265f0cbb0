package schema

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	openapi "k8s.io/kube-openapi/pkg/validation/errors"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

// maxListed is how many fields or places a fix names.
const maxListed = 8

// entry stands for any index of a list, in a pointer.
const entry = "*"

func anyIndex(pointer string) (general string) {
	for _, step := range field.Steps(pointer) {
		if _, err := strconv.Atoi(step); err == nil {
			step = entry
		}
		general = field.Join(general, step)
	}
	return general
}

// homesOf returns, for each name of a field, pointers to the maps in which the schema has such a field.
func homesOf(root *structural.Structural) map[string][]string {
	homes := map[string][]string{"name": {"/metadata"}, "namespace": {"/metadata"}, "labels": {"/metadata"}, "annotations": {"/metadata"}}
	var visit func(pointer string, s *structural.Structural)
	visit = func(pointer string, s *structural.Structural) {
		if s.Items != nil {
			visit(field.Join(pointer, entry), s.Items)
		}
		for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
			homes[name] = append(homes[name], pointer)
			visit(field.Join(pointer, name), new(s.Properties[name]))
		}
	}
	visit("", root)
	return homes
}

// nearest returns those of homes that are the fewest steps away from a map.
func nearest(homes []string, from string) (found []string) {
	best, start := 0, field.Steps(anyIndex(from))
	for _, home := range homes {
		a, b := start, field.Steps(home)
		for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
			a, b = a[1:], b[1:]
		}
		// A slip of indentation moves a field straight up or down.
		steps := len(a) + len(b) + 2*min(len(a), len(b))
		if found == nil || steps < best {
			best, found = steps, nil
		}
		if steps == best && len(found) < maxListed {
			found = append(found, home)
		}
	}
	return found
}

// place names a map.
func place(pointer string) string {
	if list, ok := strings.CutSuffix(anyIndex(pointer), "/"+entry); ok {
		return "an entry of " + place(list)
	}
	return cmp.Or(strings.ReplaceAll(field.Path(anyIndex(pointer)), "."+entry, "[]"), "the top level")
}

func (v *validator) unknownField(object []byte, pointer string) Fault {
	parent, name := string(jsontext.Pointer(pointer).Parent()), jsontext.Pointer(pointer).LastToken()
	f := Fault{Field: pointer, Cause: "is not a known field", Fix: "remove it", Unknown: true}
	known := slices.Sorted(maps.Keys(v.at(parent).Properties))
	if parent == "/metadata" {
		known = metadataFields()
	}
	near, homes := suggest.Nearest(name, known), nearest(v.homes()[name], parent)
	switch general := anyIndex(pointer); {
	case general == "/spec/dependsOnVersioned", general == "/spec/dependsOn/*/version":
		f.Fix = "give the range in the annotation " + flux.DependsOnAnnotation + " of a HelmRelease, or patch its CRD with helmlatch's component versioned-fields"
	case near != "" && (homes == nil || !field.At(object, field.Join(parent, near)).Exists()):
		f.Fix, f.meant = string(suggest.Ask(near)), anyIndex(field.Join(parent, near))
	case homes != nil:
		f.Cause, f.meant = "is under the wrong key", field.Join(homes[0], name)
		f.Fix = "put it directly under " + strings.Join(lists.Map(homes, place), " or ")
	case parent == "/metadata" && strings.Contains(name, "/"):
		f.Cause, f.Fix = "is under the wrong key", "put it under metadata.labels or metadata.annotations"
	case len(known) > 0 && len(known) <= maxListed:
		f.Fix += ": " + place(parent) + " takes only " + strings.Join(known, ", ")
	}
	return f
}

func (v *validator) badValue(object []byte, pointer string, e *openapi.Validation) Fault {
	f, value, s := Fault{Field: pointer, Fix: "correct it"}, field.At(object, pointer), v.at(pointer)
	choices, pattern := choicesOf(s), s.ValueValidation.Pattern
	switch isDuration := strings.Contains(pattern, "(ms|s|m"); {
	case e.Code() == openapi.RequiredFailCode:
		f.Cause, f.Fix, f.missing = "is required", "add it", true
		if isDuration {
			f.Fix += ", such as 10m"
		} else if len(choices) > 0 {
			f.Fix += ": " + strings.Join(choices, " or ")
		}
	case value.Raw == "null":
		return wrongType(pointer, value, s.Type)
	case isDuration:
		f.Cause, f.Fix = "is not a duration that Flux takes here", "write a number and one of the units ms, s and m, such as 90s or 1m30s"
		if strings.Contains(pattern, "|h)") {
			f.Fix = "write a number and one of the units ms, s, m and h, such as 10m or 1h30m"
		}
	case len(choices) > 0:
		f.Cause, f.Fix = "is not one of "+strings.Join(choices, ", "), cmp.Or(v.otherChoice(pointer, value.Str, choices), "write one of those")
	case e.Code() == openapi.InvalidTypeCode && s.Type != "" && typeOf(value) != typeName(s.Type):
		return wrongType(pointer, value, s.Type)
	case e.Code() == openapi.InvalidTypeCode:
		f.Cause = "is not of the type or format " + cmp.Or(s.ValueValidation.Format, s.Type, "that it must have")
	default:
		f.Cause = strings.TrimPrefix(e.Error(), e.Name+" in body ")
	}
	return f
}

func choicesOf(s structural.Structural) []string {
	return lists.Map(s.ValueValidation.Enum, func(choice structural.JSON) string { return fmt.Sprint(choice.Object) })
}

// otherChoice guesses at a slip in a value, or finds the fields of the same name that take it.
func (v *validator) otherChoice(pointer, value string, choices []string) string {
	name := jsontext.Pointer(pointer).LastToken()
	var places []string
	for _, home := range v.homes()[name] {
		if other := field.Join(home, name); slices.Contains(choicesOf(v.at(other)), value) && len(places) < maxListed {
			places = append(places, place(other))
		}
	}
	if places != nil {
		return "write one of those, or use " + strings.Join(places, " or ") + ", which takes this value"
	}
	return string(suggest.Word(value, choices))
}

func wrongType(pointer string, value gjson.Result, want string) Fault {
	f := Fault{Field: pointer, Cause: "is " + typeOf(value) + ", not " + typeName(want), Fix: "write it as " + typeName(want)}
	switch {
	case value.Type == gjson.Null:
		f.Fix = "give it a value, or remove it"
	case want == "string" && value.Type != gjson.JSON:
		f.Fix = "put it in quotes"
	case want == "array":
		f.Fix += ", with - before each entry"
	case value.Type == gjson.String && want != "object":
		f.Fix += ", with no quotes"
	}
	return f
}

func typeOf(value gjson.Result) string {
	switch {
	case value.IsObject():
		return "a map"
	case value.IsArray():
		return "a list"
	case value.IsBool():
		return "a boolean"
	}
	return map[gjson.Type]string{gjson.Null: "empty", gjson.String: "a string", gjson.Number: "a number"}[value.Type]
}

func typeName(openAPIType string) string {
	return cmp.Or(map[string]string{"object": "a map", "array": "a list", "integer": "a whole number", "": "a value"}[openAPIType], "a "+openAPIType)
}

func (v *validator) brokenRule(pointer, message string) Fault {
	f := Fault{Field: pointer, Cause: "breaks a rule of its CRD, whose message may quote a value", Fix: "see the CRD's x-kubernetes-validations for this field", reads: []string{}}
	s := v.at(pointer)
	for _, rule := range s.XValidations {
		// Any other message comes from a messageExpression, or from a rule that could not be run.
		if message == strings.TrimSpace(rule.Message) || message == "failed rule: "+strings.TrimSpace(rule.Rule) {
			f.Cause, f.Fix = "breaks a rule of its CRD: "+message, "add or remove the fields that the rule names"
		}
	}
	read, _ := usedByRules(s)
	for _, below := range read {
		f.reads = append(f.reads, pointer+below)
	}
	return f
}
