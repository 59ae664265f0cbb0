package repo

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart"
	"github.com/helmlatch/helmlatch/internal/chart/fetch"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/policy"
)

// chartSource is where a release's chart is, and where the manifests say so.
type chartSource struct {
	chart.Source
	root *artifact.Node
	// holder names the chart and its version: it is the release, an OCIRepository or a HelmChart.
	holder                               *inventory.Object
	nameField, versionField, valuesField string
	// unknown, if set, says why the chart's own values may be others.
	unknown string
	// mayLack is set if a path that is absent here may be in the source.
	mayLack bool
	// refusal, if set, is why Flux does not even ask for the chart.
	refusal string
}

// chartSpec has the fields of a HelmChart, an OCIRepository and a HelmRepository that decide a chart.
type chartSpec struct {
	Chart                    string         `json:"chart"`
	Version                  string         `json:"version"`
	SourceRef                flux.SourceRef `json:"sourceRef"`
	ValuesFiles              []string       `json:"valuesFiles"`
	IgnoreMissingValuesFiles bool           `json:"ignoreMissingValuesFiles"`

	URL                string                    `json:"url"`
	Type               string                    `json:"type"`
	Provider           string                    `json:"provider"`
	ServiceAccountName string                    `json:"serviceAccountName"`
	Ref                sourcev1.OCIRepositoryRef `json:"ref"`
	LayerSelector      sourcev1.OCILayerSelector `json:"layerSelector"`
	SecretRef          meta.LocalObjectReference `json:"secretRef"`
	CertSecretRef      meta.LocalObjectReference `json:"certSecretRef"`
	Insecure           bool                      `json:"insecure"`
}

func chartSpecAt(o *inventory.Object, pointer string) (spec chartSpec) {
	field.Fill([]byte(valueAt(o.JSON, pointer).Raw), &spec) // The decoder reports a field of the wrong type.
	return spec
}

func (s chartSpec) remote() fetch.Ref {
	private := s.SecretRef.Name+s.CertSecretRef.Name+s.ServiceAccountName != "" || s.Provider != "" && s.Provider != "generic"
	return fetch.Ref{URL: s.URL, Insecure: s.Insecure, Private: private}
}

// chartOf finds a release's chart. If it is not at hand, it returns the job that says so.
func (w *walk) chartOf(s *step) (chartSource, job) {
	o := s.object
	var ref flux.SourceRef
	field.Fill([]byte(valueAt(o.JSON, "/spec/chartRef").Raw), &ref)
	ref.Namespace = cmp.Or(ref.Namespace, o.Namespace)
	holder := s.home.Get(ref.Ref())
	_, given := w.given[ref]
	switch {
	case ref.Name == "" && valueAt(o.JSON, "/spec/chart/kind").Str == "OCIRepository":
		return ociChart(o, o, "/spec/chart/spec")
	case ref.Name == "":
		return w.templateChart(s, o, "/spec/chart/spec")
	case given || ref.Kind == "ExternalArtifact":
		return w.wholeSourceChart(s, ref)
	case holder == nil:
		return chartSource{}, undefinedSource(o, "/spec/chartRef/name", ref)
	case ref.Kind == "HelmChart":
		return w.templateChart(s, holder, "/spec")
	}
	return ociChart(o, holder, "/spec")
}

func undefinedSource(release *inventory.Object, field string, ref flux.SourceRef) job {
	return uncheckedChart(release, field, ref.String()+" is not among the manifests", "check the folder of the whole cluster, or add the file that defines it")
}

// undecidedChart returns a job if the texts that name a chart hold a variable.
func undecidedChart(release *inventory.Object, texts ...string) job {
	for _, text := range texts {
		if graph.Unresolved(text) {
			return uncheckedChart(release, "/metadata/name", "its URL, name or version depends on a variable whose value is not known here", "give the value with --var")
		}
	}
	return job{}
}

