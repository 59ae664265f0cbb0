package flux

import (
	"crypto/sha256"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// storedAs returns the Helm release that a HelmRelease manages, or nil if that has its own ID and is in this cluster.
func storedAs(id graph.ID, spec scalars) *graph.Storage {
	release := helmv2.HelmRelease{
		ObjectMeta: metav1.ObjectMeta{Namespace: id.Namespace, Name: id.Name},
		Spec: helmv2.HelmReleaseSpec{
			ReleaseName:      scalar(spec.get("releaseName")),
			TargetNamespace:  scalar(spec.get("targetNamespace")),
			StorageNamespace: scalar(spec.get("storageNamespace")),
		},
	}
	stored := graph.ID{Namespace: limits.Cut(release.GetStorageNamespace(), limits.Name), Name: limits.Cut(release.GetReleaseName(), limits.Name)}
	if !graph.Unresolved(stored.Name) { // A hash would hide the variable.
		stored.Name = ShortenReleaseName(stored.Name)
	}
	cluster := kubeConfigIn(spec, id.Namespace).String()
	if stored == id && cluster == "" {
		return nil
	}
	return &graph.Storage{ID: stored, Cluster: cluster}
}

// TargetOf returns the spec.targetNamespace of a release, and whether its install may create the namespace that it goes to.
func TargetOf(release []byte) (namespace string, creates bool) {
	create := field.At(release, "/spec/install/createNamespace")
	return field.At(release, "/spec/targetNamespace").Str, create.Bool() || graph.Unresolved(create.Str)
}

// ShortenReleaseName fits a name into Helm's 53 characters as helm-controller does, which does not export that code.
func ShortenReleaseName(name string) string {
	const longest, kept, hashBytes = 53, 40, 6
	if len(name) <= longest {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s-%x", name[:kept], sum[:hashBytes])
}

// KubeConfig is where the address of another cluster is kept, and is zero for the object's own.
// Two that differ may lead to one cluster, which cannot be seen.
type KubeConfig struct {
	// Ref is a Secret or a ConfigMap. It has only a Name if a variable stands for the whole field.
	graph.Ref
	// Key is empty for those that Flux tries by default.
	Key string
}

// KubeConfigOf returns the spec.kubeConfig of a release or Kustomization in a namespace.
func KubeConfigOf(object []byte, namespace string) KubeConfig {
	return kubeConfigIn(specOf(object), namespace)
}

func kubeConfigIn(spec scalars, namespace string) (k KubeConfig) {
	raw := spec.get("kubeConfig")
	var config meta.KubeConfigReference
	switch err := unmarshal(raw, &config); {
	case err == nil && config.SecretRef != nil:
		k.Kind, k.Namespace, k.Name = KindSecret, namespace, config.SecretRef.Name
		if key := config.SecretRef.Key; strings.TrimSuffix(key, ".yaml") != "value" {
			k.Key = key
		}
	case err == nil && config.ConfigMapRef != nil:
		k.Kind, k.Namespace, k.Name = KindConfigMap, namespace, config.ConfigMapRef.Name
	default:
		k.Name = scalar(raw)
	}
	return k
}

// String returns "Secret namespace/name, key k", without the parts that are empty.
func (k KubeConfig) String() string {
	name := strings.TrimSpace(k.Ref.String())
	if k.Key != "" {
		name += ", key " + k.Key
	}
	return limits.Cut(name, 2*limits.Name)
}
