package display

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/rollout"
)

// log prints one line for each change.
type log struct {
	w   io.Writer
	now func() time.Time
	// last has what was last said of each subject.
	last    map[string]string
	offline bool
}

func (l *log) Show(r rollout.Report) {
	if offline := r.Offline != nil; offline != l.offline {
		if l.offline = offline; offline {
			l.print("lost the API server, trying again: " + r.Offline.Error())
		} else {
			l.print("reached the API server again")
		}
	}
	r.Offline = nil
	for _, remark := range remarks(r) {
		l.say(remark, "")
	}
	for _, s := range r.Releases {
		id := s.ID.String()
		line := strings.TrimSpace(state(s) + " " + versions(s))
		if reason := obstacle(s); reason != "" {
			line += ": " + reason
		}
		l.say(id, line)
		for _, note := range s.Notes {
			l.say(id+" note: "+note, "")
		}
		for _, w := range s.Workloads {
			line := w.Progress()
			for _, c := range w.Containers {
				line += " " + c.Name + "=" + c.Image
			}
			l.say(id+" "+workloadName(s, w), line)
		}
	}
}

func (l *log) Close() {}

func (l *log) say(subject, text string) {
	if last, said := l.last[subject]; !said || last != text {
		l.last[subject] = text
		l.print(strings.TrimSpace(subject + " " + text))
	}
}

func (l *log) print(line string) {
	_, _ = fmt.Fprintln(l.w, l.now().Format(time.TimeOnly), termtext.Clean(line))
}
