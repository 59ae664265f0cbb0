package watch

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/cluster/mirror"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// An OCI artifact that "flux push artifact" made names the commit and the repository it came from.
const (
	originRevision   = "org.opencontainers.image.revision"
	originRepository = "org.opencontainers.image.source"
)

// ParseRevision accepts a commit's hash, a prefix of it, or Flux's "main@sha1:hash".
func ParseRevision(text string) (string, error) {
	const shortest = 7
	hash := strings.ToLower(revisionHash(text))
	if len(hash) < shortest || !isHex(hash) {
		return "", fmt.Errorf("%q is not a commit: want its hash, or at least the first %d digits", text, shortest)
	}
	return hash, nil
}

func revisionHash(revision string) string { return revision[strings.LastIndexAny(revision, ":/")+1:] }

func (j *Judge) isCommit(revisions ...string) bool {
	return slices.ContainsFunc(revisions, func(r string) bool { return strings.HasPrefix(revisionHash(r), j.revision) })
}

func (j *Judge) offersCommit(o *source) bool {
	inputs, current := j.inputs(o)
	return j.carries(o) || current && slices.ContainsFunc(inputs, j.carries)
}

func (j *Judge) carries(o *source) bool {
	return j.isCommit(o.Status.Artifact.Revision, o.Status.Artifact.Metadata[originRevision])
}

// attempted reports whether k's last run was on the commit.
func (j *Judge) attempted(k kustomization) bool {
	from, ok := get[*source](j, k.source())
	return j.isCommit(k.Status.LastAttemptedRevision) || ok && j.offersCommit(from) && from.Status.Artifact.Revision == k.Status.LastAttemptedRevision
}

// unapplied returns what has yet to carry the commit to a release: the Kustomizations that apply it
// and its source, those that apply them, and a parent release whose chart contains it.
func (j *Judge) unapplied(s *Status, r *release) []Wait {
	if j.revision == "" {
		return nil
	}
	if parent, ok := flux.AppliedBy(graph.KindRelease, r.Labels); ok {
		// Until its Helm action is over, the parent may not have written this release. If the action
		// fails, the fault may be this release's own.
		if status := j.status(parent); status.Outcome == "" && status.Phase != Retrying && status.Phase != Verifying {
			return []Wait{waitsFor(status)}
		}
		return nil
	}
	owner, ok := flux.AppliedBy(graph.KindKustomization, r.Labels)
	if !ok {
		return j.unappliedAnywhere()
	}
	if _, err := j.reader.Get(owner); err != nil {
		j.fail(fmt.Errorf("looking for commit %s: %w", ShortDigest(j.revision), err))
	}
	if k, ok := get[kustomization](j, owner); ok && j.opaque(k) {
		s.Notes = append(s.Notes, fmt.Sprintf("%s does not show which commit it was made from, so commit %s was not waited for", k.source(), ShortDigest(j.revision)))
	} else if ok && !j.concerns(k) {
		s.Notes = append(s.Notes, fmt.Sprintf("%s applies it from another repository than that of commit %s", owner, ShortDigest(j.revision)))
	}

	owners := j.owners(r)
	var waits []Wait
	for i := 0; i < len(owners); i++ {
		k, ok := get[kustomization](j, owners[i])
		if !ok && i == 0 || ok && j.behind(k) {
			waits = append(waits, waitsFor(j.status(owners[i])))
		}
		if !ok {
			continue
		}
		// The commit can change a Kustomization's patches and variables through its parent.
		if parent, has := flux.AppliedBy(graph.KindKustomization, k.Labels); has && !slices.Contains(owners, parent) {
			if p, ok := get[kustomization](j, parent); ok && p.source() == k.source() && !p.Spec.Suspend {
				owners = append(owners, parent)
			}
		}
	}
	return waits
}

// unappliedAnywhere returns the Kustomizations that read the commit's repository and lack it.
func (j *Judge) unappliedAnywhere() []Wait {
	all := j.kustomizations()
	if len(all) == 0 {
		j.fail(fmt.Errorf("looking for commit %s: %w any Kustomization", ShortDigest(j.revision), mirror.ErrUnreadable))
	}
	var waits []Wait
	for _, k := range all {
		if j.behind(k) && !k.Spec.Suspend && k.Spec.KubeConfig == nil {
			waits = append(waits, waitsFor(j.status(k.Ref())))
		}
	}
	return waits
}

