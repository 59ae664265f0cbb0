package report

import (
	"bufio"
	"fmt"

	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

func writeCoverage(w *bufio.Writer, c check.Coverage) {
	const shown = 3
	if len(c.Unreached) == 0 && (!c.Whole || c.ReleaseFiles == 0) {
		return
	}
	text := fmt.Sprintf("reached %d of %s", c.ReleaseFiles-len(c.Unreached), count(c.ReleaseFiles, "HelmRelease file"))
	if len(c.Places) > 0 {
		text += "; not reached: " + termtext.Some(c.Places, shown)
	}
	if len(c.Places) > shown {
		text += ", which -o json lists"
	}
	line(w, "%s", termtext.Escape(text))
}
