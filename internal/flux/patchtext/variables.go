package patchtext

import (
	"regexp"
	"slices"
	"strings"
)

var (
	variable = regexp.MustCompile(`\$\{[^}\n]*\}+`)
	key      = regexp.MustCompile(`([\w./-]+)["']?:["'\s]`)
)

// FillValues puts a word in place of each variable that stands in a value, since no fault of
// a patch depends on those. One that may give a key, a path or an operation stays.
func FillValues(text string) string {
	// Looking back for a key takes time that grows with the square of a line.
	const maxLine = 4096
	word := "VARIABLE"
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		word = "0" // kustomize reads this as strict JSON.
	}
	var filled strings.Builder
	for line := range strings.Lines(text) {
		for len(line) <= maxLine {
			at := variable.FindStringIndex(line)
			if at == nil || !inValue(line[:at[0]]) {
				break
			}
			// The braces beyond the variable's own close a map.
			own := line[at[0]:at[1]]
			line = line[:at[0]] + word + strings.Repeat("}", max(0, strings.Count(own, "}")-strings.Count(own, "${"))) + line[at[1]:]
		}
		filled.WriteString(line)
	}
	return filled.String()
}

// inValue takes the start of a line.
func inValue(before string) bool {
	start := strings.TrimSpace(before)
	if start == "" || start[0] == '/' || strings.HasSuffix(start, ",") || strings.HasSuffix(start, "{") {
		return false
	}
	if keys := key.FindAllStringSubmatch(before, -1); keys != nil {
		return !slices.Contains([]string{"op", "path", "from", "metadata"}, keys[len(keys)-1][1])
	}
	// It is in an item of an inner list, or in a line of text.
	return strings.HasPrefix(before, "  ")
}
