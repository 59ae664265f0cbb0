package watch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/live"
	"github.com/helmlatch/helmlatch/internal/rollout"
)

// ParseTargets parses names that may end in "@VERSION" or "@RANGE".
func ParseTargets(args []string, namespace string) (targets []rollout.Target, err error) {
	for _, arg := range args {
		name, version, versioned := strings.Cut(arg, "@")
		var t rollout.Target
		if t.ID, err = rollout.ParseName(name, namespace); err != nil {
			return nil, err
		}
		if versioned {
			if t.Version = graph.DeclareRange(version); version == "" || !t.Version.Known() {
				return nil, fmt.Errorf("%q: want a version or a range after the @", arg)
			}
		}
		if i := slices.IndexFunc(targets, func(o rollout.Target) bool { return o.ID == t.ID && o.Version.String() != t.Version.String() }); i >= 0 {
			return nil, fmt.Errorf("%s is named with two versions, %q and %q", t.ID, targets[i].Version, t.Version)
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// ParseRevision accepts a commit's hash, a prefix of it, or Flux's "main@sha1:hash".
func ParseRevision(text string) (string, error) {
	const minDigits = 7
	hash := strings.ToLower(live.Hash(text))
	if len(hash) < minDigits || !live.IsHex(hash) {
		return "", fmt.Errorf("%q is not a commit: want its hash, or at least the first %d digits", text, minDigits)
	}
	return hash, nil
}
