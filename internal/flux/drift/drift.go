// Package drift tells whether a release's post-renderers are in force.
//
// Equal digests mean attempted, not applied: after a broken patch, Flux can
// report Ready with the new digest and no new Helm revision. So the write that
// changes them records which revision was the newest, and they count as applied
// only once a later one is deployed.
package drift

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/helmlatch/helmlatch/internal/flux"
)

// State is the state of a release's post-renderers.
type State string

// The states. Of returns only the first four: the others take the manifests or Helm's storage to tell.
const (
	InSync            State = "in-sync"
	Pending           State = "pending"
	NotApplied        State = "not-applied"
	Unstamped         State = "unstamped"
	DiffersFromSource State = "differs-from-source"
	NoEffect          State = "no-effect"
	Overridden        State = "overridden"
)

// Of returns the state of a stored release, and a clause that says why.
func Of(release *flux.Object) (State, string) {
	p, status := release.PostRendering, release.Status
	switch {
	case p.Stamped == "" && p.Digest != "":
		return Unstamped, "it has no digest: its post-renderers did not pass the webhook"
	case p.Stamped != p.Digest:
		return Unstamped, "its digest is stale: a change to its post-renderers did not pass the webhook"
	// Flux 2.7 records the digest only when an attempt succeeds.
	case status.ObservedDigest != p.Digest && failedAtGeneration(release) && p.Digest == "":
		return NotApplied, "the upgrade that removes them failed"
	case status.ObservedDigest != p.Digest && failedAtGeneration(release):
		return afterAttempt(status, p.After)
	case status.ObservedDigest != p.Digest && release.Release().Suspended:
		return Pending, "it is suspended"
	case status.ObservedDigest != p.Digest && p.Inexact:
		return Pending, "its post-renderers have fields that this helmlatch does not know, so the digests cannot be compared"
	case status.ObservedDigest != p.Digest:
		return Pending, "helm-controller has not acted on the change yet"
	case p.Digest == "":
		return InSync, "it has no post-renderers"
	}
	return afterAttempt(status, p.After)
}

func failedAtGeneration(release *flux.Object) bool {
	status := release.Status
	return status.Failures > 0 && status.AttemptedGeneration == release.Generation && status.Condition("Ready").Status != "True"
}

func afterAttempt(status flux.Status, after string) (State, string) {
	history := status.History
	deployed := slices.IndexFunc(history, func(r flux.Revision) bool { return r.Status == "deployed" })
	isNew := deployed >= 0 && history[deployed].Version > revisionIn(after, history[deployed])
	undone := isNew && after != "" && rolledBack(status, history[deployed:], revisionIn(after, history[deployed]))
	ready := status.Condition("Ready")
	switch {
	case isNew && !undone:
		return InSync, fmt.Sprintf("Helm revision %d is deployed", history[deployed].Version)
	case undone:
		return NotApplied, "the upgrade that carried them was rolled back"
	case len(history) > 0 && history[0].Status == "failed" && history[0].Version > revisionIn(after, history[0]):
		return NotApplied, fmt.Sprintf("Helm revision %d, which carried them, failed", history[0].Version)
	case status.Failures == 0 && (ready.Status == "Unknown" || len(history) == 0 && ready.Status != "False"):
		return Pending, "helm-controller is acting on the change"
	case ready.Status == "True":
		return NotApplied, "Flux reports Ready, but Helm has made no revision since they changed"
	}
	return NotApplied, "the attempt failed before Helm made a revision"
}

// rolledBack reports whether history[0], though newer than the recorded
// revision, only restores what was there before.
func rolledBack(status flux.Status, history []flux.Revision, recorded int) bool {
	remediated := status.Condition("Remediated")
	// An older helm-controller does not record the action.
	if history[0].Action != "rollback" && (history[0].Action != "" || remediated.Reason != "RollbackSucceeded") {
		return false
	}
	target := slices.IndexFunc(history, func(r flux.Revision) bool { return r.Status == "superseded" })
	if target >= 0 && history[target].Version <= recorded {
		return true
	}
	// The target may itself be an earlier retry's rollback, and the history is
	// cut short. Each retry takes two revisions: see whether they explain all.
	return history[0].Version-recorded <= 2*max(status.UpgradeFailures, 1)
}

// After returns the value of flux.AfterAnnotation for a release that replaces
// old, or "" for none. It is a stored format: "namespace/name.vN@firstDeployed",
// or "none" before the first revision.
//
// The written object's own value is never used, so it cannot be forged, and a
// restored copy does not refer to another cluster's revisions.
func After(release, old *flux.Object) string {
	digest := release.PostRendering.Digest
	switch {
	case old == nil || digest == "":
		return ""
	case digest == old.PostRendering.Digest && digest == old.PostRendering.Stamped:
		return old.PostRendering.After
	case digest == old.Status.ObservedDigest: // Neither a first stamping nor a change undone in time makes a revision.
		return ""
	case len(old.Status.History) == 0:
		return "none"
	}
	newest := old.Status.History[0]
	return fmt.Sprintf("%s/%s.v%d@%s", newest.Namespace, newest.Name, newest.Version, newest.FirstDeployed)
}

// revisionIn returns the revision number that after records, or 0 if that was
// of another Helm release than r's: numbers start again after a reinstall.
func revisionIn(after string, r flux.Revision) int {
	rest, sameName := strings.CutPrefix(after, r.Namespace+"/"+r.Name+".v")
	number, firstDeployed, _ := strings.Cut(rest, "@")
	version, err := strconv.Atoi(number)
	if !sameName || firstDeployed != r.FirstDeployed || err != nil {
		return 0
	}
	return version
}
