package repo

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
)

// strictness says what kustomize-controller does with a variable that is not set.
type strictness int

const (
	unknownStrictness strictness = iota
	// strict fails the build.
	strict
	// lenient substitutes nothing for it.
	lenient
)

func strictIf(on bool) strictness {
	if on {
		return strict
	}
	return lenient
}

var (
	strictGate      = regexp.MustCompile(`StrictPostBuildSubstitutions\s*=\s*(\w+)`)
	controllerImage = regexp.MustCompile(`kustomize-controller:(v?\d+\.\d+\.\d+)`)
)

// strictness is unknown unless all that install Flux in a cluster agree on it.
func (w *walk) strictness(home *scope) strictness {
	if w.StrictSubstitution != nil {
		return strictIf(*w.StrictSubstitution)
	}
	if home.strictness != nil {
		return *home.strictness
	}
	home.strictness = new(unknownStrictness)
	found := map[strictness]bool{}
	for _, o := range home.installers {
		if s, installs := home.strictnessOf(o); installs {
			found[s] = true
		}
	}
	if spec := w.seed.instance.Spec; len(found) == 0 && home.name == "" {
		found[cmp.Or(byGate(spec.Raw), byVersion(spec.Get("distribution.version").String(), "2.9"))] = true
	}
	for s := range found {
		if len(found) == 1 {
			*home.strictness = s
		}
	}
	return *home.strictness
}

// strictnessOf reads a controller's Deployment, a FluxInstance, or a release of the flux-instance or flux2 chart.
func (s *scope) strictnessOf(o Object) (_ strictness, installs bool) {
	spec := gjson.GetBytes(o.WithValues(), "spec")
	switch o.Kind {
	case "Deployment":
		version := valueAt(o.WithValues(), "/metadata/labels/app.kubernetes.io~1version").Str
		if image := controllerImage.FindStringSubmatch(spec.Raw); image != nil {
			return cmp.Or(byGate(spec.Raw), byVersion(image[1], "1.9")), true
		}
		return cmp.Or(byGate(spec.Raw), byVersion(version, "2.9")), true
	case "FluxInstance":
		return cmp.Or(byGate(spec.Raw), byVersion(spec.Get("distribution.version").String(), "2.9")), true
	}
	chart, chartVersion := spec.Get("chart.spec.chart").Str, spec.Get("chart.spec.version").String()
	if source, ok := s.get(objectKey{"OCIRepository", cmp.Or(spec.Get("chartRef.namespace").Str, o.Namespace), spec.Get("chartRef.name").Str}); ok {
		ref := gjson.GetBytes(source.JSON, "spec.ref")
		chart, chartVersion = gjson.GetBytes(source.JSON, "spec.url").Str, cmp.Or(ref.Get("semver").Str, ref.Get("tag").Str)
	}
	if chart = chart[strings.LastIndex(chart, "/")+1:]; chart != "flux2" && chart != "flux-instance" {
		return unknownStrictness, false
	}
	// Later values override earlier ones, and spec.values all others.
	var gate, version strictness
	read := func(values gjson.Result) {
		gate = cmp.Or(byGate(values.Raw), gate)
		for path, firstStrict := range map[string]string{"instance.distribution.version": "2.9", "kustomizeController.tag": "1.9"} {
			if written := values.Get(path); written.Exists() {
				version = byVersion(written.String(), firstStrict)
			}
		}
	}
	// Up to 2.18, the flux2 chart installs Flux 2.8 or older.
	if chart == "flux2" && byVersion(chartVersion, "2.19") == lenient {
		version = lenient
	}
	for _, from := range spec.Get("valuesFrom").Array() {
		values, found := s.settings[objectKey{from.Get("kind").Str, o.Namespace, from.Get("name").Str}]
		if !found || values.Kind == "Secret" {
			return byGate(spec.Raw), true
		}
		text := gjson.GetBytes(values.Whole(), "data."+gjson.Escape(cmp.Or(from.Get("valuesKey").Str, "values.yaml"))).Str
		docs, _ := manifest.Read("", []byte(text), manifest.Options{Whole: true})
		for _, d := range docs {
			read(gjson.ParseBytes(d.JSON))
		}
	}
	read(spec.Get("values"))
	return cmp.Or(gate, version), true
}

// byGate reads the feature gate from arguments, or from patches that add them. The last one counts.
func byGate(text string) strictness {
	if gates := strictGate.FindAllStringSubmatch(text, -1); gates != nil {
		if on, err := strconv.ParseBool(gates[len(gates)-1][1]); err == nil {
			return strictIf(on)
		}
	}
	return unknownStrictness
}

// byVersion reads a version or a range, which may lie on both sides of the first strict version.
func byVersion(version, firstStrict string) strictness {
	allowed, err := graph.ParseRange(version)
	if err != nil || allowed.Set().Empty() {
		return unknownStrictness
	}
	for text, result := range map[string]strictness{">=" + firstStrict + ".0-0": strict, "<" + firstStrict + ".0-0": lenient} {
		if side, err := graph.ParseRange(text); err == nil && allowed.Set().SubsetOf(side.Set()) {
			return result
		}
	}
	return unknownStrictness
}
