package flux

import (
	"cmp"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
)

// Lifetime has the minor version of Flux that first served an API, and the first that no longer did. Either may be empty.
type Lifetime struct{ Since, Until string }

// LifetimeOf returns that of one of Flux's APIs. It is zero for any other.
func LifetimeOf(api graph.API) Lifetime {
	controller, ok := strings.CutSuffix(api.Group, ".toolkit.fluxcd.io")
	if !ok {
		return Lifetime{}
	}
	return cmp.Or(lifetimes[controller+"/"+api.Version], lifetimes[controller+"/"+api.Version+" "+api.Kind])
}

var lifetimes = map[string]Lifetime{
	"helm/v2beta1":               {"", "2.7"},
	"helm/v2beta2":               {"2.2", "2.8"},
	"helm/v2":                    {"2.3", ""},
	"kustomize/v1beta1":          {"", "2.7"},
	"kustomize/v1beta2":          {"", "2.8"},
	"kustomize/v1":               {"2.0", ""},
	"source/v1beta1":             {"", "2.7"},
	"source/v1beta2":             {"", "2.8"},
	"source/v1 GitRepository":    {"2.0", ""},
	"source/v1 HelmChart":        {"2.3", ""},
	"source/v1 HelmRepository":   {"2.3", ""},
	"source/v1 Bucket":           {"2.4", ""},
	"source/v1 OCIRepository":    {"2.6", ""},
	"source/v1 ExternalArtifact": {"2.7", ""},
	"notification/v1beta1":       {"", "2.7"},
	"notification/v1beta2":       {"", "2.9"},
	"notification/v1beta3":       {"2.2", ""},
	"notification/v1 Receiver":   {"2.0", ""},
	"image/v1beta1":              {"", "2.7"},
	"image/v1beta2":              {"", "2.9"},
	"image/v1":                   {"2.7", ""},
}
