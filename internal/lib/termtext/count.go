package termtext

import (
	"fmt"
	"strings"

	"github.com/helmlatch/helmlatch/internal/lib/lists"
)

// Count writes a number with its noun, as in "1 entry" and "2 entries".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}

// Some lists up to so many items and counts the others, as in "a, b and 3 more".
func Some[T any](items []T, shown int) string {
	names := lists.Map(items[:min(len(items), shown)], func(item T) string { return fmt.Sprint(item) })
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(items)-shown)
	}
	return strings.Join(names, ", ")
}
