package layout

import (
	"strings"

	"github.com/helmlatch/helmlatch/internal/flux"
)

// SourceKinds lists the kinds that ParseSource takes.
const SourceKinds = "GitRepository, OCIRepository, Bucket, ExternalArtifact, HelmChart"

// ParseSource reads Kind/namespace/name, with the kind in any case.
func ParseSource(name string) (_ flux.SourceRef, ok bool) {
	parts := strings.Split(name, "/")
	for kind := range strings.SplitSeq(SourceKinds, ", ") {
		if len(parts) == 3 && strings.EqualFold(kind, parts[0]) && parts[1] != "" && parts[2] != "" {
			return flux.SourceRef{Kind: kind, Namespace: parts[1], Name: parts[2]}, true
		}
	}
	return flux.SourceRef{}, false
}
