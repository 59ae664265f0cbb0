package manifest

import (
	"regexp"
	"strings"
)

// Inputs names what a Problem lacks, as accept in .helmlatch.yaml does: URLs, a
// Kind/namespace/name or variables. It has one a line, so that Problems stay comparable.
type Inputs string

// ChartInput and the namespace/name of a release name its chart.
const ChartInput = "Chart/"

// With returns the inputs and further ones.
func (in Inputs) With(names ...string) Inputs {
	return Inputs(strings.TrimPrefix(string(in)+"\n"+strings.Join(names, "\n"), "\n"))
}

var variable = regexp.MustCompile(`\$\{#?(\w+)`)

// WithVariables returns the inputs and the names of the variables in a text.
func (in Inputs) WithVariables(text string) Inputs {
	for _, match := range variable.FindAllStringSubmatch(text, -1) {
		in = in.With(match[1])
	}
	return in
}

// List returns each input.
func (in Inputs) List() []string {
	return strings.FieldsFunc(string(in), func(r rune) bool { return r == '\n' })
}
