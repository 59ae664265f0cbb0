package termtext

import "fmt"

// Count writes a number with its noun, as in "1 entry" and "2 entries".
func Count(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
