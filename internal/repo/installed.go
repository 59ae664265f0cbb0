package repo

import (
	"bytes"
	"cmp"
	"path"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// installedFlux reads what installs Flux among a cluster's objects, or else the spec of a FluxInstance that is applied by hand.
func installedFlux(c *inventory.Cluster, byHand gjson.Result) (found inventory.Flux) {
	for o := range c.Manifests() {
		switch name := flux.Controller(o.Name); {
		case o.Is(flux.KindFluxInstance):
			found = append(found, instanceAt(o.JSON, "/spec").Installations()...)
		case o.Is(flux.KindDeployment) && (name == flux.KustomizeController || name == flux.HelmController):
			found = append(found, flux.InstalledByDeployment(name, o.Whole()))
		case mayInstallFlux(o):
			found = append(found, installedByRelease(c, o)...)
		}
	}
	if len(found) == 0 && byHand.Exists() {
		return instanceAt([]byte(byHand.Raw), "").Installations()
	}
	return found
}

func instanceAt(object []byte, pointer string) flux.InstanceSpec {
	return field.As[flux.InstanceSpec](object, pointer)
}

// mayInstallFlux spares most releases the reading of their values.
func mayInstallFlux(o *inventory.Object) bool {
	return o.Is(graph.KindRelease) && !o.Unmanaged &&
		(strings.HasPrefix(o.Name, "flux") || bytes.Contains(o.JSON, []byte("flux2")) || bytes.Contains(o.JSON, []byte("flux-instance")))
}

// installedByRelease returns nothing for a chart that is not one of Flux's, or that goes to another cluster.
func installedByRelease(c *inventory.Cluster, o *inventory.Object) []flux.Installation {
	spec := field.As[flux.ChartSpec](o.JSON, "/spec/chart/spec")
	ref := field.As[flux.SourceRef](o.JSON, "/spec/chartRef")
	if source := c.Get(named(ref.Kind, cmp.Or(ref.Namespace, o.Namespace), ref.Name)); source != nil {
		spec = field.As[flux.ChartSpec](source.JSON, "/spec")
	}
	chart, version := path.Base(cmp.Or(spec.Chart, spec.URL)), cmp.Or(spec.Version, spec.Ref.SemVer, spec.Ref.Tag)
	if !flux.IsFluxChart(chart) || field.At(o.JSON, "/spec/kubeConfig").Exists() {
		return nil
	}
	var values [][]byte
	whole := true
	for _, from := range field.As[[]meta.ValuesReference](o.JSON, "/spec/valuesFrom") {
		holder := c.Get(named(from.Kind, o.Namespace, from.Name))
		if holder == nil || !holder.Is(flux.KindConfigMap) || from.TargetPath != "" {
			whole = false
			continue
		}
		docs, _ := yamlfile.Read("", []byte(field.At(holder.Whole(), field.Join("/data", from.GetValuesKey())).Str), yamlfile.Options{Whole: true})
		for _, d := range docs {
			values = append(values, d.JSON)
		}
	}
	found := flux.InstalledByChart(chart, version, append(values, []byte(field.At(o.Whole(), "/spec/values").Raw)))
	for i := range found {
		if !whole {
			found[i].Version = ""
		}
		found[i].MoreGates = found[i].MoreGates || !whole || field.At(o.JSON, "/spec/postRenderers/0").Exists()
	}
	return found
}
