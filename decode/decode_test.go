package decode

import (
	"errors"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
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
