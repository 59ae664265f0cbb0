package effects

import (
	"regexp"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	"github.com/tidwall/gjson"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/helmlatch/helmlatch/internal/chart/postrender"
)

// replay applies the entries to a manifest that should have been through them.
type replay struct {
	steps   *postrender.Steps
	spec    *helmv2.HelmReleaseSpec
	entries []*entry
	// size is that of the manifest, and work the bytes gone through so far.
	size, work int

	objects  []*object
	byHandle map[postrender.Object]*object
	findings []Finding
}

// object is one that an entry has selected.
type object struct {
	handle postrender.Object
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

func (r *replay) object(handle postrender.Object) *object {
	o := r.byHandle[handle]
	if o == nil {
		o = &object{handle: handle, id: handle.ID(), stored: gjson.ParseBytes(handle.JSON())}
		r.byHandle[handle], r.objects = o, append(r.objects, o)
	}
	return o
}

func (r *replay) run() (*Result, error) {
	for _, rule := range (&helmv2.HelmRelease{Spec: *r.spec}).GetDriftDetection().Ignore {
		target := kustomize.Selector{}
		if rule.Target != nil {
			target = *rule.Target
		}
		selected, _ := r.steps.Select(target) // A target that is not valid ignores nothing.
		for _, handle := range selected {
			o := r.object(handle)
			o.ignored = append(o.ignored, rule.Paths...)
		}
	}
	for _, e := range r.entries {
		switch {
		case e.image != nil:
			r.setImage(e)
		case len(e.Operations) > 0 && e.patch.Target != nil:
			r.operate(e)
		case len(e.Objects) > 0:
			r.merge(e)
		default:
			r.say(Undecided, e, "is not a patch that kustomize can apply")
		}
		if r.work > maxWork {
			return nil, errTooMuchWork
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
func (r *replay) selected(e *entry) (objects []*object) {
	target := *e.patch.Target
	for _, other := range r.entries {
		if t := other.selects(); other.newName != "" && target.Name != "" && t.Name == e.patch.Target.Name && t.Kind == target.Kind {
			target.Name += "|" + regexp.QuoteMeta(other.newName)
		}
	}
	handles, err := r.steps.Select(target)
	if err != nil {
		r.say(Unmatched, e, "has a target that kustomize refuses")
		return nil
	}
	for _, handle := range handles {
		objects = append(objects, r.object(handle))
	}
	if len(objects) == 0 {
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
	r.say(Unmatched, e, "matches no object: "+describeTarget(e.selects()))
}

func describeTarget(t kustomize.Selector) string {
	var parts []string
	for _, f := range [][2]string{
		{"group", t.Group}, {"version", t.Version}, {"kind", t.Kind}, {"namespace", t.Namespace}, {"name", t.Name},
		{"labelSelector", t.LabelSelector}, {"annotationSelector", t.AnnotationSelector},
	} {
		if f[1] != "" {
			parts = append(parts, f[0]+" "+cut(f[1]))
		}
	}
	if len(parts) == 0 {
		return "the manifest is empty"
	}
	return "none has " + strings.Join(parts, ", ")
}

// mark records that e sets or removes a field.
func (r *replay) mark(o *object, e *entry, p path) *mark {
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
	replayed := o.handle.JSON()
	for _, d := range compare(gjson.ParseBytes(replayed), o.stored, nil, false) {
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
	if m.doubt != "" || m.entry.image != nil {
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
func (r *replay) setByFlux(p path) (set bool) {
	if len(p) != 3 || p[0].key != "metadata" {
		return false
	}
	common := r.spec.CommonMetadata
	if common == nil {
		common = &helmv2.CommonMetadata{}
	}
	switch key := p[2].key; p[1].key {
	case "labels":
		_, set = common.Labels[key]
		return set || key == helmv2.GroupVersion.Group+"/name" || key == helmv2.GroupVersion.Group+"/namespace"
	case "annotations":
		_, set = common.Annotations[key]
	}
	return set
}
