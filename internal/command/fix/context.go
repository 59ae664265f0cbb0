package fix

import (
	"fmt"
	"strings"
)

// narrowed returns a unified diff with one line of context, the least that git apply
// takes. That line is of the changed document, or the --- that ends it.
func narrowed(diff string) string {
	header, hunks, _ := strings.Cut(diff, "\n@@ ")
	var out strings.Builder
	out.WriteString(header + "\n")
	for hunk := range strings.SplitSeq(hunks, "\n@@ ") {
		place, body, _ := strings.Cut(hunk, "\n")
		var oldLine, newLine, length int
		_, _ = fmt.Sscanf(place, "-%d,%d +%d", &oldLine, &length, &newLine) // The library wrote it.
		// The remark on a missing line end stays with its line.
		lines := strings.Split(strings.ReplaceAll(strings.TrimSuffix(body, "\n"), "\n\\", "\x00"), "\n")
		changed := func(i int) bool { return i >= 0 && i < len(lines) && !strings.HasPrefix(lines[i], " ") }
		for i := 0; i < len(lines); {
			start, oldCount, newCount := i, 0, 0
			for ; i < len(lines) && (changed(i-1) || changed(i) || changed(i+1)); i++ {
				if !strings.HasPrefix(lines[i], "+") {
					oldCount++
				}
				if !strings.HasPrefix(lines[i], "-") {
					newCount++
				}
			}
			if i > start {
				fmt.Fprintf(&out, "@@ -%d,%d +%d,%d @@\n%s\n", oldLine, oldCount, newLine, newCount, strings.ReplaceAll(strings.Join(lines[start:i], "\n"), "\x00", "\n\\"))
			}
			i, oldLine, newLine = i+1, oldLine+oldCount+1, newLine+newCount+1
		}
	}
	return out.String()
}
