package flux

import (
	"slices"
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
	for _, row := range lifetimes {
		if row.api == controller+"/"+api.Version && (row.kinds == nil || slices.Contains(row.kinds, api.Kind)) {
			return row.Lifetime
		}
	}
	return Lifetime{}
}

var lifetimes = []struct {
	api   string
	kinds []string
	Lifetime
}{
	{"helm/v2beta1", nil, Lifetime{"", "2.7"}},
	{"helm/v2beta2", nil, Lifetime{"2.2", "2.8"}},
	{"helm/v2", nil, Lifetime{"2.3", ""}},
	{"kustomize/v1beta1", nil, Lifetime{"", "2.7"}},
	{"kustomize/v1beta2", nil, Lifetime{"", "2.8"}},
	{"kustomize/v1", nil, Lifetime{"2.0", ""}},
	{"source/v1beta1", nil, Lifetime{"", "2.7"}},
	{"source/v1beta2", nil, Lifetime{"", "2.8"}},
	{"source/v1", []string{"GitRepository"}, Lifetime{"2.0", ""}},
	{"source/v1", []string{"HelmChart", "HelmRepository"}, Lifetime{"2.3", ""}},
	{"source/v1", []string{"Bucket"}, Lifetime{"2.4", ""}},
	{"source/v1", []string{"OCIRepository"}, Lifetime{"2.6", ""}},
	{"source/v1", []string{"ExternalArtifact"}, Lifetime{"2.7", ""}},
	{"notification/v1beta1", nil, Lifetime{"", "2.7"}},
	{"notification/v1beta2", nil, Lifetime{"", "2.9"}},
	{"notification/v1beta3", nil, Lifetime{"2.2", ""}},
	{"notification/v1", []string{"Receiver"}, Lifetime{"2.0", ""}},
	{"image/v1beta1", nil, Lifetime{"", "2.7"}},
	{"image/v1beta2", nil, Lifetime{"", "2.9"}},
	{"image/v1", nil, Lifetime{"2.7", ""}},
}
