package flux

import (
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
)

// ChartSpec has the fields of a HelmChart, an OCIRepository and a HelmRepository that decide a chart.
type ChartSpec struct {
	Chart                    string    `json:"chart"`
	Version                  string    `json:"version"`
	SourceRef                SourceRef `json:"sourceRef"`
	ValuesFiles              []string  `json:"valuesFiles"`
	IgnoreMissingValuesFiles bool      `json:"ignoreMissingValuesFiles"`
	ReconcileStrategy        string    `json:"reconcileStrategy"`

	URL  string `json:"url"`
	Type string `json:"type"`
	Ref  struct {
		Digest       string `json:"digest"`
		SemVer       string `json:"semver"`
		SemVerFilter string `json:"semverFilter"`
		Tag          string `json:"tag"`
	} `json:"ref"`
	LayerSelector struct {
		MediaType string `json:"mediaType"`
	} `json:"layerSelector"`
	Insecure bool `json:"insecure"`

	Provider           string    `json:"provider"`
	ServiceAccountName string    `json:"serviceAccountName"`
	SecretRef          SourceRef `json:"secretRef"`
	CertSecretRef      SourceRef `json:"certSecretRef"`
}

// HasCredentials reports whether source-controller logs in to the repository.
func (s ChartSpec) HasCredentials() bool {
	return s.SecretRef.Name+s.CertSecretRef.Name+s.ServiceAccountName != "" || s.Provider != "" && s.Provider != "generic"
}

// ChartName returns the name under which a repository has the chart of a HelmChart's or an OCIRepository's spec, which
// helm push takes from Chart.yaml. It is empty for a path in a source, which says nothing of the name.
func ChartName(spec []byte) string {
	name := secret.HideURLs(field.At(spec, "/url").Str) // Its last part no longer looks like a URL.
	if field.At(spec, "/sourceRef/kind").Str == string(KindHelmRepository) {
		name = field.At(spec, "/chart").Str
	}
	if name = strings.TrimRight(name, "/"); name == graph.Omitted {
		return ""
	}
	return strings.Clone(limits.Cut(name[strings.LastIndex(name, "/")+1:], limits.Name))
}
