package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
)

// index is what is needed of a Helm repository's index.yaml. Helm's own type would link its plugins and its signing code.
type index struct {
	APIVersion string `yaml:"apiVersion"`
	Entries    map[string][]entry
}

type entry struct {
	Version, Digest, Created string
	URLs                     []string
}

func (e entry) created() time.Time {
	t, _ := time.Parse(time.RFC3339, e.Created)
	return t
}

// resolveEntry returns ref with its range resolved, and what downloads that chart.
func (f *Fetcher) resolveEntry(ctx context.Context, ref Ref) (Ref, func() (*Chart, error), error) {
	base, err := url.Parse(ref.URL)
	if err != nil {
		return ref, nil, err
	}
	list, err := f.indexes.Get(ref.URL, func() (*index, error) { return f.readIndex(ctx, base) })
	if err != nil {
		return ref, nil, err
	}
	e, err := list.find(ref.Chart, ref.Version)
	if err != nil {
		if _, known := f.logins().repository(base); ref.Private && !known && fault.From(err, "").Reason == fault.Missing {
			err = errors.New("the repository does not show it without credentials: log in with helm repo add")
		}
		return ref, nil, err
	}
	ref.Version = e.Version
	return ref, func() (*Chart, error) { return f.readEntry(ctx, base, e) }, nil
}

func (f *Fetcher) readIndex(ctx context.Context, base *url.URL) (*index, error) {
	text, err := f.get(ctx, base, base.JoinPath("index.yaml"), "the repository's index", maxIndexSize)
	if err != nil {
		return nil, err
	}
	f.parsing.Lock()
	defer f.parsing.Unlock()
	list, err := parseIndex(text)
	if err != nil {
		return nil, err
	}
	for _, entries := range list.Entries {
		// Of versions that differ only in their build metadata, the latest wins.
		slices.SortStableFunc(entries, func(a, b entry) int { return b.created().Compare(a.created()) })
	}
	return list, nil
}

func (list *index) find(chart, within string) (entry, error) {
	entries := list.Entries[chart]
	if len(entries) == 0 {
		err := fault.New(fault.Missing, "the repository has no such chart")
		err.Charts = slices.Sorted(maps.Keys(list.Entries))
		return entry{}, err
	}
	versions := make([]string, len(entries))
	for i, e := range entries {
		versions[i] = e.Version
	}
	if within == "" || !slices.Contains(versions, within) {
		var err error
		if within, err = newest(versions, within); err != nil {
			return entry{}, err
		}
	}
	return entries[slices.Index(versions, within)], nil
}

func (f *Fetcher) readEntry(ctx context.Context, base *url.URL, e entry) (*Chart, error) {
	if len(e.URLs) == 0 {
		return nil, errors.New("the index gives no URL for it")
	}
	address, err := url.Parse(f.mirrored(e.URLs[0]))
	if err != nil {
		return nil, errors.New("the index gives an invalid URL for it")
	}
	if !address.IsAbs() {
		address = base.JoinPath("/").ResolveReference(address)
		if sameOrigin(base, address) {
			address.RawQuery = base.RawQuery
		}
	}
	archive, err := f.get(ctx, base, address, "its archive", MaxChartSize)
	if err != nil {
		return nil, err
	}
	sum := digest.FromBytes(archive)
	if e.Digest != "" && !strings.EqualFold(strings.TrimPrefix(e.Digest, "sha256:"), sum.Encoded()) {
		return nil, errDigest
	}
	if e.Digest == "" && !isChart(archive) {
		return nil, errors.New("what the repository sends for its archive is not a chart")
	}
	return &Chart{Version: e.Version, Digest: sum.String(), Archive: archive}, nil
}

// get downloads a file for the repository at base.
func (f *Fetcher) get(ctx context.Context, base, address *url.URL, what string, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", userAgent)
	if login, known := f.logins().repository(base); known && sameOrigin(base, address) {
		request.SetBasicAuth(login.Username, login.Password)
	}
	response, err := f.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("cannot get %s: %w", what, refusal(response.Request.URL.Host, response.StatusCode, "helm repo add"))
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge(what, limit)
	}
	return data, err
}
