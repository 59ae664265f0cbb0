package render

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/internal/repo/build"
)

const (
	// maxDepth is how deeply Kustomizations and ResourceSets may nest.
	maxDepth = 32
	// maxSteps ends Kustomizations that multiply at each level.
	maxSteps = 20_000
	// maxRounds leaves room for variables and sources that arrive after their users.
	maxRounds = 4 * maxDepth
)

// walk renders what one seed leads to. A Kustomization may take its variables or
// its source from any other, so, like the controller, it renders each again
// whenever its inputs have changed, until nothing does.
type walk struct {
	*loader
	seed      *seed
	bootstrap *batch
	// self is the Kustomization that applies the entry point, once found.
	self *step

	results   map[stepKey]result
	builds    map[stepKey]cachedBuild
	artifacts map[string]source
	state     *state
}

// job is the work of one step. It gives the same batch for the same inputs.
type job struct {
	inputs string
	run    func() *batch
}

type result struct {
	inputs string
	batch  *batch
}

type cachedBuild struct {
	inputs string
	result func() build.Result
}

// follow renders all that a seed leads to.
func (l *loader) follow(ctx context.Context, s *seed) (*walk, error) {
	l.place(s)
	finish := finishing{namespace: l.Namespace, hint: varHint, tentative: true}
	if len(l.Vars) > 0 {
		finish.variables = l.Vars
	}
	w := &walk{
		loader: l, seed: s, bootstrap: finish.batch(s.built),
		results: map[stepKey]result{}, builds: map[stepKey]cachedBuild{}, artifacts: map[string]source{},
	}
	return w, w.run(ctx)
}

func (w *walk) run(ctx context.Context) error {
	// kustomize makes much garbage on a small heap. The collector paces itself by
	// the heap's size, which this untouched block raises while the builds run.
	var ballast []byte
	defer func() { runtime.KeepAlive(ballast) }()

	for round := 0; ; round++ {
		w.state = w.collect()
		if len(w.state.steps) > maxSteps {
			w.state.steps[maxSteps].abandon("", fmt.Sprintf("is beyond the limit of %d Kustomizations and ResourceSets in a cluster", maxSteps))
			return nil
		}
		steps, jobs := w.stale()
		if len(steps) == 0 {
			return nil
		}
		if round == maxRounds {
			steps[0].abandon("/spec/postBuild", "never settles: what it applies keeps changing its own variables")
			return nil
		}
		if ballast == nil {
			ballast = make([]byte, 48<<20)
		}
		batches, err := w.runAll(ctx, jobs)
		if err != nil {
			return err
		}
		for i, s := range steps {
			w.results[s.key] = result{jobs[i].inputs, batches[i]}
		}
	}
}

// abandon says at which step the walk gave up, and why.
func (s *step) abandon(field, reason string) {
	s.batch.report(s.object.problem(field, false, fmt.Sprintf("%s %s %s", s.object.Kind, s.object.id(), reason), ""))
}

// stale returns the steps whose inputs have changed since they were rendered.
func (w *walk) stale() (steps []*step, jobs []job) {
	for _, s := range w.state.steps {
		j := w.job(s)
		if w.results[s.key].inputs == j.inputs {
			continue
		}
		// It may patch all the others, so building them first would be wasted.
		if w.self != nil && s.key == w.self.key && w.results[s.key].batch == nil {
			return []*step{s}, []job{j}
		}
		steps, jobs = append(steps, s), append(jobs, j)
	}
	return steps, jobs
}

func (w *walk) job(s *step) job {
	switch o := s.object; {
	case s.depth > maxDepth:
		return refusal(o, "", false, fmt.Sprintf("%s %s is nested deeper than the limit of %d levels", o.Kind, o.id(), maxDepth), "")
	case o.Kind == "ResourceSet":
		return w.resourceSetJob(s)
	}
	return w.kustomizationJob(s)
}

func (w *walk) runAll(ctx context.Context, jobs []job) ([]*batch, error) {
	w.progress(0, len(jobs))
	batches := make([]*batch, len(jobs))
	parallel.Each(len(jobs), func(i int) {
		if ctx.Err() == nil {
			batches[i] = jobs[i].run()
			w.progress(1, 0)
		}
	})
	if slices.Contains(batches, nil) {
		return nil, ctx.Err()
	}
	return batches, nil
}

// buildOnce spares a step the build when only its variables have changed.
func (w *walk) buildOnce(key stepKey, inputs string, run func() build.Result) func() build.Result {
	if w.builds[key].inputs != inputs {
		w.builds[key] = cachedBuild{inputs, sync.OnceValue(run)}
	}
	return w.builds[key].result
}

// files returns the files and folders on disk that the walk has built.
func (w *walk) files() map[string]bool {
	files := map[string]bool{}
	for _, applied := range w.state.applied {
		if dir := applied.batch.dir; dir != nil {
			files[dir.Disk()] = true
		}
		for _, file := range applied.batch.files {
			files[file] = true
		}
	}
	return files
}
