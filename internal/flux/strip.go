package flux

import "github.com/helmlatch/helmlatch/graph"

// About what an item takes in a replica beside its texts. A release's dependency is also in
// the cache's index, and what an inventory lists is also in the audit's graph of waits.
const (
	bytesOfEdge, bytesOfLink, bytesOfInterval = 96, 110, 300
	bytesOfApplied, bytesOfOther, bytesOfText = 400, 64, 16
)

// Size estimates the bytes that a shrunk object's lists take, which is the part that Strip can drop.
func (o *Object) Size() (size int) {
	if o.Ref.Kind == KindNamespace {
		return 0
	}
	texts := func(texts ...string) {
		size += bytesOfOther
		for _, text := range texts {
			size += len(text)
		}
	}
	namespace := o.Ref.Namespace
	name := func(id graph.ID, item int) {
		if size += item + len(id.Name); id.Namespace != namespace { // Equal ones are shared.
			namespace, size = id.Namespace, size+len(id.Namespace)
		}
	}
	for key, value := range o.Labels {
		texts(key, value)
	}
	common := &graph.Node{}
	if o.Node != nil {
		common = o.Node.Common()
	}
	for e := range common.Edges() {
		if name(e.ID, bytesOfEdge+len(e.ReadyExpr)); e.Range != nil {
			size += len(e.Range.String()) + bytesOfInterval*e.Range.Set().Intervals()
		}
	}
	if node := o.Release(); node != nil {
		size += bytesOfLink * len(node.Dependencies)
		texts(o.Gates...)
		texts(node.Allow...)
		if node.Installed != nil {
			for _, ref := range node.Installed.Holds {
				texts(ref.Namespace, ref.Name)
			}
		}
		for _, d := range node.Defects {
			texts(d.Field, d.Cause, d.Fix)
			for _, id := range d.Names {
				name(id, bytesOfRef)
			}
		}
		for _, p := range node.Patches {
			texts(p.Field, p.Verdict.Cause, p.Verdict.Fix)
		}
	}
	for _, ref := range o.Status.Inventory {
		name(ref.ID, bytesOfApplied)
	}
	if apis := common.APIs; apis != nil {
		texts(apis.Kinds...)
		size += bytesOfText * len(apis.Kinds)
		for _, api := range apis.Provides {
			texts(api.Group)
		}
		for _, api := range apis.Uses {
			texts(api.Group)
		}
	}
	for _, c := range o.Status.Conditions {
		texts(c.Type, c.Status, c.Reason)
	}
	for _, r := range o.Status.History {
		texts(r.Namespace, r.Name, r.Status, r.Action, r.ChartVersion, r.FirstDeployed)
	}
	return size
}

// keptWhenStripped is how many items Strip leaves of each list.
const keptWhenStripped = 8

// Strip leaves only the start of a shrunk object's lists, for a cache that has no room for them.
func (o *Object) Strip() {
	const what = "references, with the others of its namespace,"
	o.Stripped = true
	o.shrinkLabels(keptWhenStripped)
	o.Status.Inventory, o.Status.Conditions, o.Status.History = nil, start(o.Status.Conditions), start(o.Status.History)
	if _, isSource := o.Node.(*graph.Source); isSource || o.Node == nil { // They have no long lists.
		return
	}
	n := o.Node.Common()
	n.Dependencies, n.References = start(n.Dependencies), start(n.References)
	for i, d := range n.Dependencies {
		if d.Range != nil && d.Range.Set().Intervals() > 2 {
			n.Dependencies[i].Range, n.Dependencies[i].RangeOmitted = nil, true
		}
	}
	n.Applies, n.Omitted = nil, append(n.Omitted, what)
	if a := n.APIs; a != nil {
		n.APIs = &graph.APIs{Live: true, Cluster: a.Cluster, Kinds: start(a.Kinds), Cut: len(a.Kinds) > keptWhenStripped}
	}
	switch node := o.Node.(type) {
	case *graph.Release:
		node.Labels, node.Allow, node.Defects, node.Patches = o.Labels, start(node.Allow), start(node.Defects), start(node.Patches)
		o.Gates = nil
		if i := node.Installed; i != nil && len(i.Holds) > keptWhenStripped {
			i.Holds, i.Cut = start(i.Holds), true
		}
	case *graph.Kustomization:
		node.Settled = false
	}
}

func start[T any](items []T) []T { return first(items, keptWhenStripped) }
