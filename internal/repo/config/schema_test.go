package config

import (
	"encoding/json"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

type schema struct {
	Description          string
	Type                 json.RawMessage
	Properties           map[string]schema
	Items                *schema
	AdditionalProperties json.RawMessage
}

func TestSchemaDescribesSettings(t *testing.T) {
	text, err := os.ReadFile("../../../docs/helmlatch.schema.json")
	testenv.Must(t, err)
	var s schema
	testenv.Must(t, json.Unmarshal(text, &s))
	s.compare(t, "", reflect.TypeFor[Settings]())
}

func (s schema) compare(t *testing.T, at string, goType reflect.Type) {
	kinds := map[reflect.Kind]string{reflect.String: "string", reflect.Pointer: "boolean", reflect.Slice: "array", reflect.Map: "object", reflect.Struct: "object"}
	if want := kinds[goType.Kind()]; !strings.Contains(string(s.Type), `"`+want+`"`) {
		t.Fatalf("%s has the type %s, want %s", at, s.Type, want)
	}
	switch goType.Kind() {
	case reflect.Slice:
		s.Items.compare(t, at+"/0", goType.Elem())
	case reflect.Map:
		var values schema
		testenv.Must(t, json.Unmarshal(s.AdditionalProperties, &values))
		values.compare(t, at+"/*", goType.Elem())
	case reflect.Struct:
		keys := keysOf(goType)
		if got := slices.Sorted(maps.Keys(s.Properties)); !slices.Equal(got, slices.Sorted(slices.Values(keys))) || string(s.AdditionalProperties) != "false" {
			t.Fatalf("%s has the keys %v, want %v and no other", at, got, keys)
		}
		for i, key := range keys {
			if s.Properties[key].Description == "" {
				t.Errorf("%s/%s has no description", at, key)
			}
			s.Properties[key].compare(t, at+"/"+key, goType.Field(i).Type)
		}
	}
}
