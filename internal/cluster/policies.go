package cluster

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/policy"
)

// StoredPolicy is a policy in a cluster, valid or not.
type StoredPolicy struct {
	*flux.Object
	// Err says why it is not valid.
	Err error
	// InForce is its last version that was valid, or nil. Spec is the JSON of that version's spec.
	InForce *policy.Policy
	Spec    string
}

// setPolicy stores the policy of a name, or removes it if o is nil.
func (s *State) setPolicy(name string, o *flux.Object) {
	var previous StoredPolicy
	s.StoredPolicies = slices.Clone(s.StoredPolicies)
	i, found := slices.BinarySearchFunc(s.StoredPolicies, name, func(p StoredPolicy, name string) int { return strings.Compare(p.Ref.Name, name) })
	if found {
		previous = s.StoredPolicies[i]
		s.StoredPolicies = slices.Delete(s.StoredPolicies, i, i+1)
	}
	if o != nil {
		s.StoredPolicies = slices.Insert(s.StoredPolicies, i, compilePolicy(o, previous))
	}
	s.Policies = nil
	for _, p := range s.StoredPolicies {
		if p.InForce != nil {
			s.Policies = append(s.Policies, p.InForce)
		}
	}
}

// compilePolicy gives a policy that is not valid its last version that was:
// the one that this process saw, or else the one that its status records.
func compilePolicy(o *flux.Object, previous StoredPolicy) StoredPolicy {
	p := StoredPolicy{Object: o}
	if p.InForce, p.Err = policy.Decode(o.Policy); p.Err == nil {
		p.Spec = field.At(o.Policy, "/spec").Raw
	} else if previous.InForce != nil && previous.UID == o.UID {
		p.InForce, p.Spec = previous.InForce, previous.Spec
	} else if p.Spec = field.At(o.Policy, "/status/lastValidSpec").Raw; p.Spec != "" {
		p.InForce, _ = policy.Decode(fmt.Appendf(nil, `{"metadata":{"name":%q},"spec":%s}`, o.Ref.Name, p.Spec)) // Err has said enough.
	}
	return p
}
