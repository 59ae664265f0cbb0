package rollout

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fluxcd/pkg/apis/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/live"
)

// chart is what a release's source asks it to run.
type chart struct {
	source   *live.Source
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
	notes     []string
}

func chartOf(c *Snapshot, r *live.Release) chart {
	source, readable := read[*live.Source](c, r.Chart)
	ch := chart{source: source, declared: r.Version, digest: r.Config.Digest, attempted: true}
	switch {
	case !r.HasChartRef:
	case source != nil:
		ch.declared, ch.digest = source.Version, source.Asks.Digest
	case !readable:
		ch.notes = []string{fmt.Sprintf("cannot read %s, so a new chart there would go unnoticed", r.Chart)}
	case r.Ready():
		ch.notes = []string{fmt.Sprintf("%s does not exist, so Flux will not keep it Ready", r.Chart)}
	default:
		ch.awaited = c.status(r.Chart)
	}
	attempt := cmp.Or(r.Status.LastAttemptedRevision, r.Newest("deployed").ChartVersion)
	if ch.digest != "" {
		ch.declared, ch.tag = graph.Declared{}, ch.declared
		ch.attempted = cmp.Or(r.AttemptedDigest(), ch.digest) == ch.digest
	} else if ch.declared.Known() && attempt != "" {
		ch.attempted = live.Admits(ch.declared.Set(), attempt)
	}
	ch.version = ch.declared.String()
	// A source that has never reported has nothing to add to an exact version.
	if source == nil || source.Silent() && ch.attempted && attempt != "" && (ch.declared.Exact() != nil || ch.digest != "") {
		return ch
	}
	if status := c.status(r.Chart); !status.ready {
		ch.awaited = status
		return ch
	}

	version, digest := live.SplitRevision(source.Artifact.Revision)
	_, err := graph.ParseVersion(version)
	isVersion := err == nil
	if isVersion && ch.digest == "" && (!ch.declared.Known() || live.Admits(ch.declared.Set(), version)) {
		ch.version = live.PlainVersion(version)
	}
	switch {
	case digest != "" && r.AttemptedDigest() != "":
		ch.attempted = ch.attempted && digest == r.AttemptedDigest()
	case digest == "" && isVersion && attempt != "":
		// A chart from Git can differ from the last in its build metadata alone.
		ch.attempted = ch.attempted && strings.TrimPrefix(version, "v") == strings.TrimPrefix(attempt, "v")
	}
	return ch
}

// judgeSource calls a source ready when its artifact is the one that its spec asks for, even if
// the latest look for a newer one failed: helm-controller uses it then too.
func judgeSource(c *Snapshot, s *Status, o *live.Source) *Status {
	ready, stalled := o.Condition(meta.ReadyCondition), o.Condition(meta.StalledCondition)
	failing := ready.Status == metav1.ConditionFalse
	wanted, offered := cmp.Or(o.Version.String(), o.Asks.Tag, "its latest change"), live.Short(o.Artifact.Revision)
	switch {
	case stalled.Status == metav1.ConditionTrue:
	case o.Kind == flux.KindHelmRepository && !failing:
		s.ready = true // One of type OCI has no status at all.
	default:
		s.ready = o.Fetched() && (o.Suspended || o.Observed && !o.Requested && !trails(c, o))
	}
	switch {
	case s.ready && failing:
		return s.in(Retrying, "still offers "+offered+", but cannot look for anything newer", ready.Message)
	case s.ready:
		return s.in(Phase(RolledOut), strings.TrimSuffix("is ready at "+offered, " at "), "")
	case o.Suspended:
		return s.end(Suspended, "is suspended, so it does not fetch "+wanted, "")
	}
	if o.Kind == graph.KindHelmChart && failing {
		if from := c.status(o.From); !from.ready && from.Phase != Pending || from.Phase == Retrying {
			return s.wait(waitsFor(from))
		}
	}
	switch {
	// A version that is missing from a repository's index is found once the index is fetched again.
	case stalled.Status == metav1.ConditionTrue && stalled.Reason != "InvalidChartReference":
		return s.end(Failed, "cannot fetch "+wanted+", and Flux will not try again", stalled.Message)
	case failing:
		return s.in(Retrying, "cannot fetch "+wanted, ready.Message)
	}
	return s.in(Pending, "has not yet fetched "+wanted, "")
}

// trails reports whether a chart that is built from other sources has yet to see their newest files.
func trails(c *Snapshot, o *live.Source) bool {
	if inputs, current := inputsOf(c, o); inputs != nil {
		return !current
	}
	if o.BuiltFrom == "" || o.From.Kind != flux.KindGitRepository && o.From.Kind != flux.KindBucket {
		return false
	}
	from := get[*live.Source](c, o.From)
	return from != nil && from.Artifact.Revision != "" && from.Artifact.Revision != o.BuiltFrom
}

// inputsOf returns the sources from which an ExternalArtifact is generated, and whether it was made
// from them as they are now. There are none if any of that cannot be read.
func inputsOf(c *Snapshot, o *live.Source) (inputs []*live.Source, current bool) {
	if o.From.Kind != flux.KindArtifactGenerator {
		return nil, false
	}
	if g := get[*live.Generator](c, o.From); g != nil {
		return g.Inputs(func(ref graph.Ref) *live.Source { return get[*live.Source](c, ref) })
	}
	return nil, false
}
