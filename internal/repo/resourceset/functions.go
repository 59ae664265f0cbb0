package resourceset

import (
	"maps"
	"strings"
	"text/template"

	sprig "github.com/go-task/slim-sprig/v3"
	"sigs.k8s.io/yaml"
)

// functions returns the operator's functions. None reads the environment or the network.
func functions() template.FuncMap {
	all := sprig.HermeticTxtFuncMap()
	maps.Copy(all, template.FuncMap{"slugify": slugify, "toYaml": toYAML, "mustToYaml": toYAML})
	return all
}

func toYAML(value any) (string, error) {
	text, err := yaml.Marshal(value)
	return string(text), err
}

// slugify cuts at a word to the length of a label value.
func slugify(text string) string {
	const maxLength = 63
	slug := joinWords(strings.NewReplacer("&", "and", "@", "at", "'", "", `"`, "").Replace(text), "-", "_")
	if len(slug) <= maxLength {
		return slug
	}
	if i := strings.LastIndexByte(slug[:maxLength+1], '-'); i > 0 {
		return slug[:i]
	}
	return slug[:maxLength]
}

// joinWords joins the runs of lowercased letters, digits and characters of keep.
func joinWords(text, separator, keep string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789"+keep, r)
	}), separator)
}
