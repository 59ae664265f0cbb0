// Package chart turns a release into the objects that it installs, and the findings about its chart. It finds
// the chart and the values, fetches the one, and renders it in a process whose time and memory are bounded.
//
// Renderer.Prepare is the way in, and Cluster is all that it asks of its caller.
package chart

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/chart/fetch"
	"github.com/helmlatch/helmlatch/internal/chart/render"
	"github.com/helmlatch/helmlatch/internal/lib/cachedir"
	"github.com/helmlatch/helmlatch/internal/lib/memo"
	"github.com/helmlatch/helmlatch/internal/lib/worker"
)

const (
	// AssumedKubeVersion is the cluster's version unless Options has one.
	AssumedKubeVersion = "1.36.0"
	// oldestKubeMinor is that of the oldest Kubernetes that helmlatch runs on.
	oldestKubeMinor = 30
	maxWorkers      = 8
)

// Options configures a Renderer.
type Options struct {
	Fetch fetch.Options
	// Cache keeps renderings between runs.
	Cache *cachedir.Dir
	// KubeVersion is empty if the cluster's is not known.
	KubeVersion string
	// ProvidedAPIs are groups that the cluster serves from the start.
	ProvidedAPIs []string
	// Limits bound one rendering. The default is a minute and 1 GiB.
	Limits worker.Limits
}

// Renderer serves one run, in which it renders the same input once. It is safe for concurrent use.
type Renderer struct {
	options     Options
	kubeVersion string
	kubeMinor   int
	// bare is what a cluster serves before Flux has applied anything.
	bare    apis.Set
	fetcher *fetch.Fetcher
	workers *worker.Pool[render.Request, render.Response]
	folders memo.Once[place, render.Package]
	// done is keyed by the digest of a request without its APIs.
	done  memo.Once[cachedir.Key, *renderings]
	count atomic.Int64
}

// ServeWorker must be called at the start of a program that uses a Renderer. In a worker process it does not return.
func ServeWorker() { worker.Serve("charts", render.Do) }

// New returns a Renderer, which the caller must close.
func New(o Options) (*Renderer, error) {
	version, err := semver.NewVersion(cmp.Or(o.KubeVersion, AssumedKubeVersion))
	if err != nil {
		return nil, fmt.Errorf("the Kubernetes version %q: %w", o.KubeVersion, err)
	}
	limits := worker.Limits{Time: cmp.Or(o.Limits.Time, time.Minute), Memory: cmp.Or(o.Limits.Memory, 1<<30)}
	return &Renderer{
		options: o, kubeVersion: version.String(), kubeMinor: int(version.Minor()), fetcher: fetch.New(o.Fetch),
		bare:    apis.Set{Groups: o.ProvidedAPIs}.With(slices.Concat(apis.Builtin(int(version.Minor())), apis.Flux())...),
		workers: worker.NewPool[render.Request, render.Response]("charts", min(runtime.GOMAXPROCS(0), maxWorkers), limits),
	}, nil
}

// Close ends the workers.
func (r *Renderer) Close() { r.workers.Close() }

// BareAPIs returns what a cluster serves before Flux has applied anything.
func (r *Renderer) BareAPIs() apis.Set { return r.bare }

// Renderings returns how many times a chart was rendered.
func (r *Renderer) Renderings() int { return int(r.count.Load()) }
