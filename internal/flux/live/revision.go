package live

import (
	"strings"

	"github.com/helmlatch/helmlatch/graph"
)

// shortHash is how many digits of a hash Flux quotes.
const shortHash = 12

// SplitRevision splits "1.2.3@sha256:abc". Either half may stand alone.
func SplitRevision(revision string) (name, digest string) {
	if i := strings.LastIndex(revision, "@"); i >= 0 {
		return revision[:i], revision[i+1:]
	}
	if strings.Contains(revision, ":") {
		return "", revision
	}
	return revision, ""
}

// Hash returns the digits of a revision such as "main@sha1:abc" or "main/abc".
func Hash(revision string) string { return revision[strings.LastIndexAny(revision, ":/")+1:] }

// Short cuts the hash of a revision or an image to the length that people quote.
func Short(revision string) string {
	if hash := Hash(revision); len(hash) > shortHash && IsHex(hash) {
		return revision[:len(revision)-len(hash)+shortHash]
	}
	return revision
}

// IsHex reports whether text has only lowercase hexadecimal digits.
func IsHex(text string) bool { return strings.Trim(text, "0123456789abcdef") == "" }

// Admits reports whether text is a version, and in the set.
func Admits(set graph.VersionSet, version string) bool {
	v, err := graph.ParseVersion(version)
	return err == nil && set.Contains(v)
}
