package inventory

import (
	"slices"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// Answer is yes or no, where the manifests may not tell.
type Answer int

// The answers.
const (
	Maybe Answer = iota
	Yes
	No
)

// AnswerOf returns Yes or No.
func AnswerOf(yes bool) Answer {
	if yes {
		return Yes
	}
	return No
}

// Flux has each of Flux's controllers that a cluster's manifests install. It answers only where all that are
// concerned agree. The table in docs/repositories.md has the same facts.
type Flux []flux.Installation

// Installed returns the cluster's Flux. Of a nil Cluster, nothing is known.
func (c *Cluster) Installed() Flux {
	if c == nil {
		return nil
	}
	return c.Flux
}

// Since reports whether Flux has at least a minor version, such as "2.9".
func (f Flux) Since(minor string) Answer {
	return f.agree(func(i flux.Installation) Answer { return since(i, minor+".0") })
}

// Gate reports whether a feature gate that is off by default is on.
func (f Flux) Gate(c flux.Controller, name string) Answer {
	return f.of(c).agree(func(i flux.Installation) Answer { return gate(i, name, No) })
}

// StrictSubstitution reports whether a variable with no value fails a build.
func (f Flux) StrictSubstitution() Answer {
	return f.of(flux.KustomizeController).agree(func(i flux.Installation) Answer {
		return gate(i, "StrictPostBuildSubstitutions", since(i, "2.9.0"))
	})
}

// RetriesPrune reports whether a Kustomization tries a refused deletion again.
func (f Flux) RetriesPrune() Answer { return f.of(flux.KustomizeController).Since("2.9") }

// HasReadyExpr reports whether a release can have a readyExpr, and so a gate.
func (f Flux) HasReadyExpr() Answer { return f.of(flux.HelmController).Since("2.7") }

// HasHelmStrategies reports whether a release can have postRenderStrategy and upgrade.chartNameChangeStrategy.
func (f Flux) HasHelmStrategies() Answer { return f.of(flux.HelmController).Since("2.9") }

// PostRendersHooks reports whether the post-renderers of a release with no postRenderStrategy get its hooks.
func (f Flux) PostRendersHooks() Answer {
	return f.of(flux.HelmController).agree(func(i flux.Installation) Answer {
		switch {
		case flux.Within(i.Version, ">=2.8.0 <2.8.6"):
			return Yes
		case since(i, "2.8.0") == No, flux.Within(i.Version, ">=2.8.6 <2.9.0"), since(i, "2.8.6") == Yes && helm4Defaults(i) == No:
			return No
		case since(i, "2.9.0") == Yes:
			return helm4Defaults(i)
		}
		return Maybe
	})
}

// WaitsForNested reports whether a release with no waitStrategy waits for the Flux objects in its chart.
func (f Flux) WaitsForNested() Answer {
	return f.of(flux.HelmController).agree(func(i flux.Installation) Answer {
		if helm4 := since(i, "2.8.0"); helm4 == No || helm4Defaults(i) == Yes {
			return helm4
		}
		return helm4Defaults(i)
	})
}

// SetDefaults writes what Flux's version and feature gates decide into objects that are not in a graph yet.
func (f Flux) SetDefaults(objects []graph.Object) {
	const name = "AdditiveCELDependencyCheck"
	additive := map[graph.Kind]Answer{graph.KindRelease: f.Gate(flux.HelmController, name), graph.KindKustomization: f.Gate(flux.KustomizeController, name)}
	waiter := map[Answer]graph.Waiter{Yes: graph.Poller, No: graph.LegacyWaiter}[f.WaitsForNested()]
	for _, o := range objects {
		if r, ok := o.(*graph.Release); ok && r.Waiter == graph.UnknownWaiter {
			r.Waiter = waiter
		}
		for i := range o.Common().Dependencies {
			o.Common().Dependencies[i].Additive = additive[o.Ref().Kind] == Yes
		}
	}
}

// of returns the installations of one controller. If there is none, the others still tell its version.
func (f Flux) of(c flux.Controller) Flux {
	own := slices.DeleteFunc(slices.Clone(f), func(i flux.Installation) bool { return i.Controller != c })
	if len(own) == 0 {
		for _, i := range f {
			own = append(own, flux.Installation{Controller: c, Version: i.Version, MoreGates: true})
		}
	}
	return own
}

func (f Flux) agree(ask func(flux.Installation) Answer) (all Answer) {
	for n, i := range f {
		answer := ask(i)
		if n > 0 && answer != all {
			return Maybe
		}
		all = answer
	}
	return all
}

func since(i flux.Installation, version string) Answer {
	switch {
	case flux.Within(i.Version, ">="+version+"-0"):
		return Yes
	case flux.Within(i.Version, "<"+version+"-0"):
		return No
	}
	return Maybe
}

func gate(i flux.Installation, name string, byDefault Answer) Answer {
	switch on, set := i.Gates[name]; {
	case set:
		return AnswerOf(on)
	case i.MoreGates:
		return Maybe
	}
	return byDefault
}

func helm4Defaults(i flux.Installation) Answer {
	return map[Answer]Answer{Yes: No, No: Yes}[gate(i, "UseHelm3Defaults", No)]
}
