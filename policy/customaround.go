package policy

import (
	"fmt"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/celrule"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// surroundings is what a custom rule sees of a release's source and namespace.
type surroundings struct {
	// variables lacks those that are not known, and lacks and fix explain that.
	variables  map[string]map[string]any
	lacks, fix string
	// sources lists those that were read or looked for.
	sources []graph.Ref
	cost    int
}

func (in input) surroundingsFor(c *celrule.Expression) surroundings {
	s := surroundings{variables: map[string]map[string]any{}}
	if c.Uses["namespaceObject"] {
		s.addNamespace(in)
	}
	if c.Uses["source"] {
		s.addSource(in)
	}
	return s
}

func (s *surroundings) addNamespace(in input) {
	name := in.release.Namespace
	own, known := in.NamespaceLabels[name]
	// A write's namespace exists. Taking it to have no labels gives a denial, which is then confirmed.
	if !known && in.write == nil {
		s.lacks, s.fix = "the labels of its namespace are not known", "add the Namespace to the manifests, or read it from the cluster with --cluster"
		return
	}
	all := map[string]string(labels.Merge(own, labels.Set{nameLabel: name}))
	s.variables["namespaceObject"] = map[string]any{"kind": "Namespace", "metadata": map[string]any{"name": name, "labels": all}}
	s.cost += len(all)
}

func (s *surroundings) addSource(in input) {
	ref, spec := graph.Ref{Kind: graph.KindOCIRepository, ID: in.release.ID}, []byte(nil)
	way := in.Graph.ChartSources(in.release)
	if len(way) == 0 { // The repository is a part of the release.
		spec = []byte(field.At(in.release.Manifest, "/spec/chart/spec").Raw)
	}
	for _, ref = range way {
		// Git and buckets are not read: a rule sees their kind, and an empty spec.
		if ref.Kind != graph.KindHelmChart && ref.Kind != graph.KindOCIRepository && ref.Kind != graph.KindHelmRepository {
			spec = nil
			break
		}
		s.sources = append(s.sources, ref)
		source, found := in.Graph.Get(ref).(*graph.Source)
		if !found {
			s.lacks, s.fix = fmt.Sprintf("its %s was not found", ref), "create the source: it is judged then"
			if !in.final() {
				s.fix = "add the source to the manifests, or read it from the cluster with --cluster"
			}
			return
		}
		spec = source.Spec
	}
	fields := map[string]any{}
	_ = json.Unmarshal(spec, &fields) // What is not a map has no fields.
	s.variables["source"] = map[string]any{
		"kind": string(ref.Kind), "metadata": map[string]any{"name": ref.Name, "namespace": ref.Namespace}, "spec": fields,
	}
	s.cost += len(spec) / 8
}
