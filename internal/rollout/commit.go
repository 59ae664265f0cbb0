package rollout

import (
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/live"
)

// isCommit reports whether one of the revisions is the commit that is waited for.
func isCommit(c *Snapshot, revisions ...string) bool {
	return slices.ContainsFunc(revisions, func(r string) bool { return strings.HasPrefix(live.Hash(r), c.Commit) })
}

// offersCommit reports whether a source, which may be nil, has the commit or is generated from it.
func offersCommit(c *Snapshot, o *live.Source) bool {
	if o == nil {
		return false
	}
	inputs, current := inputsOf(c, o)
	return carrier(c, o) != nil || current && carrier(c, inputs...) != nil
}

// carrier returns the first of the sources whose artifact names the commit, or nil.
func carrier(c *Snapshot, sources ...*live.Source) *live.Source {
	for _, o := range sources {
		if isCommit(c, o.Artifact.Revision, o.Origin()) {
			return o
		}
	}
	return nil
}

// triedCommit reports whether k's last run was on the commit.
func triedCommit(c *Snapshot, k *live.Kustomization) bool {
	from := get[*live.Source](c, k.From)
	return isCommit(c, k.Status.LastAttemptedRevision) || offersCommit(c, from) && from.Artifact.Revision == k.Status.LastAttemptedRevision
}

// appliedCommit reports whether k has written the commit's objects. lastAppliedRevision alone will not
// do: it is set only once the health checks pass, which a failed release prevents for good.
func appliedCommit(c *Snapshot, k *live.Kustomization) bool {
	from, history := get[*live.Source](c, k.From), k.Status.History
	ofCommit := func(run meta.Snapshot) bool {
		return isCommit(c, run.Metadata["revision"], run.Metadata["originRevision"])
	}
	switch offered := offersCommit(c, from); {
	case triedCommit(c, k) && (k.Checking() || k.FailedAfterApplying()):
		return true
	case !k.Observed && !k.Suspended:
		return false
	case offered && from.Kind == flux.KindExternalArtifact:
		return from.Artifact.Revision == k.Status.LastAppliedRevision
	case offered && len(history) > 0 && !ofCommit(history[0]):
		// If k has had the commit before, the source has gone back to it, and k is yet to follow.
		return false
	}
	// The history remembers a commit that a later one has replaced.
	return isCommit(c, k.Status.LastAppliedRevision, k.Status.LastAppliedOriginRevision) ||
		slices.ContainsFunc(history, func(run meta.Snapshot) bool {
			return run.LastReconciledStatus != meta.ReconciliationFailedReason && ofCommit(run)
		})
}

// behind reports whether k reads the commit's repository and has not applied the commit.
func behind(c *Snapshot, k *live.Kustomization) bool {
	return c.Commit != "" && !appliedCommit(c, k) && !hidesCommit(c, k) && mayReadCommit(c, k)
}

// hidesCommit reports whether nothing tells which commit k's files come from.
func hidesCommit(c *Snapshot, k *live.Kustomization) bool {
	o := get[*live.Source](c, k.From)
	if o == nil || o.Kind != flux.KindExternalArtifact {
		return false
	}
	inputs, _ := inputsOf(c, o)
	name, digest := live.SplitRevision(o.Artifact.Revision)
	byContent := digest != "" && digest == o.Artifact.Digest || name == "latest"
	return inputs == nil && byContent && o.Origin() == ""
}

// mayReadCommit is true unless the commit has shown up, and only in sources that are known to be of other repositories than k's.
func mayReadCommit(c *Snapshot, k *live.Kustomization) bool {
	known, own := repositoriesWithCommit(c), repositoryOf(c, k)
	return len(known) == 0 || known[""] || own == "" || known[own]
}

func repositoriesWithCommit(c *Snapshot) map[string]bool {
	if c.repositories == nil {
		c.repositories = map[string]bool{}
		for _, k := range kustomizations(c) {
			if offersCommit(c, get[*live.Source](c, k.From)) || appliedCommit(c, k) {
				c.repositories[repositoryOf(c, k)] = true
			}
		}
	}
	return c.repositories
}

// repositoryOf returns "" if the repository that k reads is not known.
func repositoryOf(c *Snapshot, k *live.Kustomization) string {
	o := get[*live.Source](c, k.From)
	if o == nil {
		return ""
	}
	switch inputs, _ := inputsOf(c, o); {
	case len(inputs) == 0:
		return o.Repository()
	case len(inputs) == 1:
		return inputs[0].Repository()
	case carrier(c, inputs...) != nil:
		return carrier(c, inputs...).Repository()
	}
	return "" // Any of them may yet get the commit.
}

// withoutCommit is the status of a source that does not offer the commit.
func withoutCommit(c *Snapshot, o *live.Source) *Status {
	s := *c.status(o.Ref())
	inputs, _ := inputsOf(c, o)
	if !s.ready && inputs == nil {
		return &s
	}
	reason := "is at " + live.Short(o.Artifact.Revision) + ", not at commit " + live.Short(c.Commit)
	if inputs != nil {
		reason = "has not yet been generated from commit " + live.Short(c.Commit)
	}
	if o.Suspended {
		return s.end(Suspended, "is suspended, and "+reason, "")
	}
	return s.in(Pending, reason, s.Message)
}
