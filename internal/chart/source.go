package chart

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/ignore"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/fetch"
	"github.com/helmlatch/helmlatch/internal/chart/render"
)

// maxEntries bounds the files and folders of a chart. Links can make a folder endless.
const maxEntries = 20_000

// source says where a chart is: at Path in Files, or if Files is nil, at Remote.
type source struct {
	Remote fetch.Ref
	Files  fs.FS
	Path   string
	// ValuesFiles are paths in Files, or in a remote chart.
	ValuesFiles              []string
	IgnoreMissingValuesFiles bool
	// ByRevision is set if Flux puts the source's revision into the chart's version.
	ByRevision bool
	// Repositories has the HelmRepositories that lend their settings to the dependencies of a chart in Files, by URL.
	// MoreRepositories is set if the cluster may have others.
	Repositories     map[string]fetch.Ref
	MoreRepositories bool
}

func (s source) String() string {
	if s.Files != nil {
		return s.Path
	}
	return s.Remote.String()
}

func (r *Renderer) open(ctx context.Context, s source) (chart render.Package, err error) {
	if s.Files != nil {
		chart, err = r.read(s.Files, s.Path)
	} else if fetched, failure := r.fetcher.Get(ctx, s.Remote); failure != nil {
		err = failure
	} else if chart = (render.Package{Digest: fetched.Digest, Archive: fetched.Archive}); s.Remote.Chart == "" {
		chart.Tag, chart.Manifest = fetched.Version, fetched.Manifest
	}
	if err != nil {
		return chart, err
	}
	chart.IgnoreMissingValuesFiles = s.IgnoreMissingValuesFiles
	if s.ByRevision {
		// Only the form of a commit's hash matters, and the real one would make each commit differ from its base.
		_, sum, _ := strings.Cut(cmp.Or(chart.Manifest, "sha1:0123456789ab"), ":")
		chart.Build = sum[:min(len(sum), 12)]
	}
	if len(s.ValuesFiles) == 1 && path.Clean(s.ValuesFiles[0]) == "values.yaml" {
		return chart, nil // source-controller takes that for the chart's own, in whatever folder.
	}
	if len(s.ValuesFiles) > 0 {
		chart.Build = strings.TrimPrefix(chart.Build+".1", ".") // The generation of the HelmChart.
	}
	for _, name := range s.ValuesFiles {
		file := render.File{Name: name}
		if s.Files != nil {
			data, err := fs.ReadFile(s.Files, inside(name))
			if err != nil && !s.IgnoreMissingValuesFiles {
				return chart, fault.New(fault.BadValuesFile, "the values file %s %v", name, err)
			}
			file.Data = append(data, '\n') // With none, it would be looked for in the chart.
		}
		chart.ValuesFiles = append(chart.ValuesFiles, file)
	}
	return chart, nil
}

// supply gets the dependencies that a chart's folder lacks.
func (r *Renderer) supply(ctx context.Context, s source, needs []render.Dependency) ([]render.Package, error) {
	supplied := make([]render.Package, len(needs))
	for i, d := range needs {
		remote, known := s.Repositories[strings.TrimRight(d.Repository, "/")]
		from := source{Remote: fetch.Ref{
			URL: d.Repository, Chart: d.Name, Version: d.Version, Insecure: remote.Insecure, Private: remote.Private || !known && s.MoreRepositories,
		}}
		if d.Repository == "" {
			from = source{Files: s.Files, Path: path.Join(inside(s.Path), "charts", d.Name)}
		} else if d.IsLocal() {
			from = source{Files: s.Files, Path: path.Join(inside(s.Path), strings.TrimPrefix(d.Repository, "file://"))}
		}
		var err error
		if supplied[i], err = r.open(ctx, from); err != nil {
			failure := fault.From(err, fault.Unfetched)
			if failure.Reason == fault.Missing || failure.Reason == fault.BadSource {
				failure.Reason = fault.BadChart
			}
			failure.Cause = fmt.Sprintf("its dependency %s: %s", from, failure.Cause)
			return nil, failure
		}
	}
	return supplied, nil
}

// inside keeps a path from leaving its source, as source-controller does.
func inside(name string) string { return path.Join(".", path.Clean("/"+name)) }

type place struct {
	files fs.FS
	path  string
}

// read returns the chart at a path, which is a folder or an archive.
func (r *Renderer) read(files fs.FS, name string) (render.Package, error) {
	name = inside(name)
	return r.folders.Get(place{files, name}, func() (chart render.Package, err error) {
		info, err := fs.Stat(files, name)
		switch {
		case err != nil:
			return chart, fault.New(fault.Missing, "the path %v", err)
		case info.IsDir():
			chart.Files, err = readFolder(files, name)
		default:
			if chart.Archive, err = fs.ReadFile(files, name); len(chart.Archive) > fetch.MaxChartSize {
				err = fault.New(fault.Limit, "it is over the limit of %d MiB", fetch.MaxChartSize>>20)
			}
		}
		sum := sha256.New()
		fmt.Fprintf(sum, "%d %s", len(chart.Archive), chart.Archive)
		for _, f := range chart.Files {
			fmt.Fprintf(sum, "%q %d %s", f.Name, len(f.Data), f.Data)
		}
		chart.Digest = fmt.Sprintf("sha256:%x", sum.Sum(nil))
		return chart, err
	})
}

func readFolder(files fs.FS, top string) (list []render.File, err error) {
	if _, err := fs.Stat(files, path.Join(top, "Chart.yaml")); err != nil {
		return nil, fault.New(fault.Missing, "its Chart.yaml %v", err)
	}
	text, _ := fs.ReadFile(files, path.Join(top, ignore.HelmIgnore))
	rules, err := ignore.Parse(bytes.NewReader(text))
	if err != nil {
		return nil, fault.New(fault.BadChart, "its %s does not parse: %v", ignore.HelmIgnore, err)
	}
	rules.AddDefaults()
	entries, size := 0, int64(0)
	err = fs.WalkDir(files, top, func(name string, entry fs.DirEntry, err error) error {
		relative := strings.TrimPrefix(name, top+"/")
		if err != nil || name == top {
			return err
		}
		if entries++; entries > maxEntries {
			return fault.New(fault.Limit, "it has over %d files and folders", maxEntries)
		}
		info, err := entry.Info()
		switch ignored := err == nil && rules.Ignore(relative, info); {
		case ignored && entry.IsDir():
			return fs.SkipDir
		case ignored || entry.IsDir():
			return nil
		}
		data, unread := fs.ReadFile(files, name)
		if err := errors.Join(err, unread); err != nil {
			return fmt.Errorf("its file %s %w", relative, err)
		}
		if size += int64(len(data)); size > archive.MaxDecompressedChartSize {
			return fault.New(fault.Limit, "its files are over the limit of %d MiB", archive.MaxDecompressedChartSize>>20)
		}
		list = append(list, render.File{Name: relative, Data: data})
		return nil
	})
	return list, err
}
