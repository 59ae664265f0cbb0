// Package rollouttest puts Flux's objects into the states that its controllers leave them in. Each
// step changes the status as the controller does, so a test reads as the story of a rollout.
package rollouttest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// Namespace holds every object that a test does not move.
const Namespace = "apps"

// State is an object of this package.
type State interface{ Object() client.Object }

// Release is a HelmRelease.
type Release struct{ *helmv2.HelmRelease }

// Object implements State.
func (r Release) Object() client.Object { return r.HelmRelease }

// Created returns a release that helm-controller has not seen.
func Created(name, version string) Release {
	r := Release{&helmv2.HelmRelease{}}
	describe(r.HelmRelease, helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind), name)
	r.Status.ObservedGeneration = -1
	return r.With(fmt.Sprintf("{interval: 1h, chart: {spec: {chart: %q, version: %q, sourceRef: {kind: HelmRepository, name: charts}}}}", name, version))
}

// Installed returns a release that is Ready.
func Installed(name, version string) Release { return Created(name, version).Start().Succeed() }

// InstalledFrom returns a release that is Ready with the chart that a source has fetched.
func InstalledFrom(source OCI) Release {
	r := Created(source.Name, "")
	r.Spec.Chart, r.Spec.ChartRef = nil, &helmv2.CrossNamespaceSourceReference{Kind: source.Kind, Name: source.Name}
	return r.StartFrom(source).Succeed()
}

// With merges YAML into the spec, as if it had always been there.
func (r Release) With(spec string) Release {
	merge(spec, &r.Spec)
	return r
}

// Edit merges YAML into the spec as a new generation.
func (r Release) Edit(spec string) Release {
	r.Generation++
	return r.With(spec)
}

// Ask changes the chart version.
func (r Release) Ask(version string) Release {
	return r.Edit(fmt.Sprintf("{chart: {spec: {version: %q}}}", version))
}

// Annotate sets an annotation.
func (r Release) Annotate(key, value string) Release {
	metav1.SetMetaDataAnnotation(&r.ObjectMeta, key, value)
	return r
}

// AppliedBy names the Kustomization that applies the release.
func (r Release) AppliedBy(kustomization string) Release {
	appliedBy(&r.ObjectMeta, kustomization)
	return r
}

// Needs adds dependencies: "db", or "db >=2.0.0" with the gate that the webhook would add.
func (r Release) Needs(needs ...string) Release {
	const annotation = "helmlatch.io/depends-on"
	for _, need := range needs {
		name, versions, versioned := strings.Cut(need, " ")
		entry := meta.DependencyReference{Name: name}
		if versioned {
			r.Annotate(annotation, r.Annotations[annotation]+fmt.Sprintf("- {name: %s, version: %q}\n", name, versions))
			entry.ReadyExpr = fmt.Sprintf("// helmlatch: needs %s/%s %s\nhas(dep.status.history)", r.Namespace, name, versions)
		}
		r.Spec.DependsOn = append(r.Spec.DependsOn, entry)
	}
	return r
}

// Observe is all that helm-controller does for a suspended release.
func (r Release) Observe() Release {
	r.Status.ObservedGeneration = r.Generation
	return r
}

// Obstruct stops a reconciliation before Helm is run.
func (r Release) Obstruct(reason, message string) Release {
	return r.Reconcile("Fulfilling prerequisites").set(meta.ReadyCondition, metav1.ConditionFalse, reason, message)
}

// Hold stops a reconciliation at the check of a dependency.
func (r Release) Hold(dependency string) Release {
	return r.Obstruct(helmv2.DependencyNotReadyReason, fmt.Sprintf("dependency '%s/%s' is not ready", r.Namespace, dependency))
}

// Reconcile marks the release as being worked on.
func (r Release) Reconcile(message string) Release {
	return r.unset(meta.StalledCondition).set(meta.ReconcilingCondition, metav1.ConditionTrue, meta.ProgressingReason, message)
}

// Start begins to install, or to upgrade to, the version of the spec.
func (r Release) Start() Release { return r.StartAt(r.Spec.Chart.Spec.Version) }

// StartFrom begins to install, or to upgrade to, the chart that a source has fetched.
func (r Release) StartFrom(source OCI) Release {
	tag, digest, _ := strings.Cut(source.Status.Artifact.Revision, "@")
	return r.StartArtifact(tag, digest)
}

// StartArtifact begins on a version from an artifact. Flux records its digest, or its whole revision if the tag is no version.
func (r Release) StartArtifact(version, recorded string) Release {
	_, hash, _ := strings.Cut(recorded, ":")
	r.StartAt(version + "+" + hash[:12]).Status.LastAttemptedRevisionDigest = recorded
	return r
}

// StartAt begins to install, or to upgrade to, a version.
func (r Release) StartAt(version string) Release {
	s := &r.Status
	if s.LastAttemptedGeneration != r.Generation || s.LastAttemptedRevision != version {
		s.ClearFailures()
	}
	s.LastAttemptedGeneration, s.LastAttemptedRevision = r.Generation, version
	message := fmt.Sprintf("Running '%s' action with timeout of 5m0s", r.action())
	return r.Reconcile(message).set(meta.ReadyCondition, metav1.ConditionUnknown, meta.ProgressingReason, message)
}

