package flux

import (
	"crypto/sha256"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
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
	cluster := targetCluster(id.Namespace, spec.get("kubeConfig"))
	if stored == id && cluster == "" {
		return nil
	}
	return &graph.Storage{ID: stored, Cluster: cluster}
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

// targetCluster names the object that a kubeConfig refers to. Two such objects may lead to one cluster, which cannot be seen.
func targetCluster(namespace string, raw jsontext.Value) string {
	if isNull(raw) {
		return ""
	}
	var config meta.KubeConfigReference
	name := scalar(raw) // A variable can stand for the whole field.
	switch err := unmarshal(raw, &config); {
	case err == nil && config.SecretRef != nil:
		name = "Secret " + namespace + "/" + config.SecretRef.Name
		// Flux tries these two keys when none is named.
		if key := config.SecretRef.Key; key != "" && strings.TrimSuffix(key, ".yaml") != "value" {
			name += ", key " + key
		}
	case err == nil && config.ConfigMapRef != nil:
		name = "ConfigMap " + namespace + "/" + config.ConfigMapRef.Name
	}
	return limits.Cut(name, 2*limits.Name)
}
