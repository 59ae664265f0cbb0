package watch

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/internal/flux/drift"
)

func helmFailed(ready metav1.Condition) bool {
	switch ready.Reason {
	case helmv2.InstallFailedReason, helmv2.UpgradeFailedReason, helmv2.TestFailedReason,
		helmv2.RollbackSucceededReason, helmv2.RollbackFailedReason,
		helmv2.UninstallSucceededReason, helmv2.UninstallFailedReason:
		return true
	}
	return false
}

// spentRetries tells a stall that the next chart ends from one that only a new spec ends.
func spentRetries(stalled metav1.Condition) bool {
	return stalled.Reason == "RetriesExceeded" || stalled.Reason == "MissingRollbackTarget"
}

func stallReason(stalled metav1.Condition) string {
	if stalled.Reason == meta.InvalidCELExpressionReason {
		return "has a readyExpr or a health check expression that Flux cannot compile"
	}
	return "is stalled, and Flux will not try again"
}

func (r *release) stalled() metav1.Condition {
	if r.Status.ObservedGeneration != r.Generation {
		return metav1.Condition{}
	}
	return r.condition(meta.StalledCondition)
}

// failure judges a release whose Helm action failed on the chart that is asked for.
func failure(s *Status, r *release) *Status {
	verb, outcome := "failed", Failed
	message := cmp.Or(r.failedCondition(helmv2.ReleasedCondition), r.failedCondition(helmv2.TestSuccessCondition), r.failedCondition(meta.ReadyCondition))
	if r.failedCondition(helmv2.ReleasedCondition) == "" && r.failedCondition(helmv2.TestSuccessCondition) != "" {
		verb = "failed its tests"
	}
	remediated := r.condition(helmv2.RemediatedCondition)
	switch cmp.Or(remediated.Reason, r.condition(meta.ReadyCondition).Reason) {
	case helmv2.RollbackSucceededReason:
		verb, outcome = "was rolled back", RolledBack
	case helmv2.UninstallSucceededReason:
		verb += " and was uninstalled"
	case helmv2.RollbackFailedReason:
		verb += ", and so did the rollback"
	case helmv2.UninstallFailedReason:
		verb += ", and so did the uninstall"
	}
	if remediated.Status == metav1.ConditionFalse && remediated.Message != message {
		message += "; " + remediated.Message
	}

	reason := fmt.Sprintf("runs %s because %s %s", s.Running, r.attempt(), verb)
	switch s.Running {
	case "":
		reason = fmt.Sprintf("is not running because %s %s", r.attempt(), verb)
	case plainVersion(r.Status.LastAttemptedRevision):
		reason = fmt.Sprintf("runs %s, but %s %s", s.Running, r.attempt(), verb)
	}
	if retry := r.retry(); retry != "" {
		s.Fix = "correct its chart, values or post-renderers"
		return s.in(Retrying, reason+" ("+retry+")", message)
	}
	s.OutOfRetries = true
	return s.end(outcome, reason, message)
}

func (r *release) failedCondition(conditionType string) string {
	if c := r.condition(conditionType); c.Status == metav1.ConditionFalse {
		return c.Message
	}
	return ""
}

// attempt names the last install or upgrade: "its upgrade to 2.0.0".
func (r *release) attempt() string {
	version := plainVersion(r.Status.LastAttemptedRevision)
	switch reason := r.condition(meta.ReadyCondition).Reason; {
	case reason == helmv2.InstallFailedReason,
		reason != helmv2.UpgradeFailedReason && r.Status.LastAttemptedReleaseAction == helmv2.ReleaseActionInstall:
		return strings.TrimSuffix("its install of "+version, " of ")
	case version == "" || version == plainVersion(r.running()):
		return "its latest upgrade"
	}
	return "its upgrade to " + version
}

// retry says how Flux will try a failed release again, and is empty if it will not.
func (r *release) retry() string {
	if r.stalled().Status == metav1.ConditionTrue {
		return ""
	}
	// A controller may make RetryOnFailure the default, which shows only in this message.
	reconciling := r.condition(meta.ReconcilingCondition)
	if interval, ok := strings.CutPrefix(reconciling.Message, "retrying after "); ok {
		return "Flux retries every " + interval + ", without limit"
	}
	if strategy := r.GetActiveRetry(false); strategy != nil {
		return fmt.Sprintf("Flux retries every %s, without limit", strategy.GetRetryInterval())
	}
	remediation := r.GetActiveRemediation()
	switch {
	case remediation == nil || remediation.GetRetries() < 0 || remediation.GetFailureCount(r.HelmRelease) == 0:
		// A failure that stores no Helm revision, such as a broken template, uses up no retry.
		return "Flux retries without limit"
	case !remediation.RetriesExhausted(r.HelmRelease):
		return fmt.Sprintf("attempt %d of %d, so Flux will retry", remediation.GetFailureCount(r.HelmRelease), remediation.GetRetries()+1)
	case reconciling.Status == metav1.ConditionTrue || r.Status.ObservedGeneration != r.Generation:
		return "Flux has not finished with it"
	}
	return ""
}

// unappliedPostRenderers says why a Ready release lacks its post-renderers, and is empty if it has them.
func (r *release) unappliedPostRenderers() string {
	if r.drift == drift.NotApplied {
		return r.driftReason
	}
	if r.drift == drift.Unstamped && len(r.Spec.PostRenderers) > 0 && r.upgradeMadeNoRevision() {
		return "the last upgrade failed and made no Helm revision, although Flux reports success"
	}
	return ""
}

// upgradeMadeNoRevision reads from the status alone what the webhook's stamp tells for certain: an
// attempt at this generation failed, and the newest revision is not from the last attempt.
func (r *release) upgradeMadeNoRevision() bool {
	const slack = time.Minute
	status := r.Status
	if status.Failures == 0 || status.LastAttemptedReleaseAction != helmv2.ReleaseActionUpgrade || len(status.History) == 0 {
		return false
	}
	latest := status.History[0]
	if latest.Version == 1 || latest.Action != "" && latest.Action != helmv2.ReleaseActionUpgrade {
		return true
	}
	released := r.condition(helmv2.ReleasedCondition).LastTransitionTime
	took := status.LastAttemptedReleaseActionDuration
	return took != nil && released.After(latest.LastDeployed.Add(took.Duration+slack))
}
