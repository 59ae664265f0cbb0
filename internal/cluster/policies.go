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

// StoredPolicies returns every policy, sorted by name.
func (s *State) StoredPolicies() []StoredPolicy { return s.stored }

// setPolicy stores the policy of a name, or removes it if o is nil.
func (d *draft) setPolicy(name string, o *flux.Object) {
	var previous StoredPolicy
	d.stored = slices.Clone(d.stored)
	i, found := slices.BinarySearchFunc(d.stored, name, func(p StoredPolicy, name string) int { return strings.Compare(p.Ref.Name, name) })
	if found {
		previous = d.stored[i]
		d.stored = slices.Delete(d.stored, i, i+1)
	}
	if o != nil {
		d.stored = slices.Insert(d.stored, i, compilePolicy(o, previous))
	}
	d.Policies = nil
	for _, p := range d.stored {
		if p.InForce != nil {
			d.Policies = append(d.Policies, p.InForce)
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
