// Package fetch finds and downloads charts as source-controller does, through a cache on disk.
package fetch

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/lib/cachedir"
	"github.com/helmlatch/helmlatch/internal/lib/memo"
)

const (
	// MaxChartSize bounds a chart's archive, in bytes. Helm cannot store a release of much over 1 MiB.
	MaxChartSize = 20 << 20
	// maxIndexSize is source-controller's default.
	maxIndexSize    = 50 << 20
	maxManifestSize = 4 << 20
	maxTagPages     = 1000
	maxTags         = 200_000
	maxDownloads    = 8
	defaultTimeout  = 3 * time.Minute
)

// Options configures a Fetcher.
type Options struct {
	Cache *cachedir.Dir
	// Offline allows no connection. A range then resolves as it last did.
	Offline bool
	// Mirrors replaces the start of a URL, up to a slash. The longest match wins.
	Mirrors map[string]string
	// Timeout bounds the requests for one chart, with their retries. The default is 3 minutes.
	Timeout time.Duration
	// Started is called, one call at a time, with each chart that needs a request.
	Started func(chart string)
}

// Ref names a chart: with Chart, one of a HelmRepository, and without it, that of an OCIRepository.
type Ref struct {
	URL string
	// Chart and Version are those of a HelmChart. Version may be a range.
	Chart, Version string
	// These are those of an OCIRepository.
	Digest, SemVer, SemVerFilter, Tag, MediaType string
	// Insecure allows a registry that has no TLS.
	Insecure bool
	// Private says that Flux logs in, and so may see charts that are hidden from others.
	Private bool

	// mirrored is set if URL is not what Flux asks, and anonymous once the user's own login has been refused.
	mirrored, anonymous bool
}

// String names the chart, without what its URL may hold of credentials.
func (r Ref) String() string {
	name := display(r.URL)
	switch {
	case r.Chart != "":
		return strings.TrimSpace(name + "/" + r.Chart + " " + r.Version)
	case r.Digest != "":
		return name + "@" + r.Digest
	case r.SemVer != "":
		return name + " " + r.SemVer
	case r.Tag != "":
		return name + ":" + r.Tag
	}
	return name
}

func display(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return "(an invalid URL)"
	}
	u.User, u.RawQuery, u.Fragment = nil, "", ""
	return strings.TrimRight(u.String(), "/")
}

// Chart is a downloaded chart.
type Chart struct {
	// Version is the tag, or the version in the index. It is empty for a chart named by digest.
	Version string `json:"version,omitempty"`
	// Manifest is the digest of the OCI manifest, if there is one.
	Manifest string `json:"manifest,omitempty"`
	// Digest is that of Archive.
	Digest  string `json:"digest"`
	Archive []byte `json:"-"`
}

// Fetcher serves one run: it asks for each thing once, and remembers failures too. It is safe for concurrent use.
type Fetcher struct {
	Options
	downloads chan struct{}
	// unverified takes any certificate, and is given no login.
	client, unverified *http.Client
	logins             func() *logins

	charts     memo.Once[Ref, *Chart]
	indexes    memo.Once[string, *index]
	tags       memo.Once[string, []string]
	ways       memo.Once[string, way]
	registries memo.Once[way, *auth.Client]
	// An index that cannot be cut into pieces takes twenty times its size to parse.
	parsing  sync.Mutex
	starting sync.Mutex
}

// New returns a Fetcher. It reads no credentials until it makes a request.
func New(o Options) *Fetcher {
	f := &Fetcher{Options: o, downloads: make(chan struct{}, maxDownloads), logins: sync.OnceValue(readLogins)}
	if !o.Offline {
		f.client, f.unverified = newClient(true), newClient(false)
	}
	return f
}

// Get returns a chart, which callers must not change. Its error is a *fault.Error.
func (f *Fetcher) Get(ctx context.Context, ref Ref) (*Chart, error) {
	ref.URL, ref.mirrored = f.mirror(strings.TrimRight(ref.URL, "/"))
	return f.charts.Get(ref, func() (*Chart, error) {
		if f.Offline || ref.pinned() {
			if chart := f.cached(ref); chart != nil {
				return chart, nil
			}
		}
		if f.Offline {
			return nil, &fault.Error{Reason: fault.Unfetched, Cause: "it is not in the cache, and --offline allows no download", Fix: "run once without --offline"}
		}
		f.downloads <- struct{}{}
		defer func() { <-f.downloads }()
		if f.Started != nil {
			f.starting.Lock()
			f.Started(ref.String())
			f.starting.Unlock()
		}
		ctx, cancel := context.WithTimeout(ctx, cmp.Or(f.Timeout, defaultTimeout))
		defer cancel()
		chart, err := f.download(ctx, ref)
		// A login that has expired is refused even where none is needed.
		if status := statusOf(err); status == http.StatusBadRequest || isDenial(status) {
			ref.anonymous = true
			chart, err = f.download(ctx, ref)
		}
		if err != nil {
			return nil, ref.verdict(err)
		}
		f.keep(ref, chart)
		return chart, nil
	})
}

// download resolves a range, and then gets that version unless it is in the cache.
func (f *Fetcher) download(ctx context.Context, ref Ref) (*Chart, error) {
	u, err := url.Parse(ref.URL)
	if err != nil || u.Host == "" {
		return nil, fault.New(fault.BadSource, "the URL is not valid")
	}
	var exact Ref
	var pull func() (*Chart, error)
	switch {
	case u.Scheme == "oci":
		exact, pull, err = f.resolveTag(ctx, ref)
	case ref.Chart == "":
		err = fault.New(fault.BadSource, "the URL must start with oci://")
	case u.Scheme == "http" || u.Scheme == "https":
		exact, pull, err = f.resolveEntry(ctx, ref, u)
	default:
		err = fault.New(fault.BadSource, "Flux fetches only oci, https and http URLs")
	}
	if err != nil {
		return nil, err
	}
	if exact != ref && exact.pinned() {
		if chart := f.cached(exact); chart != nil {
			return chart, nil
		}
	}
	chart, err := pull()
	if err == nil && exact != ref {
		f.keep(exact, chart)
	}
	return chart, err
}

// mirror is applied before the cache is asked, so that what a mirror gave never passes for the original.
func (f *Fetcher) mirror(address string) (_ string, mirrored bool) {
	longest, result := -1, address
	for from, to := range f.Mirrors {
		from = strings.TrimRight(from, "/")
		if rest, ok := strings.CutPrefix(address, from); ok && len(from) > longest && (rest == "" || rest[0] == '/') {
			longest, result = len(from), strings.TrimRight(to, "/")+rest
		}
	}
	return result, longest >= 0
}
