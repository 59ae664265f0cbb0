package flux

import (
	"crypto/sha256"
	stdjson "encoding/json"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
)

// PostRendering is a release's post-renderers and what was stamped about them.
type PostRendering struct {
	// Digest is that of spec.postRenderers, and empty without the field.
	Digest string
	// Inexact is true when they have fields that this build does not know,
	// which helm-controller's digest may cover and Digest does not.
	Inexact bool
	// Stamped and After are the values of DigestAnnotation and AfterAnnotation.
	Stamped, After string
}

// PostRenderersDigest returns what helm-controller writes to status.observedPostRenderersDigest, or "" for nil.
func PostRenderersDigest(renderers []helmv2.PostRenderer) string {
	// helm-controller hashes its own types as encoding/json writes them: their
	// order of fields, HTML escaping and the final newline all count.
	hash := sha256.New()
	if renderers == nil || stdjson.NewEncoder(hash).Encode(renderers) != nil {
		return ""
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

func (d releaseDecoder) postRenderers(raw jsontext.Value) {
	const pointer = "/spec/postRenderers"
	var renderers []helmv2.PostRenderer
	if isNull(raw) {
		return
	}
	if unmarshal(raw, &renderers, json.RejectUnknownMembers(true)) != nil {
		d.object.PostRendering.Inexact = true
		if renderers = nil; !d.read(pointer, raw, &renderers) {
			return
		}
	}
	d.object.PostRendering.Digest = PostRenderersDigest(renderers)
	for i, renderer := range renderers {
		if renderer.Kustomize == nil {
			continue
		}
		for j, patch := range renderer.Kustomize.Patches {
			if len(d.Patches) > limits.Patches { // The one beyond the limit is reported for all.
				return
			}
			d.Patches = append(d.Patches, graph.Patch{
				Text: patch.Patch, Target: (*graph.PatchTarget)(patch.Target),
				Field: fmt.Sprintf("%s/%d/kustomize/patches/%d/patch", pointer, i, j),
			})
		}
	}
}
