package report

import (
	"bufio"
	"fmt"

	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// Coverage says how much of the input the clusters came by.
type Coverage struct {
	// ReleaseFiles counts the files that hold a HelmRelease or a patch for one.
	ReleaseFiles int `json:"releaseFiles"`
	// Unreached lists those of them that no cluster reached, and Places sums them up by folder.
	Unreached []string `json:"unreached"`
	Places    []string `json:"-"`
	// Whole is set if the input is a repository, of which it is worth saying that all was reached.
	Whole bool `json:"-"`
}

func (c Coverage) writeClosingLine(w *bufio.Writer) {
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
