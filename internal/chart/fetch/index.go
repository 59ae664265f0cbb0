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
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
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

type helmRepository struct {
	base *url.URL
	// login may be nil.
	login *login
}

// resolveEntry returns ref with its range resolved, and what downloads that chart.
func (f *Fetcher) resolveEntry(ctx context.Context, ref Ref, base *url.URL) (Ref, func() (*Chart, error), error) {
	repo := helmRepository{base: base}
	if !ref.anonymous {
		repo.login = f.logins().repository(base)
	}
	list, err := f.indexes.Get(fmt.Sprint(ref.URL, " ", repo.login != nil), func() (*index, error) { return f.readIndex(ctx, repo) })
	if err != nil {
		return ref, nil, err
	}
	e, err := list.find(ref.Chart, ref.Version)
	if err != nil {
		if ref.Private && repo.login == nil && fault.From(err, "").Reason == fault.Missing {
			err = ref.hidden()
		}
		return ref, nil, err
	}
	ref.Version = e.Version
	return ref, func() (*Chart, error) { return f.readEntry(ctx, repo, e) }, nil
}

func (f *Fetcher) readIndex(ctx context.Context, repo helmRepository) (*index, error) {
	text, err := f.get(ctx, repo, repo.base.JoinPath("index.yaml"), "the repository's index", maxIndexSize)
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
		hint := suggest.Word(chart, slices.Sorted(maps.Keys(list.Entries)))
		return entry{}, &fault.Error{Reason: fault.Missing, Cause: "the repository has no such chart", Fix: string(hint)}
	}
	versions := lists.Map(entries, func(e entry) string { return e.Version })
	if within == "" || !slices.Contains(versions, within) {
		var err error
		if within, err = newest(versions, within); err != nil {
			return entry{}, err
		}
	}
	return entries[slices.Index(versions, within)], nil
}

func (f *Fetcher) readEntry(ctx context.Context, repo helmRepository, e entry) (*Chart, error) {
	if len(e.URLs) == 0 {
		return nil, fault.New(fault.BadSource, "the index gives no URL for it")
	}
	listed, err := url.Parse(e.URLs[0])
	switch {
	case err == nil && listed.Scheme == "oci":
		return nil, &fault.Error{
			Reason: fault.BadSource, Cause: "the index points to " + display(e.URLs[0]) + ", and Flux does not follow an index into a registry",
			Fix: "take it from there, with an OCIRepository or a HelmRepository of type oci",
		}
	case err != nil || listed.IsAbs() && listed.Scheme != "http" && listed.Scheme != "https":
		return nil, fault.New(fault.BadSource, "the index gives no http or https URL for it")
	}
	text, mirrored := f.mirror(e.URLs[0])
	address, err := url.Parse(text)
	if err != nil {
		return nil, errors.New("its mirror has an invalid URL")
	}
	if !address.IsAbs() {
		address = repo.base.JoinPath("/").ResolveReference(address)
		if sameOrigin(repo.base, address) {
			address.RawQuery = repo.base.RawQuery
		}
	}
	archive, err := f.get(ctx, repo, address, "its archive", MaxChartSize)
	if err != nil && mirrored {
		return nil, unfetched(err)
	} else if err != nil {
		return nil, err
	}
	// source-controller ignores the index's digest, which goes stale when a version is published again.
	sum := digest.FromBytes(archive)
	if !strings.EqualFold(strings.TrimPrefix(e.Digest, "sha256:"), sum.Encoded()) && !isChart(archive) {
		return nil, errors.New("what the repository sends for its archive is not a chart")
	}
	return &Chart{Version: e.Version, Digest: sum.String(), Archive: archive}, nil
}

// get downloads a file for a repository.
func (f *Fetcher) get(ctx context.Context, repo helmRepository, address *url.URL, what string, limit int64) ([]byte, error) {
	if !sameOrigin(repo.base, address) {
		repo.login = nil
	}
	response, err := send(ctx, f.client, address.String(), repo.login)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("cannot get %s: %w", what, &refusal{response.Request.URL.Host, response.StatusCode})
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge(what, limit)
	}
	return data, err
}
