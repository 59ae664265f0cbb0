package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/chart/fetch"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/cachedir"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/lib/termtext"
	"github.com/helmlatch/helmlatch/internal/repo"
	"github.com/helmlatch/helmlatch/internal/repo/build"
	"github.com/helmlatch/helmlatch/internal/repo/config"
	"github.com/helmlatch/helmlatch/internal/repo/history"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/policy"
)

// Request says what to read.
type Request struct {
	// Paths are files, folders and "-" for Stdin. None means the working directory or, with Live, no manifests.
	Paths []string
	Stdin io.Reader
	// Namespace is for the objects that have none.
	Namespace string
	// ConfigFile takes the place of .helmlatch.yaml, and Flags win over either.
	ConfigFile string
	Flags      config.Flags
	// Charts is nil unless charts are to be rendered. The mirrors are those of the configuration.
	Charts *fetch.Options
	// CacheDir, if set, keeps fetched charts between runs and, unless NoCache is set, builds and renderings too.
	CacheDir string
	NoCache  bool
	// Base is a Git commit. With it, only new findings are reported.
	Base string
	// Live is a running cluster, on top of which the manifests are judged.
	Live *Live
	// Secrets gains those that the manifests hold.
	Secrets *secret.Set
	Log     Log
}

// Log takes what the user is told on the way to a result.
type Log interface {
	Note(line string)
	// Progress counts the Kustomizations or charts of one rendering, and Rendered ends it.
	Progress(activity, things string, done, total int)
	Rendered()
}

// Input is what a Request has led to. The caller must Close it.
type Input struct {
	// Clusters is never empty. Those behind a kubeConfig follow their entry point.
	Clusters []*repo.Cluster

	request Request
	// config is nil if no manifests were read.
	config *config.File
	// whole is set in a run over all clusters of the repository.
	whole bool
	// live is the running cluster beneath the first of Clusters.
	live *repo.Cluster
	// base is set by Bases.
	base *history.Commit
	// Every rendering shares the builds and the charts.
	disk     *cachedir.Dir
	cache    *build.Cache
	renderer *chart.Renderer
	crds     []*inventory.Object
}

