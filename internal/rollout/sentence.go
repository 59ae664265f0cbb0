package rollout

import (
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
)

// Sentence follows the first cause of each object to the root: "web waits for api, which needs
// db >=2.0.0; db runs 1.4.0 because its upgrade to 2.0.0 was rolled back: ...". Releases in the
// namespace of the first go by their bare names.
func (s *Status) Sentence() string {
	return name(s.Ref, s.Namespace) + " " + s.Predicate()
}

// Predicate is the Sentence without its subject.
func (s *Status) Predicate() string {
	var b strings.Builder
	home := s.Namespace
	for len(s.Waits) > 0 {
		w := s.Waits[0]
		if s.Reason != "" {
			b.WriteString(s.Reason + ", and ")
		}
		b.WriteString(link(w, home))
		if s = w.On; w.Range == "" && (s.Reason == "" || s.Kind != graph.KindRelease || s.Phase == Missing) {
			b.WriteString(", which ")
		} else {
			b.WriteString("; " + name(s.Ref, home) + " ")
		}
	}
	b.WriteString(finding(s))
	return b.String()
}

// Root returns the object at which the Sentence ends.
func (s *Status) Root() *Status {
	for len(s.Waits) > 0 {
		s = s.Waits[0].On
	}
	return s
}

// Tree lists all that s waits for, and what each of those waits for below it, in lines that are safe for a terminal.
func (s *Status) Tree() []string {
	lines, shown := []string{termtext.Clean(name(s.Ref, s.Namespace))}, map[*Status]bool{}
	var add func(waits []Wait, indent string)
	add = func(waits []Wait, indent string) {
		for i, w := range waits {
			branch, below := termtext.Twigs(i, len(waits))
			line := indent + branch + termtext.Clean(link(w, s.Namespace))
			if shown[w.On] {
				lines = append(lines, line+" (see above)")
				continue
			}
			if w.On.Reason != "" {
				line += ", which " + termtext.Clean(finding(w.On))
			}
			lines, shown[w.On] = append(lines, line), true
			add(w.On.Waits, indent+below)
		}
	}
	add(s.Waits, "")
	return lines
}

// finding is what is known of an object itself.
func finding(s *Status) string {
	if s.Message == "" {
		return s.Reason
	}
	return s.Reason + ": " + s.Message
}

func link(w Wait, home string) string {
	return strings.TrimSpace(w.Verb + " " + name(w.On.Ref, home) + " " + w.Range)
}

func name(r graph.Ref, home string) string {
	switch {
	case r.Kind != graph.KindRelease:
		return r.String()
	case r.Namespace == home:
		return r.Name
	}
	return r.ID.String()
}
