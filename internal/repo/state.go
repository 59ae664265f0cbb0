package repo

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

type stepKey struct {
	scope string
	graph.Ref
}

// step is a Kustomization, ResourceSet or release that has been reached.
type step struct {
	key    stepKey
	object *inventory.Object
	// spec is nil for a release.
	spec *flux.BuildSpec
	// home is the cluster that the object is in, target the one that it applies to.
	home, target *scope
	parent       *step
	depth        int
	// rendering is what it gave when last built: nothing before the first time.
	rendering *rendering
}

// state applies the renderings built so far to their clusters. It reads no file.
type state struct {
	start   *start
	results map[stepKey]result
	// charted is set if releases are steps too.
	charted bool

	scopes          []*scope
	steps, releases []*step
	reached         map[stepKey]bool
	applied         []applied
}

type applied struct {
	rendering *rendering
	target    *scope
	// by is nil for a seed.
	by *step
}

// gather follows the renderings from the start, breadth first, so that of two
// definitions the one nearer to the entry point wins.
func gather(from *start, results map[stepKey]result, charted bool) *state {
	st := &state{start: from, results: results, charted: charted, reached: map[stepKey]bool{}}
	home := st.addScope(&scope{}, from.seed.instance)
	if from.self != nil {
		st.reach(from.self, home, nil)
	}
	// The entry point as its own Kustomization builds it replaces the first reading.
	if from.self == nil || !slices.ContainsFunc(st.steps[0].rendering.objects, func(o *inventory.Object) bool { return o.JSON != nil && !o.Unmanaged }) {
		st.apply(from.rendering, home, nil)
	}
	// What a chart renders comes after the manifests.
	for i, j := 0, 0; i < len(st.steps) || j < len(st.releases); {
		var s *step
		if i < len(st.steps) {
			s, i = st.steps[i], i+1
		} else {
			s, j = st.releases[j], j+1
		}
		st.apply(s.rendering, s.target, s)
	}
	st.apply(&from.operator.rendering, home, nil)
	return st
}

// addScope takes the FluxInstance that is applied to the cluster by hand, if there is one.
func (st *state) addScope(sc *scope, instance layout.Instance) *scope {
	sc.Cluster = &inventory.Cluster{}
	sc.installed = sync.OnceValue(func() inventory.Flux { return installedFlux(sc.Cluster, instance.Spec) })
	st.scopes = append(st.scopes, sc)
	return sc
}

// scopeBehind returns the cluster that a kubeConfig leads to.
func (st *state) scopeBehind(home *scope, kubeConfig flux.KubeConfig) *scope {
	key := home.behind(kubeConfig.String())
	if i := slices.IndexFunc(st.scopes, func(s *scope) bool { return s.key == key }); i >= 0 {
		return st.scopes[i]
	}
	return st.addScope(&scope{home: home, kubeConfig: kubeConfig, key: key}, layout.Instance{})
}

func (st *state) apply(b *rendering, target *scope, by *step) {
	st.applied = append(st.applied, applied{b, target, by})
	for _, o := range b.objects {
		if target.add(o) && (o.Is(graph.KindKustomization) || o.Is(graph.KindResourceSet) || st.charted && o.Is(graph.KindRelease) && o.Name != "") {
			st.reach(o, target, by)
		}
	}
}

func (st *state) reach(o *inventory.Object, home *scope, parent *step) {
	s := &step{key: stepKey{home.key, o.Ref()}, object: o, home: home, target: home, parent: parent, depth: 1}
	if st.reached[s.key] {
		return
	}
	if parent != nil {
		s.depth = parent.depth + 1
	}
	s.rendering, st.reached[s.key] = cmp.Or(st.results[s.key].rendering, &rendering{}), true
	if o.Is(graph.KindRelease) {
		st.releases = append(st.releases, s)
		return
	}
	s.spec = new(flux.DecodeBuildSpec(o.JSON, o.Namespace))
	s.target = st.scopeBehind(home, s.spec.KubeConfig)
	st.steps = append(st.steps, s)
}

// chain names the steps from an ancestor down to s.
func (s *step) chain(from *step) string {
	var names []string
	for ; s != from.parent; s = s.parent {
		names = append(names, s.object.ID().String())
	}
	slices.Reverse(names)
	return strings.Join(names, " -> ")
}

// loopThrough finds Kustomizations that build one folder over and over under new
// names. A second time may be meant, with other patches or variables.
func (s *step) loopThrough(dir *artifact.Node) string {
	times := 0
	for a := s.parent; a != nil; a = a.parent {
		if a.rendering.dir != nil && a.rendering.dir.Path() == dir.Path() && a.rendering.dir.Disk() == dir.Disk() && a.spec.SourceRef == s.spec.SourceRef {
			if times++; times == 2 {
				return s.chain(a)
			}
		}
	}
	return ""
}
