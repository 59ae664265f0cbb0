package graph

import "regexp"

var variable = regexp.MustCompile(`\$\{#?(\w+)`)

// Variables returns the names of the ${variables} in a text.
func Variables(text string) (names []string) {
	for _, match := range variable.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}
