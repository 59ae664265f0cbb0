package display

import (
	"cmp"
	"io"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/jsonout"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/rollout"
)

// WriteText writes the table of a finished watch, with every reason in full.
func WriteText(w io.Writer, r rollout.Report) error {
	width, _ := size(w)
	t := table{width: cmp.Or(width, unlimited), paint: termtext.NewPainter(w), reasonLines: unlimited, workloads: always}
	_, err := io.WriteString(w, strings.Join(t.lines(r), "\n")+"\n")
	return err
}

type jsonRelease struct {
	ID              string          `json:"id"`
	Outcome         rollout.Outcome `json:"outcome"`
	PreviousVersion string          `json:"previousVersion,omitempty"`
	WantedVersion   string          `json:"wantedVersion,omitempty"`
	RunningVersion  string          `json:"runningVersion,omitempty"`
	Message         string          `json:"message"`
	Workloads       []jsonWorkload  `json:"workloads,omitempty"`
	Notes           []string        `json:"notes,omitempty"`
}

type jsonWorkload struct {
	Kind       graph.Kind          `json:"kind"`
	ID         string              `json:"id"`
	Containers []rollout.Container `json:"containers"`
	Desired    int64               `json:"desired"`
	Updated    int64               `json:"updated"`
	Outdated   int64               `json:"outdated"`
	Ready      int64               `json:"ready"`
}

// WriteJSON writes the result of a finished watch.
func WriteJSON(w io.Writer, r rollout.Report) error {
	out := struct {
		Releases []jsonRelease `json:"releases"`
		Notes    []string      `json:"notes,omitempty"`
	}{Releases: []jsonRelease{}, Notes: remarks(r)}
	for _, s := range r.Releases {
		release := jsonRelease{
			ID: s.ID.String(), Outcome: s.Outcome, Message: s.Sentence(), Notes: s.Notes,
			PreviousVersion: s.Previous, WantedVersion: s.Wanted, RunningVersion: s.Running,
		}
		for _, w := range s.Workloads {
			release.Workloads = append(release.Workloads, jsonWorkload{w.Kind, w.ID.String(), w.Containers, w.Desired, w.Updated, w.Outdated, w.Ready})
		}
		out.Releases = append(out.Releases, release)
	}
	return jsonout.Write(w, out)
}
