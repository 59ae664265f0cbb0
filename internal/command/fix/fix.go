// Package fix mends findings by editing the files where the entries were written.
// Which file that is, is only a guess from positions, so it renders the repository
// with its edits and keeps those that have the intended effect and no other.
package fix

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/helmlatch/helmlatch/internal/check"
	"github.com/helmlatch/helmlatch/internal/lib/filesave"
	"github.com/helmlatch/helmlatch/policy"
)

// Options says what to mend.
type Options struct {
	Rule string
	// GenericCharts asks for ranges on releases of a generic chart too.
	GenericCharts bool
}

// Result is what to write, and what is left to do by hand.
type Result struct {
	Changes []filesave.Change
	// Entries counts those that Changes add or alter.
	Entries int
	// Left has a line for each finding that was not mended. Its position is in the file before the changes.
	Left []string
}

const (
	// maxPasses bounds how often the result of the edits is searched for more to mend.
	maxPasses = 4
	// maxTrials bounds the renderings of one pass. Each but the last drops the edits that failed.
	maxTrials = 8
)

type fixer struct {
	Options
	mender
	input *check.Input
	// rules has the policies, with one that turns the rule on if it is off by default.
	rules check.Options
	// read has the files as they are on disk, by their real paths.
	read map[string]filesave.Change
}

// Plan finds the edits for the findings of one of Rules. It writes nothing.
func Plan(ctx context.Context, in *check.Input, o Options) (*Result, error) {
	f := &fixer{Options: o, input: in, mender: menders[o.Rule], read: map[string]filesave.Change{}}
	var source policy.HelmReleasePolicy
	if source.Name = "helmlatch-fix"; f.guardrail {
		source.Spec.Rules = map[string]policy.RuleConfig{o.Rule: {Action: policy.Warn}}
	}
	enabling, err := policy.Compile(&source)
	if err != nil {
		return nil, err
	}
	policies, err := in.Policies()
	if err != nil {
		return nil, err
	}
	f.rules = check.Options{Policies: append(policies, enabling), Now: time.Now()}
	// The other clusters may share the files, and must come to no harm.
	others, err := in.Others(ctx, nil)
	if err != nil {
		return nil, err
	}
	first := f.judged(slices.Concat(in.Clusters, others), map[string][]byte{})
	result, now, reasons := &Result{}, first, map[edge]string{}
	// Ending on a pass with no edit is what makes a second run change nothing.
	for range maxPasses {
		next, entries, err := f.settle(ctx, now, f.plan(now, reasons), reasons)
		if err != nil {
			return nil, err
		}
		if entries == 0 {
			break
		}
		now, result.Entries = next, result.Entries+entries
	}
	for _, path := range slices.Sorted(maps.Keys(now.edited)) {
		change := f.read[path]
		change.New = now.edited[path]
		result.Changes = append(result.Changes, change)
	}
	result.Left = left(first, now, reasons)
	return result, nil
}

// plan returns the edits that a state's findings call for, and records why the others get none.
func (f *fixer) plan(s *state, reasons map[edge]string) (edits []*edit) {
	byTarget := map[target]*edit{}
	for _, e := range s.open {
		n := s.need(e)
		targets, err := f.targets(f, n)
		if err != nil {
			reasons[e] = err.Error()
			continue
		}
		for _, t := range targets {
			if byTarget[t] == nil {
				byTarget[t] = &edit{target: t}
				edits = append(edits, byTarget[t])
			}
			byTarget[t].needs = append(byTarget[t].needs, n)
		}
	}
	return edits
}

// settle drops edits until the rest have no fault, and returns the state after those, and their number.
func (f *fixer) settle(ctx context.Context, before *state, edits []*edit, reasons map[edge]string) (*state, int, error) {
	withoutRefused := func() {
		edits = slices.DeleteFunc(edits, func(e *edit) bool {
			for _, n := range e.needs {
				reasons[n.edge] = cmp.Or(e.refusal, reasons[n.edge])
			}
			return e.refusal != ""
		})
	}
	for range maxTrials {
		edited := f.apply(before, edits)
		if withoutRefused(); len(edits) == 0 {
			break
		}
		clusters, err := f.input.Edited(ctx, edited)
		if err != nil {
			return nil, 0, err
		}
		after := f.judged(clusters, edited)
		faults := f.verify(before, after, edits)
		if len(faults) == 0 {
			return after, len(edits), nil
		}
		blame(faults, edits)
		withoutRefused()
	}
	for _, e := range edits {
		e.refusal = "too many other edits failed for this one to be checked: mend those by hand first"
	}
	withoutRefused()
	return before, 0, nil
}

// left lists the findings that remain, each once however many clusters have it.
func left(first, last *state, reasons map[edge]string) (lines []string) {
	seen := map[string]bool{}
	for _, e := range last.open {
		reason := cmp.Or(reasons[e], "it took too many steps: run the command again")
		line := fmt.Sprintf("%s: left %s -> %s: %s", cmp.Or(first.locations[e], last.locations[e]), e.release, e.dependency, reason)
		if !seen[line] {
			seen[line], lines = true, append(lines, line)
		}
	}
	return lines
}