func ociChart(release, holder *inventory.Object, field string) (chartSource, job) {
	spec := chartSpecAt(holder, field)
	from := chartSource{holder: holder, nameField: field + "/url", versionField: field + "/ref/tag"}
	from.Remote = spec.remote()
	from.Remote.MediaType = spec.LayerSelector.MediaType
	switch ref := spec.Ref; {
	case ref.Digest != "":
		from.Remote.Digest, from.versionField = ref.Digest, field+"/ref/digest"
	case ref.SemVer != "":
		from.Remote.SemVer, from.Remote.SemVerFilter, from.versionField = ref.SemVer, ref.SemverFilter, field+"/ref/semver"
	default:
		from.Remote.Tag = ref.Tag
	}
	return from, undecidedChart(release, spec.URL, from.Remote.Digest, from.Remote.SemVer, from.Remote.Tag)
}

// templateChart finds the chart of a HelmChart, or of a release's spec.chart.
func (w *walk) templateChart(s *step, holder *inventory.Object, field string) (chartSource, job) {
	o, spec := s.object, chartSpecAt(holder, field)
	ref, refField := spec.SourceRef, field+"/sourceRef/name"
	if holder.Kind == "HelmChart" {
		ref.Namespace, refField = "", "/spec/chartRef/name"
	}
	ref.Namespace = cmp.Or(ref.Namespace, holder.Namespace)
	from := chartSource{holder: holder, nameField: field + "/chart", versionField: field + "/version", valuesField: field + "/valuesFiles"}
	from.ValuesFiles, from.IgnoreMissingValuesFiles = spec.ValuesFiles, spec.IgnoreMissingValuesFiles
	if spec.Chart == "" || ref.Name == "" {
		return from, uncheckedChart(o, "/metadata/name", "it names no chart and source", "if the file is a patch, check the folder that applies it")
	}
	if refused := undecidedChart(o, append([]string{spec.Chart, ref.Namespace, ref.Name}, spec.ValuesFiles...)...); refused.run != nil {
		return from, refused
	}
	if ref.Kind != string(graph.KindHelmRepository) {
		src := w.sources.find(s.home, ref, 0)
		if src.root == nil {
			return from, lackingChart(o, refField, ref)
		}
		_, inGap := src.gapAt(layout.CleanPath(spec.Chart))
		from.root, from.Files, from.Path, from.versionField = src.root, src.root.FS(), spec.Chart, from.nameField
		from.mayLack = inGap || w.seed.detached && src.root.Disk() == w.seed.root
		return from, job{}
	}
	repository := s.home.Get(ref.Ref())
	if repository == nil {
		return from, undefinedSource(o, refField, ref)
	}
	where := chartSpecAt(repository, "/spec")
	from.Remote = where.remote()
	from.Remote.Chart, from.Remote.Version = spec.Chart, spec.Version
	if strings.HasPrefix(where.URL, "oci://") != (where.Type == "oci") {
		from.refusal = fmt.Sprintf("%s must have both type: oci and an oci:// URL, or neither", ref)
	}
	return from, undecidedChart(o, where.URL, where.Type, spec.Version)
}

func lackingChart(release *inventory.Object, field string, ref flux.SourceRef) job {
	return uncheckedChart(release, field, fmt.Sprintf("its files come from %s, which is not this repository", ref), lacking(ref, findingAt(release, field, policy.IncompleteInput, "", "")).Fix)
}

// wholeSourceChart finds the chart that a source's files are: at their top, or in their only folder.
func (w *walk) wholeSourceChart(s *step, ref flux.SourceRef) (chartSource, job) {
	const field = "/spec/chartRef/name"
	src := w.sources.find(s.home, ref, 0)
	if src.root == nil || len(src.gaps) > 0 || src.failure != nil {
		return chartSource{}, lackingChart(s.object, field, ref)
	}
	from := chartSource{root: src.root, holder: s.object, nameField: field, versionField: field}
	from.Files, from.Path = src.root.FS(), "."
	if children, _ := src.root.Children(); len(children) == 1 && children[0].IsDir() {
		from.Path = path.Join(from.Path, children[0].Base())
	}
	if _, given := w.given[ref]; !given {
		from.unknown, from.mayLack = "an ArtifactGenerator may merge other values into the chart", true
	}
	return from, job{}
}
