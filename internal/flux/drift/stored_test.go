package drift_test

import (
	"fmt"
	"testing"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/drift"
)

// stored has both annotations as the first release wrote them, and Helm revision %d deployed.
const stored = `{"apiVersion":"helm.toolkit.fluxcd.io/v2","kind":"HelmRelease",
"metadata":{"name":"web","namespace":"apps","generation":2,"annotations":{
  "helmlatch.io/post-renderers-digest":"sha256:fe125b5748de135d0bd0eb595f86dd3267aad7598eb56cbb433fe0f9f6d2582e",
  "helmlatch.io/post-renderers-after":"apps/web.v4@2026-01-02T03:04:05Z"}},
"spec":{"chartRef":{"kind":"OCIRepository","name":"web"},"postRenderers":[{"kustomize":{"images":[{"name":"web","newTag":"2"}]}}]},
"status":{"observedGeneration":2,"conditions":[{"type":"Ready","status":"True"}],
  "observedPostRenderersDigest":"sha256:fe125b5748de135d0bd0eb595f86dd3267aad7598eb56cbb433fe0f9f6d2582e",
  "history":[{"namespace":"apps","name":"web","version":%d,"status":"deployed","firstDeployed":"2026-01-02T03:04:05Z"}]}}`

func TestTheStoredAnnotationsAreRead(t *testing.T) {
	for revision, want := range map[int]drift.State{4: drift.NotApplied, 5: drift.InSync} {
		o, err := flux.Decode(fmt.Appendf(nil, stored, revision), "")
		if err != nil {
			t.Fatal(err)
		}
		if got, reason := drift.Of(o); got != want {
			t.Errorf("revision %d is %s (%s), want %s", revision, got, reason, want)
		}
	}
}
