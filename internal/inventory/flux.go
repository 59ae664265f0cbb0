package inventory

import "github.com/helmlatch/helmlatch/graph"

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

// Flux has each installation of Flux among a cluster's manifests. It answers only where all of them agree.
type Flux []Installation

// Installation is a FluxInstance, a release of one of Flux's charts, or kustomize-controller's Deployment.
type Installation struct {
	// Version is a version of Flux or a range of them, and is empty if it is not known.
	Version string
	// Gates has the feature gates that are set.
	Gates map[string]bool
}

// Since reports whether Flux has at least a minor version, such as "2.9".
func (f Flux) Since(minor string) Answer { return f.Gate("", minor) }

// Gate reports whether a feature gate is on, given the minor version from which that is the default.
func (f Flux) Gate(name, onSince string) (all Answer) {
	for i, installation := range f {
		answer := installation.since(onSince)
		if on, set := installation.Gates[name]; set {
			answer = AnswerOf(on)
		}
		if i > 0 && answer != all {
			return Maybe
		}
		all = answer
	}
	return all
}

func (i Installation) since(minor string) Answer {
	allowed, err := graph.ParseRange(i.Version)
	if err != nil || allowed.Set().Empty() {
		return Maybe
	}
	for text, answer := range map[string]Answer{">=" + minor + ".0-0": Yes, "<" + minor + ".0-0": No} {
		if side, err := graph.ParseRange(text); err == nil && allowed.Set().SubsetOf(side.Set()) {
			return answer
		}
	}
	return Maybe
}
