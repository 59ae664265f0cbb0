package rollouttest

import (
	"crypto/sha256"
	"fmt"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	swapi "github.com/fluxcd/source-watcher/api/v2/v1beta1"
	appsv1 "k8s.io/api/apps/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// OCI is an OCIRepository.
type OCI struct{ *sourcev1.OCIRepository }

// Object implements State.
func (o OCI) Object() client.Object { return o.OCIRepository }

// Fetched returns an OCIRepository that is Ready with a tag.
func Fetched(name, tag string) OCI {
	o := OCI{&sourcev1.OCIRepository{}}
	describe(o.OCIRepository, sourcev1.GroupVersion.WithKind(sourcev1.OCIRepositoryKind), name)
	merge(fmt.Sprintf("{interval: 1h, url: oci://registry.example/%s, ref: {tag: %q}}", name, tag), &o.Spec)
	return o.Fetch(tag, "")
}

// Edit merges YAML into the spec as a new generation.
func (o OCI) Edit(spec string) OCI {
	o.Generation++
	merge(spec, &o.Spec)
	return o
}

// Fetch stores an artifact. Another build gives the same tag another digest.
func (o OCI) Fetch(tag, build string) OCI {
	o.Status.ObservedGeneration, o.Status.Artifact = o.Generation, artifact(tag+"@"+digestOf(tag+build))
	setCondition(o.OCIRepository, meta.ReadyCondition, metav1.ConditionTrue, meta.SucceededReason, "stored artifact")
	return o
}

// Fail fails to fetch.
func (o OCI) Fail(message string) OCI {
	setCondition(o.OCIRepository, meta.ReadyCondition, metav1.ConditionFalse, sourcev1.OCIPullFailedReason, message)
	return o
}

// Git is a GitRepository.
type Git struct{ *sourcev1.GitRepository }

// Object implements State.
func (g Git) Object() client.Object { return g.GitRepository }

// Cloned returns a GitRepository that is Ready at a commit.
func Cloned(name, commit string) Git {
	g := Git{&sourcev1.GitRepository{}}
	describe(g.GitRepository, sourcev1.GroupVersion.WithKind(sourcev1.GitRepositoryKind), name)
	merge("{interval: 1h, url: https://git.example/team/"+name+"}", &g.Spec)
	g.Status.ObservedGeneration, g.Status.Artifact = g.Generation, artifact(revision(commit))
	setCondition(g.GitRepository, meta.ReadyCondition, metav1.ConditionTrue, meta.SucceededReason, "stored artifact")
	return g
}

// Generator returns an ArtifactGenerator that has run on a GitRepository as it is now.
func Generator(name string, from Git) Raw {
	a := from.Status.Artifact
	return Raw(fmt.Sprintf(`{apiVersion: source.extensions.fluxcd.io/v1beta1, kind: ArtifactGenerator, metadata: {name: %s, generation: 1},
  spec: {sources: [{alias: repo, kind: GitRepository, name: %s}]}, status: {observedSourcesDigest: %q}}`,
		name, from.Name, swapi.HashObservedSources(map[string]swapi.ObservedSource{"repo": {Digest: a.Digest, Revision: a.Revision, URL: a.URL}})))
}

// Kustomization is a Flux Kustomization.
type Kustomization struct{ *kustomizev1.Kustomization }

// Object implements State.
func (k Kustomization) Object() client.Object { return k.Kustomization }

// Applied returns a Kustomization that is Ready at a commit of the GitRepository "fleet".
func Applied(name, commit string) Kustomization {
	k := Kustomization{&kustomizev1.Kustomization{}}
	describe(k.Kustomization, kustomizev1.GroupVersion.WithKind(kustomizev1.KustomizationKind), name)
	return k.With("{interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: fleet}}").Apply(commit)
}

// With merges YAML into the spec.
func (k Kustomization) With(spec string) Kustomization {
	merge(spec, &k.Spec)
	return k
}

// AppliedBy names the Kustomization that applies this one.
func (k Kustomization) AppliedBy(parent string) Kustomization {
	appliedBy(&k.ObjectMeta, parent)
	return k
}

// Apply applies a commit, and passes the health checks.
func (k Kustomization) Apply(commit string) Kustomization {
	s := &k.Status
	s.ObservedGeneration, s.LastAttemptedRevision, s.LastAppliedRevision, s.Conditions = k.Generation, revision(commit), revision(commit), nil
	s.History.Upsert(digestOf(commit), metav1.Now().Time, 0, meta.ReconciliationSucceededReason, map[string]string{"revision": revision(commit)})
	setCondition(k.Kustomization, meta.ReadyCondition, metav1.ConditionTrue, meta.ReconciliationSucceededReason, "Applied revision: "+revision(commit))
	return k
}

// Check applies a commit, and begins the health checks.
func (k Kustomization) Check(commit string) Kustomization {
	message := "Running health checks for revision " + revision(commit) + " with a timeout of 5m0s"
	k.Status.LastAttemptedRevision = revision(commit)
	setCondition(k.Kustomization, meta.ReadyCondition, metav1.ConditionUnknown, meta.ProgressingReason, "Reconciliation in progress")
	setCondition(k.Kustomization, meta.ReconcilingCondition, metav1.ConditionTrue, meta.ProgressingReason, message)
	setCondition(k.Kustomization, meta.HealthyCondition, metav1.ConditionUnknown, meta.ProgressingReason, message)
	return k
}

// Fail fails on a commit.
func (k Kustomization) Fail(commit, reason, message string) Kustomization {
	k.Status.LastAttemptedRevision = revision(commit)
	setCondition(k.Kustomization, meta.ReadyCondition, metav1.ConditionFalse, reason, message)
	return k
}

// Hold stops at the check of a dependency.
func (k Kustomization) Hold(dependency string) Kustomization {
	k.Spec.DependsOn = append(k.Spec.DependsOn, meta.DependencyReference{Name: dependency})
	setCondition(k.Kustomization, meta.ReadyCondition, metav1.ConditionFalse, meta.DependencyNotReadyReason, "dependency is not ready")
	return k
}

// Deployment is a workload of the release with its name.
type Deployment struct{ *appsv1.Deployment }

// Object implements State.
func (d Deployment) Object() client.Object { return d.Deployment }

// Deployed returns a Deployment whose three pods are ready.
func Deployed(name, image string) Deployment {
	d := Deployment{&appsv1.Deployment{}}
	describe(d.Deployment, appsv1.SchemeGroupVersion.WithKind("Deployment"), name)
	d.Labels = map[string]string{"helm.toolkit.fluxcd.io/name": name, "helm.toolkit.fluxcd.io/namespace": Namespace}
	merge("{replicas: 3, selector: {matchLabels: {app: app}}, template: {metadata: {labels: {app: app}}}}", &d.Spec)
	d.Image(image).Generation = 1
	return d.Pods(3, 0, 3)
}

// Image changes the pod template.
func (d Deployment) Image(image string) Deployment {
	d.Generation++
	merge(fmt.Sprintf("{containers: [{name: app, image: %q}]}", image), &d.Spec.Template.Spec)
	return d
}

// Pods reports progress on the current template.
func (d Deployment) Pods(updated, outdated, ready int32) Deployment {
	d.Status = appsv1.DeploymentStatus{
		ObservedGeneration: d.Generation, Replicas: updated + outdated, UpdatedReplicas: updated, ReadyReplicas: ready, AvailableReplicas: ready,
	}
	return d
}

// Raw is any other object, as YAML.
type Raw string

// Object implements State.
func (r Raw) Object() client.Object {
	o := &unstructured.Unstructured{}
	merge(string(r), o)
	o.SetNamespace(Namespace)
	return o
}

func describe(o client.Object, kind schema.GroupVersionKind, name string) {
	o.GetObjectKind().SetGroupVersionKind(kind)
	o.SetNamespace(Namespace)
	o.SetName(name)
	o.SetGeneration(1)
}

func appliedBy(o *metav1.ObjectMeta, kustomization string) {
	metav1.SetMetaDataLabel(o, "kustomize.toolkit.fluxcd.io/name", kustomization)
	metav1.SetMetaDataLabel(o, "kustomize.toolkit.fluxcd.io/namespace", o.Namespace)
}

func setCondition(o interface {
	client.Object
	meta.ObjectWithConditions
	meta.ObjectWithConditionsSetter
}, conditionType string, status metav1.ConditionStatus, reason, message string,
) {
	conditions := o.GetConditions()
	apimeta.SetStatusCondition(&conditions, metav1.Condition{
		Type: conditionType, Status: status, Reason: reason, Message: message, ObservedGeneration: o.GetGeneration(),
	})
	o.SetConditions(conditions)
}

func artifact(revision string) *meta.Artifact {
	return &meta.Artifact{Path: "artifact.tgz", URL: "http://source.example/artifact.tgz", Revision: revision, Digest: digestOf(revision), LastUpdateTime: metav1.Now()}
}

func digestOf(text string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(text))) }

func revision(commit string) string { return "main@sha1:" + commit }
