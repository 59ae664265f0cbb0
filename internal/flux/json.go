package flux

import (
	"bytes"
	"errors"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// lenient spares the decoder checks that the API server or the YAML reader has made.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

type member struct {
	name  string
	value jsontext.Value
}

// members is readMembers for JSON that split has checked. What is not a map has none.
func members(raw jsontext.Value) scalars {
	all, _ := readMembers(raw)
	return all
}

// readMembers lists an object's members as slices of raw, without decoding them.
// An absent or null object has none.
func readMembers(raw jsontext.Value) (scalars, error) {
	if isNull(raw) {
		return nil, nil
	}
	list := memberList{raw: raw, all: make([]member, 0, 8)}
	err := json.Unmarshal(raw, &list, lenient)
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.Err != nil {
		err = semantic.Err
	}
	return list.all, err
}

// memberList goes through json.Unmarshal for the sake of its pooled decoders. gjson would need a copy of the text, and is slower here.
type memberList struct {
	raw []byte
	all []member
}

func (l *memberList) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if start, err := decoder.ReadToken(); err != nil {
		return err
	} else if start.Kind() != '{' {
		return errors.New("it is " + describe(start.Kind()))
	}
	for decoder.PeekKind() != '}' {
		token, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		end := int(decoder.InputOffset())
		l.all = append(l.all, member{name, l.raw[end-len(value) : end]})
	}
	_, err := decoder.ReadToken()
	return err
}

// firstItems returns up to limit items of a list. What is not a list has none.
func firstItems(raw jsontext.Value, limit int) (items []jsontext.Value) {
	if raw.Kind() != '[' {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(raw), lenient)
	for _, err := decoder.ReadToken(); err == nil && decoder.PeekKind() != ']' && len(items) < limit; {
		var value jsontext.Value
		if value, err = decoder.ReadValue(); err == nil {
			end := int(decoder.InputOffset())
			items = append(items, raw[end-len(value):end])
		}
	}
	return items
}

func isNull(raw jsontext.Value) bool { return len(raw) == 0 || raw.Kind() == 'n' }

// scalar returns a string's text, or the JSON of anything else. Null is empty.
func scalar(raw jsontext.Value) string {
	if isNull(raw) {
		return ""
	}
	if raw.Kind() != '"' {
		return string(raw)
	}
	if len(raw) >= 2 && bytes.IndexByte(raw, '\\') < 0 {
		return string(raw[1 : len(raw)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, raw) // Invalid UTF-8 is replaced, which will do.
	return string(text)
}

// scalars is a map of labels or annotations. In a file its values may be of any
// type, and kustomize turns them into strings.
type scalars []member

func (s *scalars) UnmarshalJSON(raw []byte) (err error) {
	*s, err = readMembers(bytes.Clone(raw))
	return err
}

func (s scalars) get(name string) jsontext.Value {
	for _, m := range s {
		if m.name == name {
			return m.value
		}
	}
	return nil
}

func (s scalars) strings() map[string]string {
	if len(s) == 0 {
		return nil
	}
	texts := make(map[string]string, len(s))
	for _, m := range s {
		texts[m.name] = scalar(m.value)
	}
	return texts
}

// flag is a bool that may be an unresolved variable in a file. Only true is true.
type flag bool

func (f *flag) UnmarshalJSON(raw []byte) error {
	*f = string(raw) == "true"
	return nil
}

// unmarshal decodes a value, unless it is absent.
func unmarshal(raw jsontext.Value, into any, options ...json.Options) error {
	if isNull(raw) {
		return nil
	}
	return json.Unmarshal(raw, into, append(options, lenient)...)
}

// DecodeField decodes the field at pointer, unless it is absent.
func DecodeField(pointer string, raw jsontext.Value, into any, options ...json.Options) *FieldError {
	return faultAt(pointer, unmarshal(raw, into, options...))
}

// faultAt puts an error from decoding the field at pointer into a user's words.
func faultAt(pointer string, err error) *FieldError {
	if err == nil {
		return nil
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return &FieldError{Field: pointer, Cause: "is not valid JSON"}
	}
	fault := &FieldError{Field: pointer + string(semantic.JSONPointer)}
	switch {
	case errors.Is(err, json.ErrUnknownName):
		fault.Cause = unknownField
	case semantic.GoType.Kind() == reflect.String && semantic.JSONKind != '[' && semantic.JSONKind != '{':
		fault.Cause = "is " + describe(semantic.JSONKind) + ", and needs quotes to be a string"
	default:
		fault.Cause = "is " + describe(semantic.JSONKind) + ", not " + describeType(semantic.GoType)
	}
	return fault
}

const unknownField = "is not a known field"

// orNil keeps a nil *FieldError from becoming an error that is not nil.
func orNil(fault *FieldError) error {
	if fault == nil {
		return nil
	}
	return fault
}

func describe(kind jsontext.Kind) string {
	switch kind {
	case '"':
		return "a string"
	case '0':
		return "a number"
	case 't', 'f':
		return "a boolean"
	case '{':
		return "a map"
	case '[':
		return "a list"
	}
	return "a value of another type"
}

func describeType(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.String:
		return "a string"
	case kind == reflect.Bool:
		return "a boolean"
	case kind == reflect.Slice && t != reflect.TypeFor[scalars]():
		return "a list"
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return "a whole number"
	}
	return "a map"
}
