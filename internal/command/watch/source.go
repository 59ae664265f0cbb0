package watch

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// chart is what a release's source asks it to run.
type chart struct {
	source   *source
	declared graph.Declared
	// version is the one that the source has fetched, or else the declared one.
	version string
	// digest is what the chart is pinned to, and tag the version beside it. Flux ignores that, so it may be stale.
	digest string
	tag    graph.Declared
	// awaited is the source, while it has not fetched what it asks for.
	awaited *Status
	// attempted is false while helm-controller has not acted on what the source has fetched.
	attempted bool
}

func (j *Judge) chart(s *Status, r *release) chart {
	c := chart{declared: r.node.Version, digest: r.inlineDigest, attempted: true}
	if from, ok := r.source(); ok {
		o, err := j.reader.Get(from)
		j.tolerate(err)
		c.source, _ = o.(*source)
		switch {
		case err != nil && r.HasChartRef():
			s.Notes = append(s.Notes, fmt.Sprintf("cannot read %s, so a new chart there would go unnoticed", from))
		case err != nil || o != nil || !r.HasChartRef():
		case r.ready():
			s.Notes = append(s.Notes, fmt.Sprintf("%s does not exist, so Flux will not keep it Ready", from))
		default:
			c.awaited = j.status(from)
		}
	}
	if c.source != nil && r.HasChartRef() {
		c.declared, c.digest = c.source.declared, c.source.Spec.Ref.Digest
	}
	if c.digest != "" {
		c.declared, c.tag = graph.Declared{}, c.declared
		c.attempted = cmp.Or(r.attemptedDigest(), c.digest) == c.digest
	}
	c.version = c.declared.String()
	attempt := cmp.Or(r.Status.LastAttemptedRevision, r.running())
	if c.declared.Known() && attempt != "" {
		c.attempted = admits(c.declared.Set(), attempt)
	}
	// A source that has never reported, as after a restore, has nothing to add to an exact version.
	if c.source == nil || c.source.silent() && c.attempted && attempt != "" && (c.declared.Exact() != nil || c.digest != "") {
		return c
	}
	if status := j.status(c.source.Ref()); !status.ready {
		c.awaited = status
		return c
	}

	version, digest := splitRevision(c.source.Status.Artifact.Revision)
	if _, err := graph.ParseVersion(version); err == nil && c.digest == "" && (!c.declared.Known() || admits(c.declared.Set(), version)) {
		c.version = plainVersion(version)
	}
	switch attemptedDigest := r.attemptedDigest(); {
	case digest != "" && attemptedDigest != "":
		c.attempted = c.attempted && digest == attemptedDigest
	case digest == "" && version != "" && attempt != "":
		// A chart from Git can differ from the last in its build metadata alone.
		c.attempted = c.attempted && strings.TrimPrefix(version, "v") == strings.TrimPrefix(attempt, "v")
	}
	return c
}

// source returns where a release's chart comes from: its chartRef, or the object that
// helm-controller made from its chart template.
func (r *release) source() (graph.Ref, bool) {
	if c := r.Spec.ChartRef; c != nil {
		return ref(graph.Kind(c.Kind), cmp.Or(c.Namespace, r.Namespace), c.Name), true
	}
	namespace, name, ok := strings.Cut(r.Status.HelmChart, "/")
	return ref(graph.KindHelmChart, namespace, name), ok && !strings.Contains(name, "/")
}

func (r *release) attemptedDigest() string {
	if r.Status.LastAttemptedRevisionDigest == "" && len(r.Status.History) > 0 {
		return r.Status.History[0].OCIDigest
	}
	return r.Status.LastAttemptedRevisionDigest
}

// splitRevision splits "1.2.3@sha256:abc". Either half may stand alone.
func splitRevision(revision string) (name, digest string) {
	if i := strings.LastIndex(revision, "@"); i >= 0 {
		return revision[:i], revision[i+1:]
	}
	if strings.Contains(revision, ":") {
		return "", revision
	}
	return revision, ""
}

