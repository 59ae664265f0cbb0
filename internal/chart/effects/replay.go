package effects

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/helmlatch/helmlatch/internal/chart/postrender"
)

// replay applies the entries to a manifest that should have been through them.
type replay struct {
	manifest resmap.ResMap
	spec     *helmv2.HelmReleaseSpec
	entries  []*entry
	// size is that of the manifest, and work the bytes gone through so far.
	size, work int

	objects    []*object
	byResource map[*resource.Resource]*object
	findings   []Finding
}

// object is one that an entry has selected.
type object struct {
	replayed *resource.Resource
	// id and stored are as the manifest has them.
	id     resid.ResId
	stored gjson.Result
	marks  []*mark
	// ignored has the pointers that the release's driftDetection leaves to others.
	ignored []string
}

func (o *object) String() string {
	return o.id.Kind + " " + strings.TrimPrefix(o.id.Namespace+"/"+o.id.Name, "/")
}

// mark is a field that an entry sets or removes.
type mark struct {
	entry *entry
	path  path
	// item is set where the entry only adds it to the list at path.
	item gjson.Result
	// doubt, if set, says why a difference here proves nothing.
	doubt string
}

func (m *mark) explains(d difference) bool {
	if m.item.Exists() && len(d.path) > len(m.path) {
		if name := d.path[len(m.path)].name; name != "" && name != nameOf(m.item) {
			return false
		}
	}
	return d.path.under(m.path) || m.path.under(d.path)
}

func jsonOf(object *resource.Resource) gjson.Result { return gjson.ParseBytes(postrender.JSON(object)) }

// object must first be called before an entry changes the resource.
func (r *replay) object(selected *resource.Resource) *object {
	o := r.byResource[selected]
	if o == nil {
		o = &object{replayed: selected, id: selected.CurId(), stored: jsonOf(selected)}
		r.byResource[selected], r.objects = o, append(r.objects, o)
	}
	return o
}

func (r *replay) run() (*Result, error) {
	for _, rule := range (&helmv2.HelmRelease{Spec: *r.spec}).GetDriftDetection().Ignore {
		selected, _ := postrender.Select(r.manifest, *cmp.Or(rule.Target, &kustomize.Selector{})) // A target that is not valid ignores nothing.
		for _, found := range selected {
			o := r.object(found)
			o.ignored = append(o.ignored, rule.Paths...)
		}
	}
	for _, e := range r.entries {
		switch {
		case e.Image != nil:
			r.setImage(e)
		case len(e.Operations) > 0 && e.Patch.Target != nil:
			r.operate(e)
		case len(e.Objects) > 0:
			r.merge(e)
		default:
			r.say(Undecided, e, "is not a patch that kustomize can apply")
		}
		if r.work > maxWork {
			return nil, fmt.Errorf("its entries select over %d MiB of objects in all", maxWork>>20)
		}
	}
	for _, o := range r.objects {
		r.conclude(o)
	}
	return &Result{Findings: r.findings, patched: r.objects}, nil
}

func (r *replay) say(verdict Verdict, e *entry, cause string) {
	if f := (Finding{Verdict: verdict, Entry: e.name, Cause: cause}); len(r.findings) == 0 || r.findings[len(r.findings)-1] != f {
		r.findings = append(r.findings, f)
	}
}

// selected returns the objects of a patch's target, under their old name or the one that an entry gives them.
func (r *replay) selected(e *entry) []*resource.Resource {
	target := *e.Patch.Target
	for _, other := range r.entries {
		if t := other.selects(); other.newName != "" && target.Name != "" && t.Name == e.Patch.Target.Name && t.Kind == target.Kind {
			target.Name += "|" + regexp.QuoteMeta(other.newName)
		}
	}
	objects, err := postrender.Select(r.manifest, target)
	if err != nil {
		r.say(Unmatched, e, "has a target that kustomize refuses")
	} else if len(objects) == 0 {
		r.unmatched(e, target)
	}
	return objects
}

func (r *replay) unmatched(e *entry, target kustomize.Selector) {
	if e.deletes {
		r.say(Undecided, e, "deletes an object that is not in the manifest, which does not tell whether the chart has it")
		return
	}
	for _, other := range r.entries {
		if other.moves(target) && (other != e || e.newName == "") || other.position > e.position && other.mayDelete(target) {
			r.say(Undecided, e, "matches no object, but "+other.name+" may have changed or deleted what it matched")
			return
		}
	}
	wanted, _ := json.Marshal(e.selects()) // It has only strings.
	r.say(Unmatched, e, "matches no object: none has "+cut(string(wanted)))
}

// mark records that e sets or removes a field.
func (o *object) mark(e *entry, p path) *mark {
	m := &mark{entry: e, path: slices.Clone(p)}
	o.marks = append(o.marks, m)
	return m
}

// reorder records that the items of a list change places, after which the indexes of earlier operations are no guide.
func (o *object) reorder(list path, by *entry) {
	for _, m := range o.marks {
		if len(m.path) > len(list) && m.path.under(list) && m.path[len(list)].byIndex {
			m.doubt = by.name + " moves the items of " + list.String()
		}
	}
}

// conclude blames each difference on the last entry that has to do with its field.
func (r *replay) conclude(o *object) {
	if len(o.marks) == 0 {
		return
	}
	for _, d := range compare(jsonOf(o.replayed), o.stored, nil, false) {
		if r.setByFlux(d.path) {
			continue
		}
		for _, m := range slices.Backward(o.marks) {
			if !m.explains(d) {
				continue
			}
			if doubt := r.doubt(m); doubt != "" {
				r.say(Undecided, m.entry, "cannot be seen in "+o.String()+", since "+doubt)
			} else {
				r.findings = append(r.findings, d.finding(Lacking, m.entry, o))
			}
			break
		}
	}
	o.marks = slices.DeleteFunc(o.marks, func(m *mark) bool { return m.doubt != "" && !m.item.Exists() || r.setByFlux(m.path) })
}

func (r *replay) doubt(m *mark) string {
	if m.doubt != "" || m.entry.Image != nil {
		return m.doubt
	}
	for _, later := range r.entries[m.entry.position+1:] {
		if later.newName == "" && later.moves(m.entry.selects()) {
			return later.name + " changes what its target selects by"
		}
	}
	return ""
}

// setByFlux reports whether helm-controller writes a field after the post-renderers.
func (r *replay) setByFlux(p path) bool {
	if len(p) != 3 || !isMetadataMap(p[:2]) {
		return false
	}
	common, key := cmp.Or(r.spec.CommonMetadata, &helmv2.CommonMetadata{}), p[2].key
	_, isLabel := common.Labels[key]
	_, isAnnotation := common.Annotations[key]
	if p[1].key == "annotations" {
		return isAnnotation
	}
	return isLabel || key == helmv2.GroupVersion.Group+"/name" || key == helmv2.GroupVersion.Group+"/namespace"
}
