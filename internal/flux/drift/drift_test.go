package drift_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/flux/drift"
)

// release is a stored release at a glance. Its digests are letters.
type release struct {
	digest, stamped, observed, after string
	// history reads "3:deployed:rollback 2:failed", the newest first.
	history            string
	ready              string
	failures, upgrades int
	remediated         bool
	suspended, inexact bool
}

const (
	afterV1 = "apps/web.v1@monday"
	afterV2 = "apps/web.v2@monday"
)

func (r release) object() *flux.Object {
	o := &flux.Object{
		Node:          &graph.Release{Node: graph.Node{Suspended: r.suspended}},
		PostRendering: flux.PostRendering{Digest: r.digest, Stamped: r.stamped, After: r.after, Inexact: r.inexact},
		Status: flux.Status{
			ObservedDigest: r.observed, Failures: r.failures, UpgradeFailures: r.upgrades,
			Conditions: []flux.Condition{{Type: "Ready", Status: r.ready}},
		},
	}
	if r.remediated {
		o.Status.Conditions = append(o.Status.Conditions, flux.Condition{Type: "Remediated", Status: "True", Reason: "RollbackSucceeded"})
	}
	for text := range strings.FieldsSeq(r.history) {
		fields := strings.Split(text+":", ":")
		version, _ := strconv.Atoi(fields[0])
		o.Status.History = append(o.Status.History, flux.Revision{
			Namespace: "apps", Name: "web", FirstDeployed: "monday", Version: version, Status: fields[1], Action: fields[2],
		})
	}
	return o
}

func TestOfBeforeAnAttempt(t *testing.T) {
	for _, c := range []struct {
		name    string
		release release
		want    drift.State
		reason  string
	}{
		{"no post-renderers", release{}, drift.InSync, "no post-renderers"},
		{"no stamp", release{digest: "a", observed: "a", history: "1:deployed"}, drift.Unstamped, "no digest"},
		{"a stale stamp", release{digest: "b", stamped: "a", observed: "b"}, drift.Unstamped, "stale"},
		{"a stamp left over", release{stamped: "a"}, drift.Unstamped, "stale"},
		{"created or restored", release{digest: "a", stamped: "a"}, drift.Pending, "not acted"},
		{"changed", release{digest: "b", stamped: "b", observed: "a", after: afterV1, history: "1:deployed", ready: "True"}, drift.Pending, "not acted"},
		{"removed", release{observed: "a", history: "1:deployed"}, drift.Pending, "not acted"},
		{"suspended", release{digest: "b", stamped: "b", observed: "a", suspended: true}, drift.Pending, "suspended"},
		{"of a newer Flux", release{digest: "b", stamped: "b", observed: "a", inexact: true}, drift.Pending, "cannot be compared"},
	} {
		if got, reason := drift.Of(c.release.object()); got != c.want || !strings.Contains(reason, c.reason) {
			t.Errorf("%s: got %s (%s), want %s (%s)", c.name, got, reason, c.want, c.reason)
		}
	}
}

