package graph

import (
	"regexp"
	"strings"
)

var variable = regexp.MustCompile(`\$\{#?(\w+)`)

// Variables returns the names of the ${variables} in a text.
func Variables(text string) (names []string) {
	for _, match := range variable.FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

// HasEncrypted reports whether a text holds a value that SOPS encrypted.
func HasEncrypted(text string) bool { return strings.Contains(text, "ENC[AES256_GCM,") }
