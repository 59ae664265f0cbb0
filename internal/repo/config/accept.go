package config

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/repo/postbuild"
	"github.com/helmlatch/helmlatch/policy"
)

// Acceptance is a part of the input that may stay unchecked.
type Acceptance struct {
	Input  string `yaml:"input"`
	Reason string `yaml:"reason"`

	pattern *regexp.Regexp
}

// compile knows only * and **: a URL has ? and a variable has braces.
func (a *Acceptance) compile() {
	input := strings.ToValidUTF8(strings.TrimSpace(a.Input), "?")
	if name := strings.Trim(input, "${}"); postbuild.IsName(name) {
		input = name
	}
	a.pattern = regexp.MustCompile("^" + strings.NewReplacer(`\*\*`, ".*", `\*`, "[^/]*").Replace(regexp.QuoteMeta(input)) + "$")
}

func (a Acceptance) matches(name string) bool { return name != "" && a.pattern.MatchString(name) }

func (f *File) accepts(name string) bool {
	return slices.ContainsFunc(f.Accept, func(a Acceptance) bool { return a.matches(name) })
}

// names returns what an entry can call a finding's object and its file. Either may be empty.
func (f *File) names(p policy.Finding) (object, file string) {
	if p.Object.Name != "" {
		object = string(p.Object.Kind) + "/" + p.Object.ID.String()
	}
	if p.Position.File != "" {
		file = f.Relative(p.Position.File)
	}
	return object, file
}

// Unaccepted returns what accept has yet to name for a finding to go: its inputs,
// or else its object, or else its file. The object and the file cover all inputs.
func (f *File) Unaccepted(p policy.Finding) []string {
	switch object, file := f.names(p); {
	case f.accepts(object) || f.accepts(file):
		return nil
	case len(p.Lacks) > 0:
		return slices.DeleteFunc(slices.Clone(p.Lacks), f.accepts)
	default:
		return []string{cmp.Or(object, file)}
	}
}

// Accepts reports whether a Problem is incomplete input that accept names. A failure never is, and a nil File names nothing.
func (f *File) Accepts(p policy.Finding) bool {
	return f != nil && !p.Failed() && len(f.Unaccepted(p)) == 0
}

// IdleAccepts returns an error for each entry of accept that matches none of the warnings. Whether a chart can be
// fetched depends on where the command runs, so its entry need only name one of the releases, or with anyChart none.
func (f *File) IdleAccepts(warnings []policy.Finding, releases []*graph.Release, anyChart bool) (errs []error) {
	var inputs []string
	for _, p := range warnings {
		if object, file := f.names(p); !p.Failed() {
			inputs = append(append(inputs, object, file), p.Lacks...)
		}
	}
	for i, a := range f.Accept {
		namesChart := strings.HasPrefix(strings.TrimSpace(a.Input), inventory.ChartInput) &&
			(anyChart || slices.ContainsFunc(releases, func(r *graph.Release) bool { return a.matches(inventory.ChartInput + r.ID.String()) }))
		if !namesChart && !slices.ContainsFunc(inputs, a.matches) {
			errs = append(errs, f.Errorf(field.Join("/accept", i)+"/input", "%s matches no incomplete-input warning: correct or remove the entry", a.Input))
		}
	}
	return errs
}

// AcceptAdvice returns the line that accepts what Unaccepted returned.
func (f *File) AcceptAdvice(inputs []string) string {
	// Lists of CRDs run to dozens of addresses in one folder.
	const listed = 3
	folder := func(input string) string { return input[:strings.LastIndex(input, "/")+1] }
	inFolder := map[string]int{}
	for _, input := range inputs {
		inFolder[folder(input)]++
	}
	var entries []string
	for _, input := range inputs {
		if dir := folder(input); inFolder[dir] > listed && strings.Contains(dir, "://") {
			input = dir + "*"
		}
		if entry := fmt.Sprintf("{input: %q, reason: WHY}", input); !slices.Contains(entries, entry) {
			entries = append(entries, entry)
		}
	}
	return fmt.Sprintf("add to %s `accept: [%s]`", f.Name, strings.Join(entries, ", "))
}
