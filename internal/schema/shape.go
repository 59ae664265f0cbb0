package schema

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// The library takes longer over an object than all the rest of check does. Most objects differ only in
// names and other free text, which no verdict depends on. So it is given an object's shape, once:
// the object with all such text made the same.

// outline tells which parts of a value can change the verdict. With a nil outline, all can.
type outline struct {
	fields map[string]*outline
	// each is for the items of a list, or the values of a map.
	each *outline
	// text is set for a string that has only to be of a length within these bounds.
	text                 bool
	minLength, maxLength int64
}

func outlineOf(s *structural.Structural) *outline {
	if s == nil || s.XEmbeddedResource || s.XListType != nil && *s.XListType != "atomic" {
		return nil
	}
	o := &outline{text: s.Type == "string", maxLength: maxSchemaBytes, fields: map[string]*outline{}, each: outlineOf(s.Items)}
	if v := s.ValueValidation; v != nil {
		if v.Pattern != "" || v.Format != "" || v.UniqueItems || v.Not != nil || len(v.Enum)+len(v.AllOf)+len(v.AnyOf)+len(v.OneOf) > 0 {
			return nil
		}
		if v.MinLength != nil {
			o.minLength = *v.MinLength
		}
		if v.MaxLength != nil {
			o.maxLength = *v.MaxLength
		}
	}
	if s.AdditionalProperties != nil {
		o.each = outlineOf(s.AdditionalProperties.Structural)
	}
	for name, property := range s.Properties {
		o.fields[name] = outlineOf(&property)
	}
	read, _ := usedByRules(*s)
	for _, pointer := range read {
		steps, parent := field.Steps(pointer), o
		if len(steps) == 0 {
			return nil
		}
		for ; len(steps) > 1 && parent != nil; steps = steps[1:] {
			parent = parent.fields[steps[0]]
		}
		if parent != nil {
			parent.fields[steps[0]] = nil
		}
	}
	return o
}

// A rule reaches a value only through self. Within has(), it reads none.
var selfPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\bhas\(self((?:\.\w+)+)\)|\bself((?:\.\w+)*)`) })

// usedByRules points, from a schema, to the fields whose values its CEL rules may read, and to those that they test for.
func usedByRules(s structural.Structural) (read, tested []string) {
	for _, rule := range s.XValidations {
		for _, use := range selfPath().FindAllStringSubmatch(rule.Rule+" "+rule.MessageExpression, -1) {
			if use[1] != "" {
				tested = append(tested, strings.ReplaceAll(use[1], ".", "/"))
				continue
			}
			pointer, at := "", s
			for _, name := range strings.Split(use[2], ".")[1:] {
				property, known := at.Properties[name]
				if !known {
					break
				}
				pointer, at = field.Join(pointer, name), property
			}
			read = append(read, pointer)
		}
	}
	return read, tested
}

// shape returns the JSON of an object's shape, which has no status and, unless a rule reads it, no metadata.
func (o *outline) shape(object gjson.Result) string {
	out := append(make([]byte, 0, len(object.Raw)), '{')
	for key, value := range object.ForEach {
		switch part := o.of(key.Str); {
		case key.Str == "status", key.Str == "metadata" && part != nil && len(part.fields) == 0:
		default:
			out = part.append(appendKey(out, key), value)
		}
	}
	return string(append(out, '}'))
}

func (o *outline) of(key string) *outline {
	if o == nil {
		return nil
	}
	if part, known := o.fields[key]; known {
		return part
	}
	return o.each
}

func (o *outline) append(out []byte, value gjson.Result) []byte {
	switch {
	case o == nil:
	case value.IsObject(), value.IsArray():
		out = append(out, value.Raw[0])
		for key, item := range value.ForEach {
			out = o.of(key.Str).append(appendKey(out, key), item)
		}
		return append(out, value.Raw[len(value.Raw)-1])
	case o.text && value.Type == gjson.String:
		if length := int64(utf8.RuneCountInString(value.Str)); length >= o.minLength && length <= o.maxLength {
			return append(append(append(out, '"'), strings.Repeat("x", int(max(0, o.minLength)))...), '"')
		}
	}
	return append(out, value.Raw...)
}

// appendKey starts a member of a map, or an item of a list.
func appendKey(out []byte, key gjson.Result) []byte {
	if last := out[len(out)-1]; last != '{' && last != '[' {
		out = append(out, ',')
	}
	if key.Type == gjson.String {
		out = append(append(out, key.Raw...), ':')
	}
	return out
}
