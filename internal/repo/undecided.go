package repo

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/policy"
)

// encrypted takes the place of a value that SOPS encrypted. It has the form of a
// variable because the rules already treat those as undecided.
const encrypted = "${SOPS}"

var sopsValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"ENC\[AES256_GCM,[^"\]]*,type:(\w+)\]"`)
})

func maskEncrypted(object []byte) []byte {
	if !graph.HasEncrypted(string(object)) {
		return object
	}
	return sopsValue().ReplaceAllFunc(object, func(value []byte) []byte {
		if bytes.HasSuffix(value, []byte(`type:str]"`)) {
			return []byte(`"` + encrypted + `"`)
		}
		return []byte("null")
	})
}

// decisiveFields are those that give an object's dependencies and version.
func decisiveFields() []string {
	return []string{
		"/metadata/annotations/helmlatch.io~1depends-on", "/spec/dependsOn", "/spec/dependsOnVersioned",
		"/spec/chart/spec/version", "/spec/chart/spec/ref", "/spec/chartRef", "/spec/ref", "/spec/version",
	}
}

// fieldsWithoutVariables are those that bear on an object's name, dependencies or version and, where Flux substitutes no more, those that name a namespace.
func fieldsWithoutVariables(o *inventory.Object) (fields []string) {
	switch {
	case refOf(o) != graph.Ref{} && graph.Unresolved(string(o.JSON)):
		fields = slices.Concat([]string{"/metadata/name", "/metadata/namespace"}, decisiveFields())
		if o.Final && o.Is(graph.KindRelease) {
			fields = append(fields, "/spec/targetNamespace", "/spec/storageNamespace")
		}
	case o.Final && o.Is(flux.KindNamespace):
		fields = []string{"/metadata/name"}
	case o.Final && graph.Unresolved(o.Namespace) && flux.Namespaced(o.APIVersion, o.Kind):
		fields = []string{"/metadata/namespace"}
	}
	return fields
}

// undecided returns a finding for the first unresolved variable in each of fieldsWithoutVariables.
func undecided(o *inventory.Object) (problems []policy.Finding) {
	seen := map[string]bool{}
	for _, field := range fieldsWithoutVariables(o) {
		eachVariable(valueAt(jsonOf(o), field), field, func(field, variable string) {
			if !seen[variable] {
				problems = append(problems, variableProblem(o, field, variable))
			}
			seen[variable] = true
		})
	}
	return problems
}

func fieldName(field string) string {
	return strings.Join(slices.Collect(jsontext.Pointer(field).Tokens()), ".")
}

func variableProblem(o *inventory.Object, field, variable string) policy.Finding {
	name := fieldName(field)
	if variable == encrypted {
		return findingAt(o, field, policy.IncompleteInput, fmt.Sprintf("%s of %s %s is encrypted", name, o.Kind, o.ID()), build.EncryptedFix)
	}
	inputs := graph.Variables(variable)
	fix := cmp.Or(o.VariableFix, fmt.Sprintf("pass --var %s=VALUE or add to .helmlatch.yaml `vars: {%[1]s: VALUE}`", append(inputs, "NAME")[0]))
	if o.Final {
		return findingAt(o, field, policy.BuildFailed, fmt.Sprintf("%s of %s %s keeps the text %s, which Flux does not substitute", name, o.Kind, o.ID(), variable), fix)
	}
	p := findingAt(o, field, policy.IncompleteInput, fmt.Sprintf("%s of %s %s depends on %s, whose value is not known here", name, o.Kind, o.ID(), variable), fix)
	p.Lacks = inputs
	return p
}

func eachVariable(value gjson.Result, field string, found func(field, variable string)) {
	eachScalar(value, field, func(field string, value gjson.Result) {
		if _, after, ok := strings.Cut(value.Str, "${"); ok && !strings.HasSuffix(field, "/readyExpr") {
			name, _, _ := strings.Cut(after, "}")
			name, _, _ = strings.Cut(name, "\n")
			found(field, "${"+name+strings.Repeat("}", 1+strings.Count(name, "${")))
		}
	})
}

// differs returns the first decisive field in which two copies of an object differ.
func differs(a, b *inventory.Object) (field string, found bool) {
	if bytes.Equal(a.JSON, b.JSON) || refOf(a) == (graph.Ref{}) {
		return "", false
	}
	for _, field := range decisiveFields() {
		if !reflect.DeepEqual(valueAt(a.JSON, field).Value(), valueAt(b.JSON, field).Value()) {
			return field, true
		}
	}
	return "", false
}
