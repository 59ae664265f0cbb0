package rollout

import (
	"cmp"
	"fmt"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/internal/flux/live"
)

// helmFailures are the reasons for not being Ready that follow a Helm action.
var helmFailures = []string{
	helmv2.InstallFailedReason, helmv2.UpgradeFailedReason, helmv2.TestFailedReason, helmv2.RollbackSucceededReason,
	helmv2.RollbackFailedReason, helmv2.UninstallSucceededReason, helmv2.UninstallFailedReason,
}

// judgeFailure judges a release whose Helm action failed on the chart that is asked for.
func judgeFailure(s *Status, r *live.Release) *Status {
	verb, outcome := "failed", Failed
	released, tested := r.Failure(helmv2.ReleasedCondition), r.Failure(helmv2.TestSuccessCondition)
	message := cmp.Or(released, tested, r.Failure(meta.ReadyCondition))
	if released == "" && tested != "" {
		verb = "failed its tests"
	}
	remediated := r.Condition(helmv2.RemediatedCondition)
	switch cmp.Or(remediated.Reason, r.Condition(meta.ReadyCondition).Reason) {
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

	state := "runs " + s.Running + " because"
	switch s.Running {
	case "":
		state = "is not running because"
	case r.Attempted():
		state = "runs " + s.Running + ", but"
	}
	reason := state + " " + lastAttempt(r) + " " + verb
	if retry := nextTry(r); retry != "" {
		s.Fix = "correct its chart, values or post-renderers"
		return s.in(Retrying, reason+" ("+retry+")", message)
	}
	s.Fix = "correct its chart or values, or try again with: " + fluxCommand("reconcile", s.Ref) + " --reset"
	return s.end(outcome, reason, message)
}

// lastAttempt names the last install or upgrade: "its upgrade to 2.0.0".
func lastAttempt(r *live.Release) string {
	switch reason := r.Condition(meta.ReadyCondition).Reason; {
	case reason == helmv2.InstallFailedReason,
		reason != helmv2.UpgradeFailedReason && r.Status.LastAttemptedReleaseAction == helmv2.ReleaseActionInstall:
		return strings.TrimSuffix("its install of "+r.Attempted(), " of ")
	case r.Attempted() == "" || r.Attempted() == r.Running():
		return "its latest upgrade"
	}
	return "its upgrade to " + r.Attempted()
}

// nextTry says how Flux will try a failed release again, and is empty if it will not.
func nextTry(r *live.Release) string {
	reconciling, remediation := r.Condition(meta.ReconcilingCondition), r.Whole.GetActiveRemediation()
	failed := remediation != nil && remediation.GetFailureCount(r.Whole) > 0
	// A controller may make RetryOnFailure the default. It then ends a run with neither a remedy nor a stall.
	byDefault := failed && r.Observed && reconciling.Reason == meta.ProgressingWithRetryReason && r.Condition(helmv2.RemediatedCondition).Status == ""
	switch stalled, _ := r.Stalled(); {
	case stalled.Status == metav1.ConditionTrue:
	case r.Whole.GetActiveRetry(byDefault) != nil:
		return fmt.Sprintf("Flux retries every %s, without limit", r.Whole.GetActiveRetry(byDefault).GetRetryInterval())
	case !failed || remediation.GetRetries() < 0:
		// A failure that stores no Helm revision, such as a broken template, uses up no retry.
		return "Flux retries without limit"
	case !remediation.RetriesExhausted(r.Whole):
		return fmt.Sprintf("attempt %d of %d, so Flux will retry", remediation.GetFailureCount(r.Whole), remediation.GetRetries()+1)
	case reconciling.Status == metav1.ConditionTrue || !r.Observed:
		return "Flux has not finished with it"
	}
	return ""
}