func TestOfAfterAnAttempt(t *testing.T) {
	for _, c := range []struct {
		name    string
		release release
		want    drift.State
		reason  string
	}{
		{"installed or adopted", release{history: "1:deployed", ready: "True"}, drift.InSync, "revision 1"},
		{"changed before the install", release{after: "none", history: "1:deployed", ready: "True"}, drift.InSync, "revision 1"},
		{"upgraded", release{after: afterV1, history: "2:deployed 1:superseded", ready: "True"}, drift.InSync, "revision 2"},
		{"upgraded, then suspended", release{after: afterV1, history: "2:deployed", suspended: true}, drift.InSync, "revision 2"},
		{"reinstalled", release{after: "apps/web.v7@sunday", history: "1:deployed", ready: "True"}, drift.InSync, "revision 1"},
		{"renamed", release{after: "apps/old.v7@monday", history: "1:deployed", ready: "True"}, drift.InSync, "revision 1"},
		{"a later upgrade failed", release{after: afterV1, history: "3:failed 2:deployed", ready: "False", failures: 1}, drift.InSync, "revision 2"},
		{"a later upgrade was rolled back", release{after: afterV1, history: "4:deployed:rollback 3:failed 2:superseded", upgrades: 1}, drift.InSync, "revision 4"},
		{"the retry succeeded", release{after: afterV1, history: "4:deployed:upgrade 3:superseded:rollback", ready: "True"}, drift.InSync, "revision 4"},

		{"upgrading", release{after: afterV1, history: "1:deployed", ready: "Unknown"}, drift.Pending, "is acting"},
		{"installing", release{}, drift.Pending, "is acting"},

		{"Ready with no revision", release{after: afterV1, history: "1:deployed", ready: "True", failures: 1}, drift.NotApplied, "Flux reports Ready"},
		{"Ready once the count is reset", release{after: afterV1, history: "1:deployed", ready: "True"}, drift.NotApplied, "Flux reports Ready"},
		{"rendering failed", release{after: afterV1, history: "1:deployed", ready: "False", failures: 4}, drift.NotApplied, "before Helm"},
		{"trying again", release{after: afterV1, history: "1:deployed", ready: "Unknown", failures: 1}, drift.NotApplied, "before Helm"},
		{"the install did not render", release{ready: "False", failures: 1}, drift.NotApplied, "before Helm"},
		{"the install failed", release{history: "1:failed", ready: "False", failures: 1}, drift.NotApplied, "revision 1, which carried them"},
		{"the upgrade failed", release{after: afterV1, history: "2:failed 1:deployed", ready: "False", failures: 1}, drift.NotApplied, "revision 2, which carried them"},
		{"an earlier upgrade failed", release{after: afterV2, history: "2:failed 1:deployed", ready: "False", failures: 1}, drift.NotApplied, "before Helm"},
		{"rolled back", release{after: afterV1, history: "3:deployed:rollback 2:failed 1:superseded", upgrades: 1}, drift.NotApplied, "rolled back"},
		{"rolled back twice", release{after: afterV1, history: "5:deployed:rollback 4:failed 3:superseded:rollback", upgrades: 2}, drift.NotApplied, "rolled back"},
		{"rolled back by an older Flux", release{after: afterV1, history: "3:deployed 2:failed 1:superseded", remediated: true}, drift.NotApplied, "rolled back"},
	} {
		c.release.digest, c.release.stamped, c.release.observed = "b", "b", "b"
		if got, reason := drift.Of(c.release.object()); got != c.want || !strings.Contains(reason, c.reason) {
			t.Errorf("%s: got %s (%s), want %s (%s)", c.name, got, reason, c.want, c.reason)
		}
	}
}

func TestOfAFluxThatRecordsOnlyASuccess(t *testing.T) {
	for _, c := range []struct {
		name, digest, history string
		generation            int64
		want                  drift.State
	}{
		{"stalled", "b", "2:failed 1:deployed", 2, drift.NotApplied},
		{"rendering failed", "b", "1:deployed", 2, drift.NotApplied},
		{"their removal failed", "", "2:failed 1:deployed", 2, drift.NotApplied},
		{"deployed, and its tests failed", "b", "2:deployed 1:superseded", 2, drift.InSync},
		{"the failure is of the spec before", "b", "2:failed 1:deployed", 3, drift.Pending},
	} {
		o := release{digest: c.digest, stamped: c.digest, observed: "a", after: afterV1, history: c.history, ready: "False", failures: 1}.object()
		o.Generation, o.Status.AttemptedGeneration = c.generation, 2
		if got, reason := drift.Of(o); got != c.want {
			t.Errorf("%s: got %s (%s), want %s", c.name, got, reason, c.want)
		}
	}
}

func TestAfter(t *testing.T) {
	const history = "2:failed 1:deployed"
	for _, c := range []struct {
		name string
		old  *release
		to   string
		want string
	}{
		{"created", nil, "a", ""},
		{"changed", &release{digest: "a", stamped: "a", observed: "a", after: "none", history: history}, "b", afterV2},
		{"added", &release{history: history}, "a", afterV2},
		{"changed before the install", &release{digest: "a", stamped: "a"}, "b", "none"},
		{"unchanged", &release{digest: "a", stamped: "a", observed: "a", after: afterV1, history: history}, "a", afterV1},
		{"unchanged and not yet observed", &release{digest: "a", stamped: "a", history: history}, "a", ""},
		{"removed", &release{digest: "a", stamped: "a", observed: "a", after: afterV1, history: history}, "", ""},
		{"undone before Flux saw it", &release{digest: "b", stamped: "b", observed: "a", after: afterV2, history: history}, "a", ""},
		{"first stamped", &release{digest: "a", observed: "a", history: history}, "a", ""},
		{"first stamped while a change waits", &release{digest: "b", observed: "a", history: history}, "b", afterV2},
		{"stamped late, with the record of an earlier change", &release{digest: "b", stamped: "a", observed: "a", after: afterV1, history: history}, "b", afterV2},
	} {
		var old *flux.Object
		if c.old != nil {
			old = c.old.object()
		}
		if got := drift.After(release{digest: c.to, after: "forged"}.object(), old); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
