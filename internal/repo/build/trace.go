package build

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// tracer finds where the fields of a build's resources were written. kustomize
// keeps no record of that, so the first question replays the build's patches on
// shadows of the resources. The replay never decides content.
type tracer struct {
	cache  *Cache
	layers map[*artifact.Node]*layer
	top    *layer
	byKind func() map[string][]*traced
}

// traced is a resource part of the way through a build.
type traced struct {
	*shadow
	gvk resid.Gvk
	// names and namespaces hold all that it has had: a patch may use any.
	names, namespaces []string
	// unreadEdits is set once it has passed a layer that has some.
	unreadEdits bool
}

func newTracer(cache *Cache, layers map[*artifact.Node]*layer, top *layer) *tracer {
	t := &tracer{cache: cache, layers: layers, top: top}
	t.byKind = sync.OnceValue(func() map[string][]*traced {
		byKind := map[string][]*traced{}
		for _, r := range t.replay(top, nil) {
			byKind[r.gvk.Kind] = append(byKind[r.gvk.Kind], r)
		}
		return byKind
	})
	return t
}

func (t *tracer) locator(kind, namespace, name string) inventory.Locator {
	return func(field string) graph.Position {
		if r := t.find(kind, namespace, name); r != nil {
			return r.locate(field)
		}
		return t.top.locate("")
	}
}

// find returns nil for a resource that no file seems to have.
func (t *tracer) find(kind, namespace, name string) *traced {
	candidates := t.byKind()[kind]
	// The looser matches are for names that replacements or plugins changed.
	for _, matches := range []func(*traced) bool{
		func(r *traced) bool { return r.name() == name && r.namespace() == namespace },
		func(r *traced) bool { return r.name() == name },
		func(r *traced) bool { return strings.Contains(name, r.names[0]) },
		// A ConfigMap or Secret that no file has is more likely a generator's.
		func(*traced) bool { return len(candidates) == 1 && kind != "ConfigMap" && kind != "Secret" },
	} {
		if i := slices.IndexFunc(candidates, matches); i >= 0 {
			return candidates[i]
		}
	}
	return nil
}

func (r *traced) name() string      { return r.names[len(r.names)-1] }
func (r *traced) namespace() string { return r.namespaces[len(r.namespaces)-1] }

// replay follows kustomize's order. A component is given what its parent has so far.
func (t *tracer) replay(l *layer, list []*traced) []*traced {
	for _, entry := range l.resources {
		if entry.IsDir() {
			list = append(list, t.replay(t.layers[entry], nil)...)
		} else {
			list = append(list, t.traceFile(entry.Name(), l.texts[entry])...)
		}
	}
	for _, component := range l.components {
		list = t.replay(t.layers[component], list)
	}
	for _, p := range l.early {
		list = t.replayPatch(p, list)
	}
	for _, r := range list {
		r.unreadEdits = r.unreadEdits || l.unreadEdits
		if r.gvk.Kind == "Namespace" {
			r.names = append(r.names, cmp.Or(l.Namespace, r.name()))
		} else {
			r.names = append(r.names, l.NamePrefix+r.name()+l.NameSuffix)
			r.namespaces = append(r.namespaces, cmp.Or(l.Namespace, r.namespace()))
		}
		for i, label := range l.Labels {
			r.stamp("labels", label.Pairs, l.locate, fmt.Sprintf("/labels/%d/pairs", i))
		}
		r.stamp("labels", l.CommonLabels, l.locate, "/commonLabels") //nolint:staticcheck // Repositories still use it.
		r.stamp("annotations", l.CommonAnnotations, l.locate, "/commonAnnotations")
	}
	for _, p := range l.late {
		list = t.replayPatch(p, list)
	}
	return list
}

func (t *tracer) traceFile(name string, data []byte) []*traced {
	docs, _ := t.cache.parse(name, data, yamlfile.Options{})
	var list []*traced
	for _, d := range docs {
		group, version := resid.ParseGroupVersion(d.APIVersion)
		list = append(list, &traced{
			shadow: newShadow(d.JSON, d.Locate, ""),
			gvk:    resid.Gvk{Group: group, Version: version, Kind: d.Kind},
			names:  []string{d.Name}, namespaces: []string{d.Namespace},
		})
	}
	return list
}

func (r *traced) stamp(field string, pairs map[string]string, at inventory.Locator, pointer string) {
	if metadata := r.fields["metadata"]; metadata != nil && len(pairs) > 0 {
		text, _ := json.Marshal(pairs) // Strings always encode.
		metadata.merge(&shadow{fields: map[string]*shadow{field: newShadow(text, at, pointer)}})
	}
}

func (t *tracer) replayPatch(p patch, list []*traced) []*traced {
	docs, _ := t.cache.parse(p.file, p.text, yamlfile.Options{Whole: true})
	for _, d := range docs {
		selects, ops := p.selector(d), operations(d)
		list = slices.DeleteFunc(list, func(r *traced) bool {
			if !selects(r) {
				return false
			}
			if ops != nil {
				r.applyOperations(ops, p.locator(d))
				return false
			}
			changes := newShadow(d.JSON, p.locator(d), "")
			// These only say which object is meant.
			for _, field := range []string{"/apiVersion", "/kind", "/metadata/name", "/metadata/namespace"} {
				changes.remove(field)
			}
			r.merge(changes)
			return changes.directive() == "delete"
		})
	}
	return list
}

func (r *traced) applyOperations(ops []operation, at inventory.Locator) {
	for i, op := range ops {
		r.apply(op, newShadow(op.Value, at, fmt.Sprintf("/%d/value", i)))
		if written, rest := r.descend(op.Path); rest == "" && op.Path == "/metadata/name" {
			r.names = append(r.names, written.text)
		} else if rest == "" && op.Path == "/metadata/namespace" {
			r.namespaces = append(r.namespaces, written.text)
		}
	}
}

func (p patch) selector(d *yamlfile.Document) func(*traced) bool {
	if p.target == nil {
		namespace := cmp.Or(d.Namespace, "default")
		return func(r *traced) bool {
			return r.gvk.Kind == d.Kind && slices.Contains(r.names, d.Name) &&
				slices.ContainsFunc(r.namespaces, func(n string) bool { return cmp.Or(n, "default") == namespace })
		}
	}
	pattern, err := types.NewSelectorRegex(p.target)
	return func(r *traced) bool {
		return err == nil && pattern.MatchGvk(r.gvk) &&
			(pattern.MatchName(r.names[0]) || pattern.MatchName(r.name())) &&
			(pattern.MatchNamespace(cmp.Or(r.namespaces[0], "default")) || pattern.MatchNamespace(cmp.Or(r.namespace(), "default"))) &&
			r.matches("/metadata/labels", p.target.LabelSelector) && r.matches("/metadata/annotations", p.target.AnnotationSelector)
	}
}

func (r *traced) matches(field, expression string) bool {
	set := labels.Set{}
	if pairs, rest := r.descend(field); rest == "" {
		for key, value := range pairs.fields {
			set[key] = value.text
		}
	}
	selector, err := labels.Parse(expression)
	return err == nil && selector.Matches(set)
}
