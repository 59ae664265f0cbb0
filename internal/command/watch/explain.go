package watch

import (
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
)

// Explain judges a release for a person, and looks further than a watch needs to. One that
// does not exist is an error, unless a Kustomization has failed to apply it.
func (j *Judge) Explain(id graph.ID) (*Status, error) {
	j.withNested = true
	if err := j.Require(id); err != nil {
		// Flux names the first object that fails, and applies none of the others.
		failed := slices.DeleteFunc(j.kustomizations(), func(k kustomization) bool { return !k.stuck() || !k.names(id) && !k.refused() })
		if _, unread := j.reader.Get(graph.Ref{Kind: graph.KindRelease, ID: id}); unread != nil || len(failed) == 0 {
			return nil, err
		}
	}
	s := j.inspected(j.Release(id))
	return s, j.Err()
}

// names reports whether k's failure is about a release.
func (k kustomization) names(id graph.ID) bool {
	return strings.Contains(k.failure(), string(graph.KindRelease)+"/"+id.String()+" ")
}

// nested returns the releases in r's chart that Helm is waiting for.
func (j *Judge) nested(r *release, phase Phase) (waits []Wait) {
	action := map[Phase]string{Installing: "install", Upgrading: "upgrade"}[phase]
	if !j.withNested || action == "" || slices.Contains(r.node.SkipsWait, action) {
		return nil
	}
	for _, child := range j.releases() {
		if parent, ok := flux.AppliedBy(graph.KindRelease, child.Labels); !ok || parent != r.Ref() || child.ready() {
			continue
		}
		on := &Status{Ref: child.Ref(), Fix: "remove that dependency, or set disableWait on the install and upgrade of " + r.node.ID.String()}
		if !child.node.DependsOn(r.node.ID) {
			on = j.status(child.Ref())
		} else {
			on.in(Waiting, "depends on "+r.Name+" in turn, so neither can become ready", "")
		}
		waits = append(waits, Wait{Verb: "waits for its nested release", On: on})
	}
	return waits
}
