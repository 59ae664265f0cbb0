package repo

import (
	"context"
	"fmt"
	"runtime"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/lib/parallel"
	"github.com/helmlatch/helmlatch/internal/repo/postbuild"
	"github.com/helmlatch/helmlatch/policy"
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
	seed    *seed
	start   *start
	sources *sources
	results map[stepKey]result
	state   *state
	// charted is set once the walk takes in the charts.
	charted bool
	// unchecked is that of its Cluster.
	unchecked []string
}

// job is the work of one step. It gives the same rendering for the same inputs.
type job struct {
	inputs string
	run    func() *rendering
}

type result struct {
	inputs    string
	rendering *rendering
}

// follow renders all that a seed leads to.
func (l *loader) follow(ctx context.Context, s *seed) (*walk, error) {
	l.place(s)
	post := postBuild{cache: l.Cache, namespace: l.Namespace, hidden: l.Secrets}
	if len(l.Vars) > 0 {
		post.variables = &variables{Substitution: postbuild.Substitution{Private: l.PrivateVars}}
		for name, value := range l.Vars {
			post.variables.set(name, value)
		}
	}
	w := &walk{loader: l, seed: s, start: &start{workspace: l.workspace, seed: s}, results: map[stepKey]result{}}
	w.sources = &sources{start: w.start, asked: map[flux.SourceRef][]string{}, artifacts: map[string]source{}, unfetched: map[string][]gap{}}
	built := s.built
	if s.folder {
		built.Problems = source{gaps: w.sources.submodules(s.root)}.softened(built.Problems)
	}
	w.start.rendering = post.apply(built)
	return w, w.run(ctx)
}

// finish appends the walk. Only now does it render charts, since a walk that is dropped must fetch none.
func (w *walk) finish(ctx context.Context, finished []*walk) ([]*walk, error) {
	// A walk that was abandoned has steps left to render.
	if w.Charts != nil && len(w.state.steps) <= maxSteps {
		if stale, _ := w.stale(); len(stale) == 0 {
			w.charted = true
			if err := w.run(ctx); err != nil {
				return nil, err
			}
		}
	}
	return append(finished, w), nil
}

func (w *walk) run(ctx context.Context) error {
	for round := 0; ; round++ {
		w.state = w.collect()
		if len(w.state.steps) > maxSteps {
			w.state.steps[maxSteps].abandon("", fmt.Sprintf("is beyond the limit of %d Kustomizations and ResourceSets in a cluster", maxSteps),
				"apply fewer, or check the cluster in parts")
			return nil
		}
		steps, jobs := w.stale()
		things, atOnce := "Kustomizations", runtime.GOMAXPROCS(0)
		if len(steps) == 0 {
			steps, jobs = w.staleCharts(ctx)
			things, atOnce = "charts", chartsAtOnce
		}
		switch {
		case len(steps) == 0:
			return nil
		case round < maxRounds:
		case steps[0].object.Is(graph.KindRelease):
			steps[0].rendering.report(chart.Notice(steps[0].object, "/metadata/name",
				fmt.Sprintf("the chart of %s never settles: what it renders keeps changing its own values or APIs", steps[0].object.ID()), ""))
			return nil
		default:
			steps[0].abandon("/spec/postBuild", "never settles: what it applies keeps changing its own variables", "define those variables in an object that it does not apply itself")
			return nil
		}
		w.progress(things, 0, len(jobs))
		made := make([]*rendering, len(jobs))
		parallel.Up(atOnce, len(jobs), func(i int) {
			if ctx.Err() == nil {
				made[i] = jobs[i].run()
			}
			if ctx.Err() == nil { // After an interrupt, nothing more is printed.
				w.progress(things, 1, 0)
			}
		})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		for i, s := range steps {
			w.results[s.key] = result{jobs[i].inputs, made[i]}
		}
	}
}

// collect applies the renderings, and finds what applies the entry point.
func (w *walk) collect() *state {
	st := gather(w.start, w.results, w.charted)
	if w.start.self == nil {
		w.start.findSelf(st.steps)
	}
	if (w.start.self == nil || w.start.operator.inputs != "") && w.start.followOperator(st.scopes[0]) {
		return gather(w.start, w.results, w.charted)
	}
	return st
}

// abandon says at which step the walk gave up, and why.
func (s *step) abandon(field, reason, fix string) {
	s.rendering.report(findingAt(s.object, field, policy.BuildFailed, fmt.Sprintf("%s %s %s", s.object.Kind, s.object.ID(), reason), fix))
}

// stale returns the steps whose inputs have changed since they were rendered.
func (w *walk) stale() (steps []*step, jobs []job) {
	for _, s := range w.state.steps {
		j := builder{&w.Options, w.sources}.job(s)
		if w.results[s.key].inputs == j.inputs {
			continue
		}
		// It may patch all the others, so building them first would be wasted.
		if w.start.isSelf(s) && w.results[s.key].rendering == nil {
			return []*step{s}, []job{j}
		}
		steps, jobs = append(steps, s), append(jobs, j)
	}
	return steps, jobs
}

// files returns the files and folders on disk that were built.
func (st *state) files() map[string]bool { return filesOf(st.applied) }

func filesOf(renderings []applied) map[string]bool {
	files := map[string]bool{}
	for _, applied := range renderings {
		if dir := applied.rendering.dir; dir != nil {
			files[dir.Disk()] = true
		}
		for _, file := range applied.rendering.files {
			files[file] = true
		}
	}
	return files
}
