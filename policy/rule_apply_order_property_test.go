package policy

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
)

// TestACommitThatPassesIsAdmitted holds check --base to its promise. The
// controller below shares no code with apply-order: it runs Kustomizations in a
// random interleaving, and sends admission every object, changed or not.
func TestACommitThatPassesIsAdmitted(t *testing.T) {
	isError := func(f Finding) bool { return f.Severity == Error }
	var passed, retried, refused, confirmed int
	for seed := range uint64(1200) {
		random := rand.New(rand.NewPCG(seed, 0))
		c := randomCommit(random, seed%3 != 0)
		base, head := repository(t, c.before, c.kustomizationsBefore), repository(t, c.after, c.kustomizationsAfter)
		for _, g := range []*graph.Graph{base, head} {
			if findings := Check(Input{Graph: g}); slices.ContainsFunc(findings, isError) {
				t.Fatalf("seed %d: the generator made an unsound commit: %s", seed, outcome(findings))
			}
		}
		findings := Check(Input{Base: base, Graph: head})
		passes := !slices.ContainsFunc(findings, isError)
		wedges, denials := false, 0
		for try := 0; try < 6 && !wedges; try++ {
			converged, denied := reconcile(random, base, head)
			wedges, denials = !converged, denials+denied
		}
		alone := len(head.Kustomizations()) == 1
		switch {
		case passes && (wedges || alone && denials > 0):
			t.Fatalf("seed %d: check passed %+v, but admission refuses it", seed, c)
		case !passes && !wedges && alone:
			t.Fatalf("seed %d: %+v applies, but check found %s", seed, c, outcome(findings))
		case passes:
			passed, retried = passed+1, retried+min(1, denials)
		case wedges:
			refused, confirmed = refused+1, confirmed+1
		default:
			refused++
		}
	}
	t.Logf("%d passed, %d of them after a retry; %d refused, %d of them seen to wedge", passed, retried, refused, confirmed)
	if passed < 200 || retried < 20 || refused < 50 || confirmed < refused*9/10 {
		t.Error("the commits do not cover every outcome, or check refuses too many that apply")
	}
}

type commit struct{ before, after, kustomizationsBefore, kustomizationsAfter string }

// randomCommit adds, removes, moves, bumps and rewires up to six releases. A
// crowded one has what races and leftovers take: several Kustomizations, and more removals.
func randomCommit(random *rand.Rand, crowded bool) (c commit) {
	names := strings.Fields("a b c d e f")
	homes, options, rarely := map[string]int{}, make([]string, 2+random.IntN(2)), 4
	if !crowded {
		names, options, rarely = names[:3+random.IntN(4)], options[:1+random.IntN(2)], 7
	}
	for i := range options {
		if i > 0 && random.IntN(3) == 0 {
			options[i] += fmt.Sprintf(";after=K%d", random.IntN(i))
		}
		if random.IntN(rarely-1) == 0 {
			options[i] += ";keep"
		}
	}
	side := func() (releases, kustomizations string) {
		applies, versions := make([]string, len(options)), map[string]int{}
		var earlier []string
		for _, i := range random.Perm(len(names)) {
			name := names[i]
			if random.IntN(rarely) == 0 {
				continue
			}
			if _, placed := homes[name]; !placed || random.IntN(10) == 0 {
				homes[name] = random.IntN(len(options))
			}
			applies[homes[name]] += name + ","
			versions[name] = 1 + random.IntN(2)
			releases += fmt.Sprintf(" %s@%d.0.0", name, versions[name])
			for _, other := range earlier {
				switch random.IntN(rarely/2 + 1) {
				case 0:
					releases += fmt.Sprintf(" %s->%s", name, other)
				case 1:
					releases += fmt.Sprintf(" %s->%s(^%d)", name, other, versions[other])
				}
			}
			earlier = append(earlier, name)
		}
		for i := range options {
			kustomizations += fmt.Sprintf(" K%d=%s%s", i, applies[i], options[i])
		}
		return releases, kustomizations
	}
	c.before, c.kustomizationsBefore = side()
	c.after, c.kustomizationsAfter = side()
	return c
}

// reconcile plays kustomize-controller, one request at a time.
func reconcile(random *rand.Rand, base, head *graph.Graph) (converged bool, denials int) {
	type request struct {
		ref    graph.Ref
		dryRun bool
	}
	cluster, kustomizations := base.Fork(), head.Kustomizations()
	queues, ready := map[graph.ID][]request{}, map[graph.ID]bool{}
	failed, failures := map[graph.ID]bool{}, map[graph.ID]int{}
	attempt := func(k *graph.Kustomization) (requests []request) {
		for _, dryRun := range []bool{true, false} {
			for _, ref := range slices.SortedFunc(slices.Values(k.Applies), graph.Ref.Compare) {
				requests = append(requests, request{ref, dryRun})
			}
		}
		for _, ref := range base.Kustomization(k.ID).Applies {
			if k.Prune && head.Get(ref) == nil {
				requests = append(requests, request{ref: ref})
			}
		}
		return requests
	}
	for {
		runnable := slices.DeleteFunc(slices.Clone(kustomizations), func(k *graph.Kustomization) bool {
			return ready[k.ID] || failures[k.ID] > 1 || slices.ContainsFunc(k.Dependencies, func(d graph.Edge) bool { return !ready[d.ID] })
		})
		if len(runnable) == 0 {
			return len(ready) == len(kustomizations), denials
		}
		k := runnable[random.IntN(len(runnable))]
		if len(queues[k.ID]) == 0 {
			queues[k.ID], failed[k.ID] = attempt(k), false
		}
		for range min(len(queues[k.ID]), 1+random.IntN(8)) {
			r := queues[k.ID][0]
			queues[k.ID] = queues[k.ID][1:]
			change := Change{Old: cluster.Get(r.ref), New: head.Get(r.ref), Batch: true}
			if len(Admit(Input{Graph: cluster}, change).Denials) > 0 {
				queues[k.ID], failed[k.ID], denials = nil, true, denials+1
				failures[k.ID]++
				break
			}
			if r.dryRun || change.Old == change.New {
				continue
			}
			clear(failures) // The cluster changes, so a retry may get further.
			if change.New == nil {
				cluster.Remove(r.ref)
			} else {
				cluster.Put(change.New)
			}
		}
		if len(queues[k.ID]) == 0 && !failed[k.ID] {
			ready[k.ID] = true
		}
	}
}