// source judges a source. It is ready when its artifact is the one that its spec asks for, even if
// the latest look for a newer one failed: helm-controller uses it then too.
func (j *Judge) source(s *Status, o *source) *Status {
	ready, stalled := o.condition(meta.ReadyCondition), o.condition(meta.StalledCondition)
	wanted := cmp.Or(o.declared.String(), o.Spec.Ref.Tag, "its latest change")
	upstream := ref(graph.Kind(o.Spec.SourceRef.Kind), o.Namespace, o.Spec.SourceRef.Name)
	observed := o.Status.ObservedGeneration == o.Generation || o.kind == flux.KindExternalArtifact
	switch {
	case stalled.Status == metav1.ConditionTrue:
	case o.kind == flux.KindHelmRepository && ready.Status != metav1.ConditionFalse:
		// One of type OCI has no status at all.
		s.ready = true
	case o.Spec.Suspend:
		s.ready = o.fetched()
	default:
		s.ready = observed && o.fetched() && !requested(o.Annotations, o.Status.ReconcileRequestStatus) && !j.trails(o, upstream)
	}
	switch {
	case s.ready && ready.Status == metav1.ConditionFalse:
		return s.in(Retrying, "still offers "+ShortDigest(o.Status.Artifact.Revision)+", but cannot look for anything newer", ready.Message)
	case s.ready:
		return s.in(Phase(RolledOut), strings.TrimSuffix("is ready at "+ShortDigest(o.Status.Artifact.Revision), " at "), "")
	case o.Spec.Suspend:
		return s.end(Suspended, "is suspended, so it does not fetch "+wanted, "")
	}
	if o.kind == graph.KindHelmChart && upstream.Name != "" && ready.Status == metav1.ConditionFalse {
		if from := j.status(upstream); !from.ready && from.Phase != Pending || from.Phase == Retrying {
			return s.wait(waitsFor(from))
		}
	}
	switch {
	// A version that is missing from a repository's index is found once the index is fetched again.
	case stalled.Status == metav1.ConditionTrue && stalled.Reason != "InvalidChartReference":
		return s.end(Failed, "cannot fetch "+wanted+", and Flux will not try again", stalled.Message)
	case ready.Status == metav1.ConditionFalse:
		return s.in(Retrying, "cannot fetch "+wanted, ready.Message)
	}
	return s.in(Pending, "has not yet fetched "+wanted, "")
}

func (o *source) silent() bool {
	return len(o.Status.Conditions) == 0 && o.Status.Artifact.Revision == ""
}

// fetched reports whether the artifact fits the spec. The generations do not tell: a suspended
// source observes a new one and fetches nothing.
func (o *source) fetched() bool {
	name, digest := splitRevision(o.Status.Artifact.Revision)
	asked := o.Spec.Ref
	switch {
	case name == "" && digest == "":
		return false
	case o.kind == graph.KindOCIRepository && asked.Digest != "":
		return digest == asked.Digest
	case o.kind == graph.KindOCIRepository && asked.SemVer == "" && asked.Tag != "":
		return name == asked.Tag
	}
	return !o.declared.Known() || admits(o.declared.Set(), name)
}

// trails reports whether a chart that is built from Git or a bucket has yet to see the newest files.
func (j *Judge) trails(o *source, upstream graph.Ref) bool {
	built := o.Status.ObservedSourceArtifactRevision
	if built == "" || upstream.Kind != flux.KindGitRepository && upstream.Kind != flux.KindBucket {
		return false
	}
	from, ok := get[*source](j, upstream)
	return ok && from.Status.Artifact.Revision != "" && from.Status.Artifact.Revision != built
}

// ShortDigest cuts the digest of a revision or an image, as in "main@sha1:...", to the length that people quote.
func ShortDigest(revision string) string {
	const keep = 12
	i := strings.LastIndex(revision, ":") + 1
	if hash := revision[i:]; len(hash) > keep && isHex(hash) {
		return revision[:i+keep]
	}
	return revision
}
