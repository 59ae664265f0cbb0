// Package why puts into plain words what a release waits for, down to the object at fault.
package why

import (
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/command/watch"
)

// Sentence follows the first cause of each object to the root: "web waits for api, which needs
// db >=2.0.0; db runs 1.4.0 because its upgrade to 2.0.0 was rolled back: ...". Releases in the
// namespace of the first go by their bare names.
func Sentence(s *watch.Status) string {
	return name(s.Ref, s.Namespace) + " " + Predicate(s)
}

// Predicate is the Sentence without its subject.
func Predicate(s *watch.Status) string {
	var b strings.Builder
	home := s.Namespace
	for len(s.Waits) > 0 {
		w := s.Waits[0]
		if s.Reason != "" {
			b.WriteString(s.Reason + ", and ")
		}
		b.WriteString(link(w, home))
		if s = w.On; w.Range == "" && (s.Reason == "" || s.Kind != graph.KindRelease || s.Phase == watch.Missing) {
			b.WriteString(", which ")
		} else {
			b.WriteString("; " + name(s.Ref, home) + " ")
		}
	}
	b.WriteString(finding(s))
	return b.String()
}

// Root returns the object at which the Sentence ends.
func Root(s *watch.Status) *watch.Status {
	for len(s.Waits) > 0 {
		s = s.Waits[0].On
	}
	return s
}

// finding is what is known of an object itself.
func finding(s *watch.Status) string {
	if s.Message == "" {
		return s.Reason
	}
	return s.Reason + ": " + s.Message
}

func link(w watch.Wait, home string) string {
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
