package cluster

import (
	"hash/maphash"
	"iter"

	"k8s.io/utils/third_party/forked/golang/btree"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// treeDegree keeps the nodes that a change has to copy at about a kilobyte each.
const treeDegree = 12

// index holds a State's objects in copy-on-write B-trees, as the API server's
// watch cache does: a copy takes constant time, and a change logarithmic time.
// It is a graph.Base.
type index struct {
	objects *btree.BTree[entry]
	links   *btree.BTree[link]
}

// key sorts by hash first. Comparing names, which lie all over the heap, nearly doubles the time that the rules take.
type key struct {
	hash uint64
	ref  graph.Ref
}

var seed = maphash.MakeSeed()

func keyOf(ref graph.Ref) key { return key{maphash.Comparable(seed, ref), ref} }

func (k *key) less(other *key) bool {
	return k.hash < other.hash || k.hash == other.hash && k.ref.Compare(other.ref) < 0
}

type entry struct {
	key
	object *flux.Object
}

// link says that a release has target among its Targets. One with no release sorts before the others of its target.
type link struct {
	target key
	from   *graph.Release
}

func newIndex() index {
	return index{
		objects: btree.New(treeDegree, func(a, b entry) bool { return a.less(&b.key) }),
		links: btree.New(treeDegree, func(a, b link) bool {
			if a.target != b.target {
				return a.target.less(&b.target)
			}
			return b.from != nil && (a.from == nil || a.from.Compare(b.from.ID) < 0)
		}),
	}
}

// clone returns an index to change. x must never change again.
func (x index) clone() index {
	// Clone writes to its receiver's header, which other goroutines are reading.
	objects, links := *x.objects, *x.links
	return index{objects: objects.Clone(), links: links.Clone()}
}

// replace puts o in the place of previous. One of them may be nil.
func (x index) replace(previous, o *flux.Object) {
	if r := previous.Release(); r != nil {
		for _, target := range r.Targets() {
			x.links.Delete(link{keyOf(target), r})
		}
	}
	if o == nil {
		x.objects.Delete(entry{key: keyOf(previous.Ref)})
		return
	}
	x.objects.ReplaceOrInsert(entry{keyOf(o.Ref), o})
	if r := o.Release(); r != nil {
		for _, target := range r.Targets() {
			x.links.ReplaceOrInsert(link{keyOf(target), r})
		}
	}
}

func (x index) object(ref graph.Ref) *flux.Object {
	found, _ := x.objects.Get(entry{key: keyOf(ref)})
	return found.object
}

func (x index) each(yield func(graph.Ref, *flux.Object) bool) {
	x.objects.Ascend(func(e entry) bool { return yield(e.ref, e.object) })
}

// Get implements graph.Base.
func (x index) Get(ref graph.Ref) graph.Object {
	if o := x.object(ref); o != nil {
		return o.Node
	}
	return nil
}

// All implements graph.Base.
func (x index) All() iter.Seq[graph.Object] {
	return func(yield func(graph.Object) bool) {
		x.objects.Ascend(func(e entry) bool { return e.object.Node == nil || yield(e.object.Node) })
	}
}

// Users implements graph.Base.
func (x index) Users(target graph.Ref) (users []*graph.Release) {
	x.links.AscendGreaterOrEqual(link{target: keyOf(target)}, func(l link) bool {
		if l.target.ref != target {
			return false
		}
		users = append(users, l.from)
		return true
	})
	return users
}
