package policy

import (
	regexpsyntax "regexp/syntax"
	"strings"
	"unicode"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
)

// weighPattern weighs the argument of matches, which is compiled with the expression if it is a constant.
func weighPattern(e ast.Expr) float64 {
	for e.Kind() == ast.CallKind && len(e.AsCall().Args()) == 1 { // A conversion of a constant is one too.
		e = e.AsCall().Args()[0]
	}
	var pattern string
	switch literal := e.AsLiteral().(type) {
	case types.String:
		pattern = string(literal)
	case types.Bytes:
		pattern = string(literal)
	}
	// Parsing copies each Unicode class, and to ignore case it visits every character of a range.
	weight := 200 * float64(strings.Count(pattern, `\p`)+strings.Count(pattern, `\P`))
	wide := strings.Contains(pattern, `\x{`) || strings.ContainsFunc(pattern, func(r rune) bool { return r > unicode.MaxASCII })
	if wide && strings.Contains(pattern, "(?") {
		weight += 10_000 * float64(strings.Count(pattern, "-"))
	}
	if weight > 20_000 {
		return tooHeavy
	}
	parsed, err := regexpsyntax.Parse(pattern, regexpsyntax.Perl)
	if err != nil {
		return weight
	}
	return weight + instructions(parsed)
}

// instructions is about the size of the compiled pattern, in which a repetition is written out.
func instructions(pattern *regexpsyntax.Regexp) float64 {
	size := 1 + float64(len(pattern.Rune))
	for _, part := range pattern.Sub {
		size += instructions(part)
	}
	return size * float64(max(1, pattern.Min, pattern.Max))
}