// behind reports whether k reads the commit's repository and has not applied the commit.
func (j *Judge) behind(k kustomization) bool {
	return j.revision != "" && !j.applied(k) && j.concerns(k)
}

// applied reports whether k has written the commit's objects. lastAppliedRevision alone will not
// do: it is set only once the health checks pass, which a failed release prevents for good.
func (j *Judge) applied(k kustomization) bool {
	from, ok := get[*source](j, k.source())
	offered := ok && j.offersCommit(from)
	reason := k.condition(meta.ReadyCondition).Reason
	if j.attempted(k) && (k.checking() || reason == meta.HealthCheckFailedReason || reason == meta.PruneFailedReason) {
		return true
	}
	if k.Status.ObservedGeneration != k.Generation && !k.Spec.Suspend {
		return false
	}
	if offered && from.kind == flux.KindExternalArtifact {
		return from.Status.Artifact.Revision == k.Status.LastAppliedRevision
	}
	ofCommit := func(run meta.Snapshot) bool {
		return j.isCommit(run.Metadata["revision"], run.Metadata["originRevision"])
	}
	if offered && len(k.Status.History) > 0 && !ofCommit(k.Status.History[0]) {
		// If k has had the commit before, the source has gone back to it, and k is yet to follow.
		return false
	}
	// The history remembers a commit that a later one has replaced.
	return j.isCommit(k.Status.LastAppliedRevision, k.Status.LastAppliedOriginRevision) ||
		slices.ContainsFunc(k.Status.History, func(run meta.Snapshot) bool {
			return run.LastReconciledStatus != meta.ReconciliationFailedReason && ofCommit(run)
		})
}

// concerns reports whether k may read the commit's repository. It does unless the commit has
// shown up, and only in sources that are known to be other repositories.
func (j *Judge) concerns(k kustomization) bool {
	if j.carriers == nil {
		j.carriers = map[string]bool{}
		for _, other := range j.kustomizations() {
			o, ok := get[*source](j, other.source())
			if ok && j.offersCommit(o) || j.applied(other) {
				j.carriers[j.repository(other)] = true
			}
		}
	}
	repository := j.repository(k)
	return !j.opaque(k) && (len(j.carriers) == 0 || j.carriers[""] || repository == "" || j.carriers[repository])
}

// repository returns "owner/name" of what k reads, which is the same over SSH and HTTPS, or "".
func (j *Judge) repository(k kustomization) string {
	o, ok := get[*source](j, k.source())
	if !ok {
		return ""
	}
	if inputs, _ := j.inputs(o); inputs != nil {
		i := slices.IndexFunc(inputs, j.carries)
		if i < 0 && len(inputs) > 1 { // Any of them may yet get the commit.
			return ""
		}
		o = inputs[max(i, 0)]
	}
	url := strings.ToLower(cmp.Or(o.Status.Artifact.Metadata[originRepository], o.Spec.URL))
	parts := strings.FieldsFunc(strings.TrimSuffix(strings.TrimSuffix(url, "/"), ".git"), func(r rune) bool { return r == '/' || r == ':' })
	return strings.Join(parts[max(0, len(parts)-2):], "/")
}

// withoutCommit is the status of a source that does not offer the commit.
func (j *Judge) withoutCommit(o *source) *Status {
	s := *j.status(o.Ref())
	if !s.ready {
		return &s
	}
	reason := fmt.Sprintf("is at %s, not at commit %s", ShortDigest(o.Status.Artifact.Revision), ShortDigest(j.revision))
	if inputs, _ := j.inputs(o); inputs != nil {
		reason = "has not yet been generated from commit " + ShortDigest(j.revision)
	}
	if o.Spec.Suspend {
		return s.end(Suspended, "is suspended, and "+reason, "")
	}
	return s.in(Pending, reason, s.Message)
}
