package policy

import (
	"crypto/sha256"
	"slices"

	"github.com/helmlatch/helmlatch/graph"
)

// maxReplayStates bounds the search through the orders in which Kustomizations can run.
const maxReplayStates = 20_000

// replay applies a commit to its base as Flux would, through Admit.
//
// Kustomizations run at the same time, and whether one is refused can depend on
// how far the others have come. So it tries every order of the steps that could
// be part of a cycle, and takes all other steps as soon as it can.
type replay struct {
	*state
	batches []*batch
	// current is the cluster after the steps taken so far.
	current *graph.Graph
	// done has a 1 for each step taken, and trail lists those steps in order.
	done  []byte
	trail []taken
	seen  map[[sha256.Size]byte]bool
}

type taken struct {
	*step
	replaced graph.Object
}

// explore returns the findings of the first order that gets stuck, if any does.
func (p *replay) explore() []Finding {
	defer p.rewind(len(p.trail))
	choices := p.advance()
	key := sha256.Sum256(p.done)
	if p.seen[key] {
		return nil
	}
	p.seen[key] = true
	if len(choices) == 0 {
		return p.stuck()
	}
	for _, s := range choices {
		// Steps that cannot affect the first one get their turn in the calls below.
		if s.batch.root() != choices[0].batch.root() {
			continue
		}
		if len(p.seen) > maxReplayStates {
			return []Finding{{
				Object: s.batch.steps[len(s.batch.steps)-1].ref, Fix: "split the commit",
				Message: "this commit reverses too many dependencies to show that every order of applying it is admitted",
			}}
		}
		mark := len(p.trail)
		p.take(s)
		findings := p.explore()
		p.rewind(mark)
		if len(findings) > 0 {
			return findings
		}
	}
	return nil
}

// advance takes the uncontested steps, and returns the contested ones that could come next.
func (p *replay) advance() (choices []*step) {
	for again := true; again; {
		again, choices = false, nil
		for _, b := range p.batches {
			if !p.mayRun(b) {
				continue
			}
			for _, s := range p.pending(b) {
				kind := s.kind
				if len(p.refusals(s)) > 0 {
					if kind == prune { // Flux tries every deletion.
						continue
					}
					if kind == dryRun {
						break
					}
					s = b.steps[0] // A refused write ends the attempt, and the next begins with a dry run.
				}
				if s.component == 0 {
					p.take(s)
					again = true
				} else {
					choices = append(choices, s)
				}
				if kind != prune && (s.component != 0 || p.done[s.index] == 0) {
					break
				}
			}
		}
	}
	return choices
}

func (p *replay) mayRun(b *batch) bool {
	return !slices.ContainsFunc(b.after, func(s *step) bool { return p.done[s.index] == 0 })
}

func (p *replay) pending(b *batch) []*step {
	return slices.DeleteFunc(slices.Clone(b.steps), func(s *step) bool { return p.done[s.index] == 1 })
}

// take takes a step. Taking a dry run that has passed takes it back.
func (p *replay) take(s *step) {
	p.done[s.index] ^= 1
	p.trail = append(p.trail, taken{s, p.current.Get(s.ref)})
	if s.kind != dryRun {
		store(p.current, s.ref, s.object)
	}
}

func (p *replay) rewind(length int) {
	for _, t := range slices.Backward(p.trail[length:]) {
		p.done[t.index] ^= 1
		if t.kind != dryRun {
			store(p.current, t.ref, t.replaced)
		}
	}
	p.trail = p.trail[:length]
}

// refusal is a denial of one step.
type refusal struct {
	*step
	Decision
}

// refusals returns why admission would refuse a step now. It leaves out what it
// would refuse as the last step too, since another rule reports that.
func (p *replay) refusals(s *step) (refusals []refusal) {
	if s.kind == dryRun {
		for _, w := range p.pending(s.batch) {
			if w.kind == write {
				refusals = append(refusals, p.refusals(w)...)
			}
		}
		return refusals
	}
	in, change := p.Input, Change{Old: p.current.Get(s.ref), New: s.object, Batch: true}
	in.Graph = p.current
	denials := Admit(in, change).Denials
	if len(denials) == 0 {
		return nil
	}
	anyway := Admit(p.Input, change).Denials
	for _, d := range denials {
		if !slices.ContainsFunc(anyway, func(other Decision) bool { return other.Rule == d.Rule && !p.throughSuspended(other) }) {
			refusals = append(refusals, refusal{s, d})
		}
	}
	return refusals
}

// throughSuspended is true of a cycle that admission refuses, since it is not asked
// about a resume, and that deadlock does not report, since nothing waits in it yet.
func (p *replay) throughSuspended(d Decision) bool {
	return d.Rule == Deadlock && slices.ContainsFunc(d.Parties, func(id graph.ID) bool { return p.Graph.Kustomization(id).Suspended })
}

// stuck returns what is still refused once no step can be taken.
func (p *replay) stuck() (findings []Finding) {
	for _, b := range p.batches {
		if !p.mayRun(b) {
			continue
		}
		for _, s := range p.pending(b) {
			for _, r := range p.refusals(s) {
				findings = append(findings, p.wedged(r))
			}
			if s.kind == dryRun {
				break
			}
		}
	}
	return findings
}