// Load reads the configuration, the manifests and the live cluster, for every command that takes them.
func Load(ctx context.Context, r Request) (_ *Input, err error) {
	in := &Input{request: r}
	if r.Live != nil && len(r.Paths) == 0 {
		live, err := r.Live.load(ctx)
		in.Clusters = []*repo.Cluster{live}
		return in, err
	}
	if err = in.loadManifests(ctx); err == nil && r.Live != nil {
		if err = in.requireOne("--cluster"); err == nil {
			in.live, err = r.Live.load(ctx)
		}
	}
	if err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

// LoadOne is Load for a command that takes the sound manifests of one cluster. Those may still be incomplete.
func LoadOne(ctx context.Context, r Request, taker string) (*Input, error) {
	in, err := Load(ctx, r)
	if err != nil {
		return nil, err
	}
	err = in.requireOne(taker)
	if i := slices.IndexFunc(in.Clusters[0].Problems, policy.Finding.Failed); err == nil && i >= 0 {
		err = in.Clusters[0].Problems[i]
	}
	if err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

// Close ends the processes that render charts, and removes the files of the base.
func (in *Input) Close() {
	defer in.disk.Close()
	if in.base != nil {
		in.base.Close()
	}
	if in.renderer != nil {
		in.renderer.Close()
	}
}

func (in *Input) loadManifests(ctx context.Context) (err error) {
	if err := in.configure(); err != nil {
		return err
	}
	if in.disk, err = in.openCache(ctx); err != nil {
		return err
	}
	results := in.disk
	if in.request.NoCache {
		results = nil
	}
	in.cache = build.NewCache(results)
	if settings := in.config.Charts; in.request.Charts != nil {
		o := chart.Options{Fetch: *in.request.Charts, Cache: results, KubeVersion: settings.KubeVersion, ProvidedAPIs: settings.ProvidedAPIs}
		o.Fetch.Mirrors, o.Fetch.Cache = settings.Mirrors, in.disk
		if in.renderer, err = chart.New(o); err != nil {
			return err
		}
	}
	for _, path := range in.config.CRDs {
		crds, err := repo.CRDs(path)
		if err != nil {
			return fmt.Errorf("%s: crds: %w", in.config.Name, err)
		}
		in.crds = append(in.crds, crds...)
	}
	in.Clusters, err = repo.Load(ctx, in.paths(), in.withProgress("rendering"))
	in.request.Log.Rendered()
	if err != nil {
		return err
	}
	in.noteDiscovery()
	if err := in.requireFlux(); err != nil {
		return err
	}
	return in.refuseOrNote(in.sawAll(), in.idleSources(in.Clusters, "of the clusters that were read"))
}

func (in *Input) options() repo.Options {
	private := map[string]bool{}
	for name := range in.request.Flags.Vars {
		private[name] = true
	}
	return repo.Options{
		Root: in.config.Root, Sources: in.config.Sources, Vars: in.config.Vars, PrivateVars: private, StrictSubstitution: in.config.StrictSubstitution,
		Apart: in.listsClusters(), Excluded: in.config.Excludes, Cache: in.cache, Charts: in.renderer, CRDs: in.crds,
		ProvidedAPIs: in.config.Charts.ProvidedAPIs,
		Namespace:    in.request.Namespace, Stdin: in.request.Stdin, Secrets: in.request.Secrets,
	}
}

func (in *Input) withProgress(activity string) repo.Options {
	o, log := in.options(), in.request.Log
	o.Built = log.Rendered
	o.Progress = func(things string, done, total int) { log.Progress(activity, things, done, total) }
	return o
}

func (in *Input) notef(format string, args ...any) { in.request.Log.Note(fmt.Sprintf(format, args...)) }

func (in *Input) noteDiscovery() {
	if first := in.Clusters[0]; first.NoEntryPoint && first.HasFlux {
		in.notef("found no entry point: reading only what holds Flux objects; name a cluster's folder to have all of it built")
	}
	for _, c := range in.Clusters {
		if c.Discovered != "" {
			in.notef("found cluster %s: %s", c.Path, c.Discovered)
		}
	}
	for _, folder := range in.Clusters[0].Unchecked {
		in.notef("left out %s: it looks like a cluster, but no entry point leads to it; name it as an argument", folder)
	}
}

// requireFlux keeps the empty output of a failed command from passing. Input
// that is broken is not refused here, since its findings say more.
func (in *Input) requireFlux() error {
	var unread []string
	for _, c := range in.Clusters {
		if c.HasFlux || hasFailed(c) {
			return nil
		}
		for _, p := range c.Problems {
			unread = append(unread, "\n"+termtext.Clean(p.Error()))
		}
	}
	where := cmp.Or(strings.Join(in.paths(), ", "), "the working directory")
	if where == "-" {
		where = "standard input: did the command before the pipe fail?"
	}
	return fmt.Errorf("no Flux object in %s%s", where, strings.Join(unread, ""))
}

func hasFailed(c *repo.Cluster) bool { return slices.ContainsFunc(c.Problems, policy.Finding.Failed) }

// requireOne accepts, after the first cluster, only those behind its kubeConfigs.
func (in *Input) requireOne(taker string) error {
	for _, other := range in.Clusters[1:] {
		if other.Home == nil {
			return fmt.Errorf("%s takes the manifests of one cluster: name %s or %s", taker, in.Clusters[0].Path, other.Path)
		}
	}
	return nil
}

// Edited renders Clusters again, with other content for some files, and then Others.
func (in *Input) Edited(ctx context.Context, edited map[string][]byte) ([]*repo.Cluster, error) {
	o := in.options()
	o.Edited = edited
	named, err := repo.Load(ctx, in.paths(), o)
	others, othersErr := in.Others(ctx, edited)
	return append(named, others...), errors.Join(err, othersErr)
}

// Others renders the whole repository if only a part was named, since any cluster may use the files of that part.
func (in *Input) Others(ctx context.Context, edited map[string][]byte) ([]*repo.Cluster, error) {
	if in.whole {
		return nil, nil
	}
	o, paths := in.options(), in.config.Clusters
	if o.Edited, o.Apart = edited, len(paths) > 0; !o.Apart {
		paths = []string{in.config.Dir}
	}
	return repo.Load(ctx, paths, o)
}

// IsForeign reports whether the real path of a file lies in another repository, which was given as a source.
func (in *Input) IsForeign(path string) bool {
	for _, dir := range in.config.Sources {
		if dir = config.Real(dir); layout.Within(dir, path) && !layout.Within(dir, config.Real(".")) {
			return !layout.Within(in.config.Dir, path)
		}
	}
	return false
}
