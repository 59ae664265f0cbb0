package chart

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/chart/fault"
	"github.com/helmlatch/helmlatch/internal/chart/fetch"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

const chartRefField = "/spec/chartRef/name"

// origin is where a release's chart is, and where the manifests say so.
type origin struct {
	source
	filesID string
	// holder names the chart and its version: it is the release, an OCIRepository or a HelmChart.
	holder                               *inventory.Object
	nameField, versionField, valuesField string
	// generated is set if an ArtifactGenerator makes the chart, and may change its values.
	generated bool
	// mayLack is set if a path that is absent here may be in the source.
	mayLack bool
	// refusal, if set, is why Flux does not even ask for the chart.
	refusal *fault.Error
}

// lack says why a chart is not at hand, at a field of the release.
type lack struct{ field, cause, fix string }

func findChart(release *inventory.Object, c Cluster) (origin, *lack) {
	var ref flux.SourceRef
	field.Fill([]byte(field.At(release.JSON, "/spec/chartRef").Raw), &ref)
	ref.Namespace = cmp.Or(ref.Namespace, release.Namespace)
	holder := c.Get(ref.Ref())
	switch {
	case ref.Name == "" && field.At(release.JSON, "/spec/chart/kind").Str == "OCIRepository":
		return ociChart(release, "/spec/chart/spec", c)
	case ref.Name == "":
		return templateChart(release, "/spec/chart/spec", c)
	case c.IsGiven(ref) || ref.Kind == "ExternalArtifact":
		return wholeSourceChart(release, ref, c)
	case holder == nil:
		return origin{}, undefinedSource(chartRefField, ref)
	case ref.Kind == "HelmChart":
		return templateChart(holder, "/spec", c)
	}
	return ociChart(holder, "/spec", c)
}

func undefinedSource(pointer string, ref flux.SourceRef) *lack {
	return &lack{pointer, ref.String() + " is not among the manifests", "check the folder of the whole cluster, or add the file that defines it"}
}

func otherRepository(pointer string, ref flux.SourceRef, files Files) *lack {
	return &lack{pointer, fmt.Sprintf("its files come from %s, which is not this repository", ref), files.Fix}
}

// undecided returns nil unless one of the texts that name a chart holds a variable.
func undecided(texts ...string) *lack {
	if !slices.ContainsFunc(texts, graph.Unresolved) {
		return nil
	}
	return &lack{"/metadata/name", "its URL, name or version depends on a variable whose value is not known here", "give the value with --var"}
}

func remoteOf(spec flux.ChartSpec) fetch.Ref {
	return fetch.Ref{URL: spec.URL, Insecure: spec.Insecure, Private: spec.HasCredentials()}
}

func ociChart(holder *inventory.Object, pointer string, c Cluster) (origin, *lack) {
	spec := field.As[flux.ChartSpec](holder.JSON, pointer)
	from := origin{holder: holder, nameField: pointer + "/url", versionField: pointer + "/ref/tag"}
	from.Remote = remoteOf(spec)
	from.Remote.MediaType, from.ByRevision = spec.LayerSelector.MediaType, c.Installed().Gate(flux.HelmController, "DisableChartDigestTracking") != inventory.Yes
	switch ref := spec.Ref; {
	case ref.Digest != "":
		from.Remote.Digest, from.versionField = ref.Digest, pointer+"/ref/digest"
	case ref.SemVer != "":
		from.Remote.SemVer, from.Remote.SemVerFilter, from.versionField = ref.SemVer, ref.SemVerFilter, pointer+"/ref/semver"
	default:
		from.Remote.Tag = ref.Tag
	}
	return from, undecided(spec.URL, from.Remote.Digest, from.Remote.SemVer, from.Remote.Tag)
}

