package repo

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

var (
	featureGate     = regexp.MustCompile(`([A-Z]\w+)\s*=\s*(\w+)`)
	controllerImage = regexp.MustCompile(`kustomize-controller:(v?\d+\.\d+\.\d+)`)
	controllerTag   = regexp.MustCompile(`^v?([01])\.(\d+)\.`)
)

// installedFlux reads what installs Flux among a cluster's objects, or else the spec of a FluxInstance that is applied by hand.
func installedFlux(c *inventory.Cluster, byHand gjson.Result) (found inventory.Flux) {
	for o := range c.Manifests() {
		switch {
		case o.Is(flux.KindFluxInstance):
			found = append(found, ofInstance(valueAt(o.JSON, "/spec")))
		case o.Is(flux.KindDeployment) && o.Name == "kustomize-controller":
			found = append(found, ofController(o.Whole()))
		case mayInstallFlux(o):
			found = append(found, ofRelease(c, o)...)
		}
	}
	if len(found) == 0 && byHand.Exists() {
		return inventory.Flux{ofInstance(byHand)}
	}
	return found
}

// mayInstallFlux spares most releases the reading of their values.
func mayInstallFlux(o *inventory.Object) bool {
	return o.Is(graph.KindRelease) && !o.Unmanaged &&
		(strings.HasPrefix(o.Name, "flux") || bytes.Contains(o.JSON, []byte("flux2")) || bytes.Contains(o.JSON, []byte("flux-instance")))
}

func ofInstance(spec gjson.Result) inventory.Installation {
	return inventory.Installation{Version: spec.Get("distribution.version").String(), Gates: gatesIn(spec.Raw)}
}

func ofController(deployment []byte) inventory.Installation {
	spec, version := valueAt(deployment, "/spec").Raw, valueAt(deployment, "/metadata/labels/app.kubernetes.io~1version").Str
	if image := controllerImage.FindStringSubmatch(spec); image != nil {
		version = fluxOfController(image[1])
	}
	return inventory.Installation{Version: version, Gates: gatesIn(spec)}
}

// fluxOfController returns the Flux that comes with a tag of kustomize-controller: 1.N with 2.N, and 0.N with 0.N.
func fluxOfController(tag string) string {
	parts := controllerTag.FindStringSubmatch(tag)
	if parts == nil {
		return ""
	}
	return strings.Replace(parts[1], "1", "2", 1) + "." + parts[2] + ".x"
}

// fluxOfChart returns the Flux that a version or range of the flux2 chart installs: 2.13 has 2.3, and so on to 2.18 with 2.8.
func fluxOfChart(version string) string {
	chart := inventory.Flux{{Version: version}}
	for minor := 3; minor <= 8; minor++ {
		if chart.Since("2."+strconv.Itoa(minor+11)) != inventory.No {
			continue
		}
		if chart.Since("2."+strconv.Itoa(minor+10)) == inventory.Yes {
			return "2." + strconv.Itoa(minor) + ".x"
		}
		return "<2." + strconv.Itoa(minor+1) + ".0"
	}
	return ""
}

// ofRelease reads a release of the flux-instance or flux2 chart. Any other installs no Flux.
func ofRelease(c *inventory.Cluster, o *inventory.Object) inventory.Flux {
	spec := valueAt(o.Whole(), "/spec")
	chart, chartVersion := spec.Get("chart.spec.chart").Str, spec.Get("chart.spec.version").String()
	if source := c.Get(named("OCIRepository", cmp.Or(spec.Get("chartRef.namespace").Str, o.Namespace), spec.Get("chartRef.name").Str)); source != nil {
		ref := valueAt(source.JSON, "/spec/ref")
		chart, chartVersion = valueAt(source.JSON, "/spec/url").Str, cmp.Or(ref.Get("semver").Str, ref.Get("tag").Str)
	}
	if chart = path.Base(chart); chart != "flux2" && chart != "flux-instance" {
		return nil
	}
	found := inventory.Installation{Gates: map[string]bool{}}
	if chart == "flux2" {
		found.Version = fluxOfChart(chartVersion)
	}
	// Later values override earlier ones, and spec.values all others.
	read := func(values gjson.Result) {
		maps.Copy(found.Gates, gatesIn(values.Raw))
		if version := values.Get("instance.distribution.version"); version.Exists() {
			found.Version = version.String()
		} else if tag := values.Get("kustomizeController.tag"); tag.Exists() {
			found.Version = fluxOfController(tag.String())
		}
	}
	for _, from := range spec.Get("valuesFrom").Array() {
		values := c.Get(named(from.Get("kind").Str, o.Namespace, from.Get("name").Str))
		if values == nil || !values.Is(flux.KindConfigMap) {
			return inventory.Flux{{Gates: gatesIn(spec.Raw)}}
		}
		text := valueAt(values.Whole(), field.Join("/data", cmp.Or(from.Get("valuesKey").Str, "values.yaml"))).Str
		docs, _ := yamlfile.Read("", []byte(text), yamlfile.Options{Whole: true})
		for _, d := range docs {
			read(gjson.ParseBytes(d.JSON))
		}
	}
	read(spec.Get("values"))
	return inventory.Flux{found}
}

// gatesIn reads the feature gates from arguments, or from patches that add them. The last setting counts.
func gatesIn(text string) map[string]bool {
	gates := map[string]bool{}
	for _, setting := range featureGate.FindAllStringSubmatch(text, -1) {
		if on, err := strconv.ParseBool(setting[2]); err == nil {
			gates[setting[1]] = on
		}
	}
	return gates
}