// Succeed ends the action well.
func (r Release) Succeed() Release {
	return r.ended().store(r.Status.LastAttemptedRevision, "deployed", r.Status.LastAttemptedReleaseAction).ClaimSuccess()
}

// ClaimSuccess reports success, whatever Helm has stored.
func (r Release) ClaimSuccess() Release {
	reason := map[helmv2.ReleaseAction]string{"install": helmv2.InstallSucceededReason, "upgrade": helmv2.UpgradeSucceededReason}
	return r.released(metav1.ConditionTrue, reason[r.Status.LastAttemptedReleaseAction], "Helm succeeded").unset(meta.ReconcilingCondition).Observe()
}

// FailToRender ends the action before Helm has stored a revision.
func (r Release) FailToRender(cause string) Release {
	r.ended().Status.Failures++
	action := r.Status.LastAttemptedReleaseAction
	reason := map[helmv2.ReleaseAction]string{"install": helmv2.InstallFailedReason, "upgrade": helmv2.UpgradeFailedReason}
	return r.released(metav1.ConditionFalse, reason[action], fmt.Sprintf("Helm %s failed: %s", action, cause))
}

// Fail ends the action with a failed revision, which uses up an attempt.
func (r Release) Fail(cause string) Release {
	r.FailToRender(cause).GetActiveRemediation().IncrementFailureCount(r.HelmRelease)
	return r.store(r.Status.LastAttemptedRevision, "failed", r.Status.LastAttemptedReleaseAction)
}

// FailTests fails the Helm tests of a deployed revision.
func (r Release) FailTests(cause string) Release {
	r.GetActiveRemediation().IncrementFailureCount(r.HelmRelease)
	return r.set(helmv2.TestSuccessCondition, metav1.ConditionFalse, helmv2.TestFailedReason, cause).
		set(meta.ReadyCondition, metav1.ConditionFalse, helmv2.TestFailedReason, cause)
}

// RollBack returns to the version before the failed one.
func (r Release) RollBack() Release {
	const message = "Helm rollback succeeded"
	return r.store(r.Status.History[1].ChartVersion, "deployed", "rollback").
		set(helmv2.RemediatedCondition, metav1.ConditionTrue, helmv2.RollbackSucceededReason, message).
		set(meta.ReadyCondition, metav1.ConditionFalse, helmv2.RollbackSucceededReason, message).
		set(meta.ReconcilingCondition, metav1.ConditionTrue, meta.ProgressingWithRetryReason, message)
}

// Uninstall removes a failed install.
func (r Release) Uninstall() Release {
	r.Status.History[0].Status = "uninstalling"
	return r.set(helmv2.RemediatedCondition, metav1.ConditionTrue, helmv2.UninstallSucceededReason, "Helm uninstall succeeded")
}

// RetryLater is how the RetryOnFailure strategy ends a failed attempt.
func (r Release) RetryLater() Release {
	return r.set(meta.ReconcilingCondition, metav1.ConditionTrue, meta.ProgressingWithRetryReason, "retrying after 5m0s").Observe()
}

// GiveUp stalls the release with its retries spent.
func (r Release) GiveUp() Release { return r.Stall("RetriesExceeded", "Failed after the last attempt") }

// Stall ends the reconciliation for good.
func (r Release) Stall(reason, message string) Release {
	return r.unset(meta.ReconcilingCondition).set(meta.StalledCondition, metav1.ConditionTrue, reason, message).Observe()
}

func (r Release) action() helmv2.ReleaseAction {
	if len(r.Status.History) == 0 {
		return helmv2.ReleaseActionInstall
	}
	return helmv2.ReleaseActionUpgrade
}

func (r Release) ended() Release {
	r.Status.LastAttemptedReleaseAction = r.action()
	r.Status.LastAttemptedReleaseActionDuration = &metav1.Duration{Duration: time.Second}
	return r.unset(helmv2.RemediatedCondition)
}

func (r Release) store(version, status string, action helmv2.ReleaseAction) Release {
	for _, earlier := range r.Status.History {
		if status == "deployed" && earlier.Status == "deployed" {
			earlier.Status = "superseded"
		}
	}
	r.Status.History = slices.Insert(r.Status.History, 0, &helmv2.Snapshot{
		Name: r.Name, Namespace: r.Namespace, Version: len(r.Status.History) + 1, Status: status, Action: action,
		ChartName: r.Name, ChartVersion: version, Digest: digestOf(fmt.Sprint(len(r.Status.History))),
		FirstDeployed: metav1.NewTime(time.Unix(1e9, 0)), LastDeployed: metav1.Now(),
	})
	return r
}

func (r Release) released(status metav1.ConditionStatus, reason, message string) Release {
	return r.set(helmv2.ReleasedCondition, status, reason, message).set(meta.ReadyCondition, status, reason, message)
}

func (r Release) set(conditionType string, status metav1.ConditionStatus, reason, message string) Release {
	setCondition(r.HelmRelease, conditionType, status, reason, message)
	return r
}

func (r Release) unset(conditionType string) Release {
	apimeta.RemoveStatusCondition(&r.Status.Conditions, conditionType)
	return r
}

func merge(text string, into any) {
	if err := yaml.UnmarshalStrict([]byte(text), into); err != nil {
		panic(fmt.Sprintf("merging %s: %v", text, err))
	}
}
