package render

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	fluxchartutil "github.com/fluxcd/pkg/chartutil"
	"helm.sh/helm/v4/pkg/chart/common"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
)

// Package is a chart as an archive, or as the files of a folder.
type Package struct {
	// Digest is that of Archive or Files.
	Digest  string
	Archive []byte `json:"-"`
	Files   []File `json:"-"`
	// Supplied has what Response.Needs asked for, in that order.
	Supplied []Package

	// ValuesFiles replace the chart's values. One with no Data is a file of the chart.
	ValuesFiles              []File
	IgnoreMissingValuesFiles bool
	// Tag and Manifest are the revision of an OCIRepository.
	Tag, Manifest string
	// Build is what Flux puts after a + in the version, if anything.
	Build string
}

// Sum is a digest of the chart with its dependencies and values files. It is empty for no chart.
func (p Package) Sum() string {
	if p.Digest == "" {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, p.Digest, p.ValuesFiles, lists.Map(p.Supplied, Package.Sum))))
}

// File is a file with its path in a chart.
type File struct {
	Name string
	Data []byte
}

// Dependency is an entry of Chart.yaml, or of Chart.lock.
type Dependency struct{ Name, Alias, Version, Repository string }

// IsLocal reports whether the dependency is a folder of the same source.
func (d Dependency) IsLocal() bool {
	return d.Repository == "" || strings.HasPrefix(d.Repository, "file://")
}

// load builds the chart that source-controller would serve, with the version that helm-controller would give it.
// It notes in r what Chart.yaml says, and returns no chart if r.Needs must be supplied first.
func (p Package) load(r *Response) (*chartv2.Chart, error) {
	chart, err := p.open()
	if err != nil {
		return nil, fault.New(fault.BadChart, "it does not load: %v", err)
	}
	r.Name, r.Version, r.KubeVersions = chart.Name(), chart.Metadata.Version, chart.Metadata.KubeVersion
	if p.Archive == nil {
		missing := missingDependencies(chart)
		if len(missing) != len(p.Supplied) {
			r.Needs = missing
			return nil, nil
		}
		for i, d := range missing {
			if err := addDependency(chart, d, p.Supplied[i]); err != nil {
				return nil, fault.New(fault.BadChart, "its dependency %s does not load: %v", d.Name, err)
			}
		}
	}
	if err := p.replaceValues(chart); err != nil {
		return nil, err
	}
	return chart, p.addRevision(chart.Metadata)
}

func (p Package) open() (_ *chartv2.Chart, err error) {
	files := lists.Map(p.Files, func(f File) *archive.BufferedFile {
		return &archive.BufferedFile{Name: f.Name, Data: bytes.TrimPrefix(f.Data, []byte("\ufeff"))}
	})
	if p.Archive != nil {
		if files, err = archive.LoadArchiveFiles(bytes.NewReader(p.Archive)); err != nil {
			return nil, err
		}
	}
	if err := guardChart("", files); err != nil {
		return nil, err
	}
	return loader.LoadFiles(files)
}

func missingDependencies(chart *chartv2.Chart) (missing []Dependency) {
	wanted := chart.Metadata.Dependencies
	if chart.Lock != nil {
		wanted = chart.Lock.Dependencies
	}
	// If a chart has as many subcharts as it lists, source-controller does not compare their names.
	if len(wanted) == len(chart.Dependencies()) {
		return nil
	}
	for _, d := range wanted {
		name := cmp.Or(d.Alias, d.Name)
		if !slices.ContainsFunc(chart.Dependencies(), func(c *chartv2.Chart) bool { return c.Name() == name }) &&
			!slices.ContainsFunc(missing, func(m Dependency) bool { return cmp.Or(m.Alias, m.Name) == name }) {
			missing = append(missing, Dependency{d.Name, d.Alias, d.Version, d.Repository})
		}
	}
	return missing
}

func addDependency(chart *chartv2.Chart, d Dependency, supplied Package) error {
	sub, err := supplied.open()
	if err != nil {
		return err
	}
	if d.IsLocal() {
		within, err := semver.NewConstraint(d.Version)
		if err != nil {
			return err
		}
		version, _ := semver.NewVersion(sub.Metadata.Version) // Loading has checked it.
		if ok, reasons := within.Validate(version); !ok {
			return errors.Join(reasons...)
		}
	}
	sub.Metadata.Name = cmp.Or(d.Alias, sub.Metadata.Name)
	chart.AddDependency(sub)
	return nil
}

func (p Package) replaceValues(chart *chartv2.Chart) error {
	if len(p.ValuesFiles) == 0 {
		return nil
	}
	if !slices.ContainsFunc(chart.Raw, func(f *common.File) bool { return f.Name == "values.yaml" }) {
		return &fault.Error{
			Reason: fault.BadValuesFile, Cause: "it has no values.yaml, which Flux needs to write the valuesFiles into",
			Fix: "add a values.yaml to the chart, even an empty one, or move the values into the release",
		}
	}
	merged := map[string]any{}
	for _, file := range p.ValuesFiles {
		if file.Data == nil {
			i := slices.IndexFunc(chart.Raw, func(f *common.File) bool { return f.Name == path.Clean(file.Name) })
			if i < 0 && !p.IgnoreMissingValuesFiles {
				return fault.New(fault.BadValuesFile, "it has no values file %s", file.Name)
			} else if i >= 0 {
				file.Data = chart.Raw[i].Data
			}
		}
		if err := guard(file.Name, file.Data); err != nil {
			return err
		}
		values, err := common.ReadValues(file.Data)
		if err != nil {
			return fault.New(fault.BadValuesFile, "the values file %s does not parse: %v", file.Name, err)
		}
		merged = fluxchartutil.MergeMaps(merged, values)
	}
	chart.Values = merged
	return nil
}

// addRevision gives the chart the version that Flux installs, so that a new digest or commit is an upgrade.
func (p Package) addRevision(chart *chartv2.Metadata) error {
	version, _ := semver.NewVersion(chart.Version) // Loading has checked it.
	if tag, err := semver.NewVersion(strings.ReplaceAll(p.Tag, "_", "+")); err == nil && p.Manifest != "" && !tag.Equal(version) {
		return fault.New(fault.BadChart, "its Chart.yaml has the version %s, and Flux refuses a chart whose tag says otherwise", chart.Version)
	}
	if p.Build == "" {
		return nil
	}
	tracked, err := version.SetMetadata(p.Build)
	chart.Version = tracked.String()
	return err
}
