package repo

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

type stepKey struct {
	scope string
	objectKey
}

// step is a Kustomization or ResourceSet that has been reached.
type step struct {
	key     stepKey
	object  Object
	spec    spec
	specErr error
	// home is the cluster that the object is in, target the one that it applies to.
	home, target *scope
	parent       *step
	depth        int
	// batch is what it gave when last rendered: nothing before the first time.
	batch *batch
}

// state is what the batches rendered so far add up to.
type state struct {
	scopes []*scope
	steps  []*step
	// releases are steps too, if charts are rendered.
	releases []*step
	reached  map[stepKey]bool
	applied  []applied
}

type applied struct {
	batch  *batch
	target *scope
	// by is nil for a seed.
	by *step
}

func (st *state) scope(name string) *scope {
	i := slices.IndexFunc(st.scopes, func(s *scope) bool { return s.name == name })
	if i < 0 {
		i = len(st.scopes)
		st.scopes = append(st.scopes, &scope{name: name, index: map[objectKey]int{}, settings: map[objectKey]setting{}})
	}
	return st.scopes[i]
}

// collect adds up the batches, and finds what applies the entry point.
func (w *walk) collect() *state {
	st := w.gather()
	if w.self == nil {
		w.self = w.findSelf(st.steps)
	}
	if (w.self == nil || w.operator.inputs != "") && w.followOperator(st.scopes[0]) {
		return w.gather()
	}
	return st
}

// gather follows the batches from the seed, breadth first, so that of two
// definitions the one nearer to the entry point wins.
func (w *walk) gather() *state {
	st := &state{reached: map[stepKey]bool{}}
	home := st.scope("")
	if w.self != nil {
		w.reach(st, w.self.object, home, nil)
	}
	// The entry point as its own Kustomization renders it replaces the first reading.
	if w.self == nil || len(st.steps[0].batch.objects) == 0 {
		w.apply(st, w.bootstrap, home, nil)
	}
	// What a chart renders comes after the manifests.
	for i, j := 0, 0; i < len(st.steps) || j < len(st.releases); {
		var s *step
		if i < len(st.steps) {
			s, i = st.steps[i], i+1
		} else {
			s, j = st.releases[j], j+1
		}
		w.apply(st, s.batch, s.target, s)
	}
	w.apply(st, &w.operator.batch, home, nil)
	return st
}

func (w *walk) apply(st *state, b *batch, target *scope, by *step) {
	st.applied = append(st.applied, applied{b, target, by})
	appliers := by.appliers()
	target.objects = slices.Grow(target.objects, len(b.objects))
	for _, o := range b.objects {
		if target.add(o, appliers) && (layout.IsKustomization(o.APIVersion, o.Kind) || o.Kind == "ResourceSet") {
			w.reach(st, o, target, by)
		}
	}
	w.reachReleases(st, b, target, by)
	for _, s := range b.settings {
		if key := (objectKey{s.Kind, s.Namespace, s.Name}); target.settings[key].Whole == nil {
			target.settings[key] = s
		}
	}
	target.installers = append(target.installers, b.controllers...)
}

func (w *walk) reach(st *state, o Object, home *scope, parent *step) {
	s := &step{key: stepKey{home.name, keyOf(o)}, object: o, home: home, target: home, parent: parent, depth: 1}
	if st.reached[s.key] {
		return
	}
	if parent != nil {
		s.depth = parent.depth + 1
	}
	// Of a Kustomization's spec, a ResourceSet has commonMetadata.
	s.spec, s.specErr = decodeSpec(o.JSON, o.Namespace)
	if k := s.spec.KubeConfig; k != nil {
		s.target = st.scope(home.name + "@" + o.Namespace + "/" + cmp.Or(k.SecretRef.Name, k.ConfigMapRef.Name))
	}
	s.batch = cmp.Or(w.results[s.key].batch, &batch{})
	st.steps, st.reached[s.key] = append(st.steps, s), true
}

// appliers returns the Kustomizations that wait for the step's objects if they wait at all.
func (s *step) appliers() []graph.ID {
	switch {
	case s == nil:
		return nil
	case s.object.Kind == "Kustomization":
		return []graph.ID{s.object.id()}
	case valueAt(s.object.JSON, "/spec/wait").Bool():
		return s.parent.appliers()
	}
	return nil
}

// findSelf returns the Kustomization whose path is the entry point, flux-system before any other.
func (w *walk) findSelf(steps []*step) (self *step) {
	for _, s := range steps {
		bootstrap := s.object.Name == layout.Bootstrap
		if w.seed.folder && s.target.name == "" && (bootstrap || s.parent == nil && self == nil) &&
			sameSource(w.seed.source, s.spec.SourceRef) && filepath.Join(w.seed.root, layout.CleanPath(s.spec.Path)) == w.seed.near {
			self = s
		}
	}
	return self
}

// isWholeCluster reports whether the walk starts where Flux does. Otherwise a
// Kustomization that was not read may patch those that were.
func (w *walk) isWholeCluster() bool {
	return w.seed.named || w.self != nil ||
		w.seed.folder && filepath.Base(filepath.Dir(w.seed.near)) == "clusters" && filepath.Base(w.seed.near) != "base"
}

// chain names the steps from an ancestor down to s.
func (s *step) chain(from *step) string {
	var names []string
	for ; s != from.parent; s = s.parent {
		names = append(names, s.object.id().String())
	}
	slices.Reverse(names)
	return strings.Join(names, " -> ")
}

// loopThrough finds Kustomizations that build one folder over and over under new
// names. A second time may be meant, with other patches or variables.
func (s *step) loopThrough(dir *artifact.Node) string {
	times := 0
	for a := s.parent; a != nil; a = a.parent {
		if a.batch.dir != nil && a.batch.dir.Path() == dir.Path() && a.batch.dir.Disk() == dir.Disk() && a.spec.SourceRef == s.spec.SourceRef {
			if times++; times == 2 {
				return s.chain(a)
			}
		}
	}
	return ""
}
