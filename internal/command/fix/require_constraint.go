package fix

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/yamledit"
)

const listPointer = "/spec/dependsOn"

var (
	annotationPointer = field.Join("/metadata/annotations", flux.DependsOnAnnotation)

	// These take a pointer in a file apart, into that of a release or a patch and the rest.
	inJSONPatch = regexp.MustCompile(`^((.*?)/\d+)/value(/.*)?$`)
	inObject    = regexp.MustCompile(`^(.*)(/kind|/spec/dependsOn/\d+/name|` + regexp.QuoteMeta(annotationPointer) + `)$`)
)

// genericCharts install whatever their values describe.
var genericCharts = []string{"app-template", "raw"}

// annotationFor finds the annotation that is to get the range of a dependency.
func (f *fixer) annotationFor(n need) ([]target, error) {
	declared := n.declared()
	if !declared.Known() {
		return nil, fmt.Errorf("its version is unknown: %s", declared.Reason())
	}
	if chart := chartOf(n.in, n.in.Graph.Release(n.dependency)); slices.Contains(genericCharts, chart) && !f.GenericCharts {
		return nil, fmt.Errorf("its chart %s is generic, so the version says nothing about the application; --generic-charts adds the range all the same", chart)
	}
	if caret(declared) == "" {
		return nil, fmt.Errorf("it is declared at %s, which no one caret range takes: pin it first", declared)
	}
	t, err := f.annotationOf(n)
	if err != nil {
		return nil, err
	}
	own := n.entries()[slices.IndexFunc(n.entries(), func(d graph.Edge) bool { return d.ID == n.dependency })]
	t.entry = entry{Name: f.spelling(n, own.Field+"/name"), Namespace: f.spelling(n, own.Field+"/namespace")}
	return []target{t}, nil
}

func chartOf(c *repo.Cluster, r *graph.Release) string {
	name := gjson.GetBytes(c.Inventory.Get(r.Ref()).JSON, "spec.chart.spec.chart").Str
	if r.ChartRef != nil && c.Inventory.Get(*r.ChartRef) != nil {
		spec := gjson.GetBytes(c.Inventory.Get(*r.ChartRef).JSON, "spec")
		name = cmp.Or(spec.Get("chart").Str, spec.Get("url").Str)
	}
	_, name = path.Split(strings.TrimSuffix(name, "/"))
	return name
}

// spelling returns a field of the release with the variables that it was written with, since its file may serve others.
func (f *fixer) spelling(n need, pointer string) string {
	built := field.At(n.object.JSON, pointer).String()
	if built == "" {
		return ""
	}
	if p, err := f.written(n, pointer); err == nil && isTemplate(n.get(p).Str) {
		return n.get(p).Str
	}
	return built
}

// annotationOf chooses one annotation for all of a release's ranges, because a patch
// can only replace the whole of it. That is the last patch's to write an entry, or else the base's.
func (f *fixer) annotationOf(n need) (target, error) {
	var last target
	for _, d := range n.entries() {
		if strings.HasPrefix(d.Field, listPointer+"/") {
			t, err := f.holderOf(n, d.Field+"/name")
			if err != nil {
				return target{}, err
			}
			if last.path == "" || !f.isBase(n, t) {
				last = t
			}
		}
	}
	if !field.At(n.object.JSON, annotationPointer).Exists() {
		return last, nil
	}
	existing, err := f.written(n, annotationPointer)
	if err != nil {
		return target{}, err
	}
	if holder, err := f.holderOf(n, annotationPointer); err != nil || holder == last || !f.isBase(n, holder) {
		return target{place: existing}, nil
	}
	last.inherited = n.get(existing).Str
	return last, nil
}

func (f *fixer) isBase(n need, t target) bool {
	base, err := f.holderOf(n, "/kind")
	return err == nil && base == t
}

// holderOf returns where the base or patch that wrote a field has the annotation, or would have it.
func (f *fixer) holderOf(n need, pointer string) (target, error) {
	p, err := f.written(n, pointer)
	if err != nil {
		return target{}, err
	}
	if m := inJSONPatch.FindStringSubmatch(p.pointer); m != nil && n.get(p.at(m[1]+"/op")).Exists() {
		return target{place: p.at(m[2]), inJSONPatch: true}, nil
	}
	if m := inObject.FindStringSubmatch(p.pointer); m != nil {
		return target{place: p.at(m[1] + annotationPointer)}, nil
	}
	return target{}, fmt.Errorf("%s is written in neither a release nor a patch", field.Path(pointer))
}

func addRange(document []byte, e *edit) (_ []byte, err error) {
	added, needs := e.entry, e.oneForEachVersion()
	if added.Version = caret(lists.Map(needs, need.declared)...); added.Version == "" {
		ranges := lists.Map(needs, func(n need) string { return fmt.Sprintf("%s for %s in %s", caret(n.declared()), n.release, n.in.Path) })
		return nil, fmt.Errorf("the entry is shared, and needs different ranges: %s", strings.Join(ranges, ", "))
	}
	pointer := e.pointer
	if e.inJSONPatch {
		operations := yamledit.Items(document, pointer)
		i := slices.IndexFunc(operations, func(op gjson.Result) bool {
			return op.Get("path").Str == annotationPointer && op.Get("op").Str == "add"
		})
		if i < 0 {
			i = len(operations)
			if document, err = yamledit.Set(document, pointer+"/-", map[string]string{"op": "add", "path": annotationPointer}); err != nil {
				return nil, err
			}
		}
		pointer = field.Join(pointer, i) + "/value"
	}
	if yamledit.Get(document, pointer).Type == gjson.Null {
		if document, err = yamledit.Set(document, pointer, e.inherited); err != nil {
			return nil, err
		}
	}
	return yamledit.Set(document, pointer+"/-", added)
}
