package live

import (
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/drift"
	"github.com/helmlatch/helmlatch/internal/flux/visible"
)

// Release is a stored HelmRelease.
type Release struct {
	*graph.Release
	State
	// Whole is the release in Flux's own type, and Status its status, with the newest revision first.
	Whole  *helmv2.HelmRelease
	Status *helmv2.HelmReleaseStatus

	Config  Config
	Entries []Entry
	// Chart is its chartRef, or else the HelmChart that helm-controller made for it. It is zero if there is neither.
	Chart       graph.Ref
	HasChartRef bool
	// Elsewhere is true when it is installed in another cluster.
	Elsewhere bool
	// Drift is the state of its post-renderers, as far as the status tells.
	Drift            drift.State
	DriftReason      string
	HasPostRenderers bool
}

// DecodeRelease reads the JSON of a stored release.
func DecodeRelease(raw []byte) (*Release, error) {
	o, whole, err := flux.DecodeRelease(raw)
	if err != nil {
		return nil, err
	}
	whole.SetGroupVersionKind(helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind))
	whole.ManagedFields = nil
	delete(whole.Annotations, visible.LastAppliedAnnotation)
	status := &whole.Status
	status.History.SortByVersion()
	r := &Release{
		Release: o.Release(), State: stateOf(whole.ObjectMeta, status.ObservedGeneration, status.Conditions, status.ReconcileRequestStatus),
		Whole: whole, Status: status, Config: ConfigOf(raw), Entries: entriesOf(whole, o.Ref, whole.Spec.DependsOn),
		HasChartRef: whole.HasChartRef(), Elsewhere: whole.Spec.KubeConfig != nil, HasPostRenderers: len(whole.Spec.PostRenderers) > 0,
	}
	r.Drift, r.DriftReason = drift.Of(o)
	if c := whole.Spec.ChartRef; c != nil {
		r.Chart = refTo(c.Kind, c.Namespace, c.Name, r.Namespace)
	} else if parts := strings.Split(status.HelmChart, "/"); len(parts) == 2 {
		r.Chart = refTo(string(graph.KindHelmChart), parts[0], parts[1], r.Namespace)
	}
	return r, nil
}

func (r *Release) stored() any { return r.Whole }

// Newest returns the newest Helm revision with a status, such as "deployed", or an empty one.
func (r *Release) Newest(status string) *helmv2.Snapshot {
	if i := slices.IndexFunc(r.Status.History, func(s *helmv2.Snapshot) bool { return s.Status == status }); i >= 0 {
		return r.Status.History[i]
	}
	return &helmv2.Snapshot{}
}

// Running returns the chart version that is deployed, and Attempted the one that was last tried. Either may be "".
func (r *Release) Running() string   { return PlainVersion(r.Newest("deployed").ChartVersion) }
func (r *Release) Attempted() string { return PlainVersion(r.Status.LastAttemptedRevision) }

// AttemptedDigest returns the digest of the artifact that was last tried, or "".
func (r *Release) AttemptedDigest() string {
	revision := r.Status.LastAttemptedRevisionDigest
	if revision == "" && len(r.Status.History) > 0 {
		revision = r.Status.History[0].OCIDigest
	}
	// Unless the tag is a version, Flux records it too.
	_, digest := SplitRevision(revision)
	return digest
}

// Action returns what Helm is doing now: "install", "upgrade", "test", "rollback" or "".
// No reason tells them apart, and lastAttemptedReleaseAction is stored only after the action.
func (r *Release) Action() string {
	ready := r.Condition(meta.ReadyCondition)
	rest, _ := strings.CutPrefix(r.Condition(meta.ReconcilingCondition).Message, "Running '")
	action, _, _ := strings.Cut(rest, "'")
	switch {
	case action == "test" && ready.Status != metav1.ConditionFalse, action == "rollback" && ready.Reason != helmv2.RollbackSucceededReason:
		return action
	case ready.Status != metav1.ConditionUnknown:
		// The message outlives an install or upgrade that fails before Helm stores a revision.
		return ""
	case action == "install" || action != "upgrade" && len(r.Status.History) == 0:
		return "install"
	}
	return "upgrade"
}

// SkippedWait reports whether Helm called the last action done without waiting for the workloads.
func (r *Release) SkippedWait() bool {
	action := string(r.Status.LastAttemptedReleaseAction)
	return action == "" && len(r.SkipsWait) > 0 || slices.Contains(r.SkipsWait, action)
}

// Stalled returns the Stalled condition, and whether it is one that a new chart ends. Only a new spec ends the others.
func (r *Release) Stalled() (c metav1.Condition, outOfRetries bool) {
	if r.Observed {
		c = r.Condition(meta.StalledCondition)
	}
	return c, c.Reason == "RetriesExceeded" || c.Reason == "MissingRollbackTarget"
}

// UninstallFailure returns Helm's error if the uninstall of a deleted release fails, or "".
func (r *Release) UninstallFailure() string {
	for _, conditionType := range []string{helmv2.ReleasedCondition, meta.ReadyCondition} {
		if c := r.Condition(conditionType); c.Reason == helmv2.UninstallFailedReason {
			return c.Message
		}
	}
	return ""
}

// PlainVersion drops the digest that Flux appends to the version of a chart from an OCIRepository.
func PlainVersion(version string) string {
	if plain, build, _ := strings.Cut(version, "+"); len(build) == shortHash && IsHex(build) {
		return plain
	}
	return version
}
