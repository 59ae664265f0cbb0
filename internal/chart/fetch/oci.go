package fetch

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote/auth"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
)

const (
	chartLayer       = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	legacyChartLayer = "application/tar+gzip"
)

// resolveTag returns ref with its range resolved, and what downloads that chart.
func (f *Fetcher) resolveTag(ctx context.Context, ref Ref) (Ref, func() (*Chart, error), error) {
	where, err := registry.ParseReference(strings.TrimSuffix(strings.TrimPrefix(ref.URL, "oci://")+"/"+ref.Chart, "/"))
	if err != nil || where.Reference != "" {
		return ref, nil, fault.New(fault.BadSource, "the URL must be oci://HOST/PATH, in lower case and with no tag")
	}
	exact := ref
	switch {
	case ref.Chart != "":
		if !isVersion(ref.Version) {
			exact.Version, err = f.newestVersion(ctx, ref, where)
		}
		where.Reference = toTag(exact.Version)
	case ref.Digest != "":
		where.Reference = ref.Digest
	case ref.SemVer != "":
		exact.Tag, err = f.newestVersion(ctx, ref, where)
		exact.SemVer, exact.SemVerFilter, exact.Tag = "", "", toTag(exact.Tag)
		where.Reference = exact.Tag
	default:
		where.Reference = cmp.Or(ref.Tag, "latest")
	}
	if err == nil && where.ValidateReference() != nil {
		err = fault.New(fault.BadSource, "%q is no valid tag or digest", where.Reference)
	}
	return exact, func() (*Chart, error) { return f.pull(ctx, exact, where) }, err
}

// newestVersion resolves the range of a HelmChart or of an OCIRepository.
func (f *Fetcher) newestVersion(ctx context.Context, ref Ref, where registry.Reference) (string, error) {
	filter, err := regexp.Compile(ref.SemVerFilter)
	if err != nil {
		return "", fault.New(fault.BadSource, "semverFilter: %v", err)
	}
	tags, err := f.listTags(ctx, ref, where)
	if err != nil {
		return "", err
	}
	var versions []string
	for _, tag := range tags {
		version := tag
		if ref.Chart != "" || ref.MediaType == chartLayer {
			version = fromTag(tag)
		}
		// For a HelmChart, Helm lists only strict versions: none with a v.
		if _, loose := semver.StrictNewVersion(version); filter.MatchString(tag) && (ref.Chart == "" || loose == nil) {
			versions = append(versions, version)
		}
	}
	return newest(versions, cmp.Or(ref.Version, ref.SemVer))
}

func (f *Fetcher) listTags(ctx context.Context, ref Ref, where registry.Reference) ([]string, error) {
	tags, err := f.tags.Get(fmt.Sprint(where.Registry, "/", where.Repository, f.wayTo(ctx, ref, where)), func() (tags []string, err error) {
		err = f.repository(ctx, ref, where).Tags(ctx, "", func(page []string) error {
			if tags = append(tags, page...); len(tags) > maxTags {
				return fault.New(fault.Limit, "the repository has over %d tags", maxTags)
			}
			return nil
		})
		return tags, err
	})
	if statusOf(err) == http.StatusNotFound {
		return nil, f.notFound(ctx, ref, where, fault.New(fault.Missing, "the registry has no such chart"))
	}
	return tags, err
}

// notFound returns missing, unless the registry may be hiding the chart from one who is not logged in.
func (f *Fetcher) notFound(ctx context.Context, ref Ref, where registry.Reference, missing error) error {
	login, _ := f.logins().registry(ctx, where.Host()) // It never fails.
	if ref.Private && (login == auth.EmptyCredential || f.wayTo(ctx, ref, where).anonymous) {
		return ref.hidden()
	}
	return missing
}

func (f *Fetcher) pull(ctx context.Context, ref Ref, where registry.Reference) (*Chart, error) {
	repo := f.repository(ctx, ref, where)
	described, text, err := oras.FetchBytes(ctx, repo, where.Reference, oras.FetchBytesOptions{MaxBytes: maxManifestSize})
	if errors.Is(err, errdef.ErrNotFound) {
		tags, err := f.listTags(ctx, ref, where)
		if known, ok := errors.AsType[*fault.Error](err); ok && known.Reason != fault.Limit {
			return nil, err
		}
		return nil, f.notFound(ctx, ref, where, missingVersion(tags))
	} else if err != nil {
		return nil, err
	}
	layer, err := selectLayer(text, ref)
	if err != nil {
		return nil, err
	}
	chart := &Chart{Manifest: described.Digest.String(), Digest: layer.Digest.String()}
	if ref.Digest == "" {
		chart.Version = cmp.Or(ref.Version, where.Reference)
	}
	if chart.Archive = f.blob(chart.Digest); chart.Archive == nil {
		if chart.Archive, err = content.FetchAll(ctx, repo.Blobs(), layer); err != nil {
			return nil, unfetched(err) // The registry has shown the chart, and its storage may be out of reach only from here.
		}
	}
	return chart, nil
}

func selectLayer(text []byte, ref Ref) (layer ocispec.Descriptor, err error) {
	var manifest ocispec.Manifest
	if json.Unmarshal(text, &manifest) != nil || len(manifest.Layers) == 0 {
		return layer, errors.New("the registry's answer is no manifest with layers")
	}
	i := slices.IndexFunc(manifest.Layers, func(l ocispec.Descriptor) bool {
		if ref.Chart != "" {
			return l.MediaType == chartLayer || l.MediaType == legacyChartLayer
		}
		return ref.MediaType == "" || l.MediaType == ref.MediaType
	})
	if i < 0 {
		return layer, fault.New(fault.BadSource, "it has no layer of type %s", cmp.Or(ref.MediaType, chartLayer))
	}
	if layer = manifest.Layers[i]; layer.Size > MaxChartSize {
		return layer, tooLarge("it", MaxChartSize)
	}
	return layer, layer.Digest.Validate()
}
