// Package suggest finds what a mistyped name was meant to be.
package suggest

import "strings"

// Nearest returns the candidate that is fewest edits from word, or "" if none
// is near enough to be a slip. Of equally near ones it returns the first.
func Nearest(word string, candidates []string) string {
	word = strings.ToLower(word)
	nearest, limit := "", min(2, (len(word)+1)/3)
	for _, candidate := range candidates {
		for limit >= 0 && within(word, strings.ToLower(candidate), limit) {
			nearest = candidate
			limit--
		}
	}
	return nearest
}

// within reports whether that many insertions, deletions, replacements or swaps
// of neighbours turn a into b. Unlike the full distance, it allocates nothing
// and gives up early, which matters against ten thousand candidates.
func within(a, b string, edits int) bool {
	if len(a)-len(b) > edits || len(b)-len(a) > edits {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return true
	}
	if edits == 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return swapped && within(a[2:], b[2:], edits-1) ||
		within(a[1:], b[1:], edits-1) || within(a[1:], b, edits-1) || within(a, b[1:], edits-1)
}
