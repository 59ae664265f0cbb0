package decode

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
)

func TestWhatIsNoGraphObject(t *testing.T) {
	for _, raw := range []string{
		`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"a"}}`,
		`{"apiVersion":"v1","kind":"Namespace","metadata":{"name":"a"}}`,
	} {
		if o, err := JSON([]byte(raw), ""); o != nil || !errors.Is(err, ErrOtherKind) {
			t.Errorf("%s gives %v, %v", raw, o, err)
		}
	}
	if _, err := JSON([]byte("[]"), ""); err == nil || errors.Is(err, ErrOtherKind) {
		t.Errorf("a list gives %v", err)
	}
	if _, err := HelmRelease(&helmv2.HelmRelease{}); err == nil || !strings.Contains(err.Error(), "metadata.name") {
		t.Errorf("a release with no name gives %v", err)
	}
}

func TestPostRenderersDigest(t *testing.T) {
	release := &helmv2.HelmRelease{}
	if got := PostRenderersDigest(release); got != "" {
		t.Errorf("a release with none has the digest %s", got)
	}
	release.Spec.PostRenderers = []helmv2.PostRenderer{{Kustomize: &helmv2.Kustomize{Patches: []kustomize.Patch{{Patch: "a: <b>"}}}}}
	hashed := `[{"kustomize":{"patches":[{"patch":"a: \u003cb\u003e"}]}}]` + "\n"
	if got, want := PostRenderersDigest(release), fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(hashed))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
