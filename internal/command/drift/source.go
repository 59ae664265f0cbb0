package drift

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/pmezard/go-difflib/difflib"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// renderers is spec.postRenderers as JSON with sorted keys and without empty
// values, which mean nothing and which the API server may drop. It is "" if nothing is left.
type renderers string

func renderersOf(release []byte) renderers {
	value := field.WithoutEmpty(field.At(release, "/spec/postRenderers").Value(), "")
	if value == nil {
		return ""
	}
	text, _ := json.Marshal(value) // What was decoded from JSON encodes again.
	return renderers(text)
}

// mayBecome reports whether some values of the ${variables} in r would make it stored.
func (r renderers) mayBecome(stored renderers) bool {
	parts := regexp.MustCompile(`\$\{[^{}"]+\}`).Split(string(r), -1)
	for i, part := range parts {
		parts[i] = regexp.QuoteMeta(part)
	}
	const withinString = `(?:[^"\\]|\\.)*`
	matched, err := regexp.MatchString("^"+strings.Join(parts, withinString)+"$", string(stored))
	return matched && err == nil
}

// lines returns r as YAML, in which a patch has its own lines.
func (r renderers) lines() []string {
	if r == "" {
		return nil
	}
	text, err := yaml.JSONToYAML(fmt.Appendf(nil, `{"postRenderers":%s}`, r))
	if err != nil {
		text = []byte(r) // YAML refuses some control characters that JSON allows.
	}
	return difflib.SplitLines(strings.TrimSuffix(string(text), "\n"))
}