// templateChart finds the chart of a HelmChart, or of a release's spec.chart.
func templateChart(holder *inventory.Object, pointer string, c Cluster) (origin, *lack) {
	spec := field.As[flux.ChartSpec](holder.JSON, pointer)
	ref, refField := spec.SourceRef, pointer+"/sourceRef/name"
	if holder.Kind == "HelmChart" {
		ref.Namespace, refField = "", chartRefField
	}
	ref.Namespace = cmp.Or(ref.Namespace, holder.Namespace)
	from := origin{holder: holder, nameField: pointer + "/chart", versionField: pointer + "/version", valuesField: pointer + "/valuesFiles"}
	from.ValuesFiles, from.IgnoreMissingValuesFiles = spec.ValuesFiles, spec.IgnoreMissingValuesFiles
	if spec.Chart == "" || ref.Name == "" {
		return from, &lack{"/metadata/name", "it names no chart and source", "if the file is a patch, check the folder that applies it"}
	}
	if lack := undecided(append([]string{spec.Chart, ref.Namespace, ref.Name}, spec.ValuesFiles...)...); lack != nil {
		return from, lack
	}
	if ref.Kind != string(graph.KindHelmRepository) {
		files := c.Files(ref, spec.Chart)
		if files.FS == nil {
			return from, otherRepository(refField, ref, files)
		}
		from.Files, from.filesID, from.Path, from.mayLack, from.versionField = files.FS, files.ID, spec.Chart, files.MayLack, from.nameField
		from.ByRevision = spec.ReconcileStrategy == "Revision"
		from.addRepositories(c.Repositories(ref.Namespace))
		return from, nil
	}
	repository := c.Get(ref.Ref())
	if repository == nil {
		return from, undefinedSource(refField, ref)
	}
	where := field.As[flux.ChartSpec](repository.JSON, "/spec")
	from.Remote = remoteOf(where)
	from.Remote.Chart, from.Remote.Version = spec.Chart, spec.Version
	if strings.HasPrefix(where.URL, "oci://") != (where.Type == "oci") {
		from.refusal = fault.New(fault.BadSource, "%s must have both type: oci and an oci:// URL, or neither", ref)
	}
	return from, undecided(where.URL, where.Type, spec.Version)
}

func (s *source) addRepositories(repositories []*inventory.Object, all bool) {
	s.Repositories, s.MoreRepositories = map[string]fetch.Ref{}, !all
	for _, o := range repositories {
		remote := remoteOf(field.As[flux.ChartSpec](o.JSON, "/spec"))
		url := strings.TrimRight(remote.URL, "/")
		remote.Private = remote.Private || s.Repositories[url].Private // Of two with one URL, Flux takes either.
		s.Repositories[url], s.MoreRepositories = remote, s.MoreRepositories || graph.Unresolved(url)
	}
}

// wholeSourceChart finds the chart that a source's files are: in their only folder or, if the user has named them, at their top.
func wholeSourceChart(release *inventory.Object, ref flux.SourceRef, c Cluster) (origin, *lack) {
	files := c.Files(ref, ".")
	if !files.Whole {
		return origin{}, otherRepository(chartRefField, ref, files)
	}
	generated := !c.IsGiven(ref)
	from := origin{filesID: files.ID, holder: release, nameField: chartRefField, versionField: chartRefField, generated: generated, mayLack: generated}
	from.Files, from.Path = files.FS, "."
	from.MoreRepositories = true
	children, _ := fs.ReadDir(files.FS, ".")
	if i := slices.IndexFunc(children, func(e fs.DirEntry) bool { return !e.IsDir() }); i >= 0 && generated {
		from.refusal = &fault.Error{
			Reason: fault.BadChart, Cause: fmt.Sprintf("%s has %s at its top, and Helm refuses an archive with a file outside the chart's folder", ref, children[i].Name()),
			Fix: "copy the chart into a folder of the artifact, such as @artifact/" + ref.Name + "/, and nothing beside it",
		}
	} else if i < 0 && len(children) == 1 {
		from.Path = children[0].Name()
	}
	return from, nil
}
