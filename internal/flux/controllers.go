package flux

import (
	"fmt"
	"regexp"
	"strconv"

	"github.com/Masterminds/semver/v3"
	"github.com/fluxcd/pkg/apis/kustomize"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/yamlguard"
)

// Controller is one of Flux's controllers, by the name of its Deployment.
type Controller string

// The controllers whose version and feature gates decide a verdict.
const (
	KustomizeController Controller = "kustomize-controller"
	HelmController      Controller = "helm-controller"
)

// Installation is a controller as some manifest installs it.
type Installation struct {
	Controller Controller
	// Version is a version of Flux or a range of them, and is empty if it is not known.
	Version string
	// Gates has the feature gates that are set, and MoreGates is true if others may be.
	Gates     map[string]bool
	MoreGates bool
}

// InstanceSpec is the spec of a FluxInstance, which the flux-instance chart takes as a value.
type InstanceSpec struct {
	Distribution struct {
		Version jsontext.Value `json:"version"`
	} `json:"distribution"`
	Kustomize struct {
		Patches []kustomize.Patch `json:"patches"`
	} `json:"kustomize"`
	Sync struct {
		Kind string  `json:"kind"`
		URL  string  `json:"url"`
		Ref  string  `json:"ref"`
		Path *string `json:"path"`
	} `json:"sync"`
}

// Installations returns the controllers that the Flux Operator makes of it.
func (s InstanceSpec) Installations() (found []Installation) {
	for _, c := range []Controller{KustomizeController, HelmController} {
		i := Installation{Controller: c, Version: scalar(s.Distribution.Version)}
		for _, p := range s.Kustomize.Patches {
			// As JSON it has no comments, in which gates are often kept switched off.
			if patch := jsonOfYAML(p.Patch); c.isPatchedBy(p.Target, patch) {
				i.addGates(string(patch))
			}
		}
		found = append(found, i)
	}
	return found
}

// jsonOfYAML returns nil for a text that does not parse, which is reported where it is used.
func jsonOfYAML(text string) []byte {
	if yamlguard.Check([]byte(text)) != nil {
		return nil
	}
	converted, _ := yaml.YAMLToJSON([]byte(text))
	return converted
}

func (c Controller) isPatchedBy(target *kustomize.Selector, patch []byte) bool {
	if target == nil {
		return field.At(patch, "/kind").Str == "Deployment" && field.At(patch, "/metadata/name").Str == string(c)
	}
	matches := func(pattern, text string) bool {
		matched, _ := regexp.MatchString("^(?:"+pattern+")$", text)
		return pattern == "" || matched
	}
	selector, err := labels.Parse(target.LabelSelector)
	return err == nil && matches(target.Kind, "Deployment") && matches(target.Name, string(c)) && selector.Matches(labels.Set{
		"app.kubernetes.io/component": string(c), "app.kubernetes.io/part-of": "flux", "app.kubernetes.io/instance": "flux-system", "control-plane": "controller",
	})
}

var (
	featureGate   = regexp.MustCompile(`([A-Z]\w+)\s*=\s*(\w+)`)
	variableGates = regexp.MustCompile(`feature-gates[^"]*\$\{`)
	imageTag      = regexp.MustCompile(`:(v?\d+\.\d+\.\d+)`)
)

// addGates reads the feature gates in JSON that holds arguments. The last setting counts.
func (i *Installation) addGates(arguments string) {
	i.MoreGates = i.MoreGates || variableGates.MatchString(arguments)
	for _, setting := range featureGate.FindAllStringSubmatch(arguments, -1) {
		if on, err := strconv.ParseBool(setting[2]); err == nil {
			if i.Gates == nil {
				i.Gates = map[string]bool{}
			}
			i.Gates[setting[1]] = on
		}
	}
}

// InstalledByDeployment reads the Deployment of a controller.
func InstalledByDeployment(c Controller, deployment []byte) Installation {
	i := Installation{Controller: c, Version: field.At(deployment, "/metadata/labels/app.kubernetes.io~1version").Str}
	for _, container := range field.At(deployment, "/spec/template/spec/containers").Array() {
		if container.Get("name").Str != "manager" {
			continue
		}
		i.addGates(container.Get("args").Raw)
		// The label is the more exact, unless a patch has replaced the image.
		if tag := imageTag.FindStringSubmatch(container.Get("image").Str); tag != nil && !Within(i.Version, c.fluxOfTag(tag[1])) {
			i.Version = c.fluxOfTag(tag[1])
		}
	}
	return i
}

// fluxOfTag returns the versions of Flux that come with a tag of the controller, or "".
func (c Controller) fluxOfTag(tag string) string {
	switch v, err := semver.NewVersion(tag); {
	case err != nil || v.Major() > 1:
		return ""
	case c == KustomizeController:
		return fmt.Sprintf("%d.%d.x", 2*v.Major(), v.Minor())
	case v.Major() == 0 && v.Minor() < 37:
		return "<2.2.0"
	case v.Major() == 0:
		return "2.2.x"
	case v.Minor() == 5 && v.Patch() < 4: // They differ in what post-renderers get.
		return ">=2.8.0 <2.8.6"
	case v.Minor() == 5:
		return ">=2.8.6 <2.9.0"
	default:
		return fmt.Sprintf("2.%d.x", v.Minor()+3)
	}
}

// IsFluxChart reports whether a chart of that name installs Flux.
func IsFluxChart(name string) bool { return name == "flux2" || name == "flux-instance" }

// InstalledByChart reads a release of one of those charts. Later values, which are JSON, override earlier ones.
func InstalledByChart(chart, version string, values [][]byte) []Installation {
	type controller struct {
		Tag       string `json:"tag"`
		Container struct {
			Arguments jsontext.Value `json:"additionalArgs"`
		} `json:"container"`
	}
	var merged struct {
		Instance  InstanceSpec `json:"instance"`
		Kustomize controller   `json:"kustomizeController"`
		Helm      controller   `json:"helmController"`
	}
	for _, layer := range values {
		if field.At(layer, "/instance/kustomize/patches").Exists() {
			merged.Instance.Kustomize.Patches = nil
		}
		field.Fill(layer, &merged)
	}
	if chart != "flux2" {
		return merged.Instance.Installations()
	}
	found := []Installation{{Controller: KustomizeController}, {Controller: HelmController}}
	for n, set := range []controller{merged.Kustomize, merged.Helm} {
		if found[n].Version = fluxOfChart(version); set.Tag != "" {
			found[n].Version = found[n].Controller.fluxOfTag(set.Tag)
		}
		found[n].addGates(string(set.Container.Arguments))
	}
	return found
}

// fluxOfChart returns the Flux that a version or range of the flux2 chart installs, or "".
func fluxOfChart(version string) string {
	const first, last, offset = 12, 18, 10
	for minor := first; minor <= last; minor++ {
		if Within(version, fmt.Sprintf("2.%d.x", minor)) {
			return fmt.Sprintf("2.%d.x", minor-offset)
		}
	}
	if Within(version, fmt.Sprintf("<2.%d.0", last+1)) {
		return fmt.Sprintf("<2.%d.0", last+1-offset)
	}
	return ""
}

// Within reports whether a version or a range is known, and lies inside another range.
func Within(version, outer string) bool {
	inner, bounds := ranges.Get(version), ranges.Get(outer)
	return inner.err == nil && bounds.err == nil && !inner.Set().Empty() && inner.Set().SubsetOf(bounds.Set())
}
