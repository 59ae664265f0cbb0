// Package graphtest builds graphs for tests from a short string.
package graphtest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
)

// Namespace holds the releases that name none.
const Namespace = "apps"

// ID parses "name" or "namespace/name".
func ID(text string) graph.ID {
	if namespace, name, ok := strings.Cut(text, "/"); ok {
		return graph.ID{Namespace: namespace, Name: name}
	}
	return graph.ID{Namespace: Namespace, Name: text}
}

// Names is the reverse of ID for a list, joined by spaces.
func Names(ids []graph.ID) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = strings.TrimPrefix(id.String(), Namespace+"/")
	}
	return strings.Join(names, " ")
}

// Graph builds a graph from words such as "web->api api->db(>=2,<3) db@2.1.0".
// A release exists if it starts a word. It is at 1.0.0 unless "@" gives a
// version or a range, or "@?" makes it unknown.
func Graph(t testing.TB, text string) *graph.Graph {
	t.Helper()
	releases := map[graph.ID]*graph.Release{}
	for word := range strings.FieldsSeq(text) {
		subject, target, hasEdge := strings.Cut(word, "->")
		name, version, hasVersion := strings.Cut(subject, "@")
		r := releases[ID(name)]
		if r == nil {
			r = &graph.Release{Node: graph.Node{ID: ID(name)}, Version: graph.DeclareRange("1.0.0")}
			releases[r.ID] = r
		}
		if version == "?" {
			r.Version = graph.DeclareUnknown("its chart comes from a GitRepository")
		} else if hasVersion {
			r.Version = graph.DeclareRange(version)
		}
		if hasEdge {
			r.Dependencies = append(r.Dependencies, dependency(t, target, len(r.Dependencies)))
		}
	}
	g := graph.New()
	for _, r := range releases {
		g.Put(r)
	}
	return g
}

func dependency(t testing.TB, text string, index int) graph.Edge {
	t.Helper()
	name, constraint, versioned := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	d := graph.Dependency(graph.KindRelease, ID(name), fmt.Sprintf("/spec/dependsOn/%d", index))
	if versioned {
		var err error
		if d.Range, err = graph.ParseRange(constraint); err != nil {
			t.Fatalf("range of %q: %v", text, err)
		}
	}
	return d
}
