package installed

import (
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strings"

	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// maxRevisionBytes bounds a revision once it is unpacked, which Helm does not.
const maxRevisionBytes = 64 << 20

// Revision is what Helm installed, as YAML. It includes Secrets.
type Revision struct{ Manifest, Hooks string }

// Revision reads a revision from the Secret in which helm-controller has Helm store it.
func (r *Reader) Revision(namespace, name string, version int) (Revision, error) {
	if namespace == "" || len(rest.IsValidPathSegmentName(namespace))+len(rest.IsValidPathSegmentName(name)) > 0 {
		return Revision{}, Unavailable("its status names no Helm release")
	}
	secrets := &boundedSecrets{SecretInterface: r.client.CoreV1().Secrets(namespace), ctx: r.ctx}
	stored, err := storage.Init(driver.NewSecrets(secrets)).Get(name, version)
	release, ok := stored.(*releasev1.Release)
	switch {
	case errors.Is(err, driver.ErrReleaseNotFound):
		return Revision{}, Unavailable(fmt.Sprintf("Helm revision %d is not stored", version))
	case secrets.err != nil:
		return Revision{}, unavailableIfRefused(secrets.err, "Helm's Secrets in "+namespace)
	case err != nil || !ok:
		return Revision{}, Unavailable(fmt.Sprintf("Helm cannot decode its revision %d", version))
	}
	var hooks strings.Builder
	for _, hook := range release.Hooks {
		if hook != nil {
			hooks.WriteString("\n---\n" + hook.Manifest)
		}
	}
	return Revision{release.Manifest, hooks.String()}, nil
}

// boundedSecrets gives Helm's driver the context that it does not take, and nothing that is too large to unpack.
type boundedSecrets struct {
	typedcorev1.SecretInterface
	ctx context.Context
	err error
}

func (s *boundedSecrets) Get(_ context.Context, name string, options metav1.GetOptions) (secret *corev1.Secret, err error) {
	if secret, s.err = s.SecretInterface.Get(s.ctx, name, options); s.err != nil {
		return nil, s.err
	}
	// Helm reports whatever does not unpack.
	if unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(string(secret.Data["release"])))); err == nil {
		if n, _ := io.CopyN(io.Discard, unpacked, maxRevisionBytes+1); n > maxRevisionBytes {
			s.err = Unavailable(fmt.Sprintf("its Helm revision has over %d MiB", maxRevisionBytes>>20))
		}
	}
	return secret, s.err
}
