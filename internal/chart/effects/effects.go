// Package effects tells whether what a release's post-renderers should bring about is in the
// manifest that Helm has stored, and in the live objects.
//
// Helm stores the manifest only as it is after the post-renderers. So the entries are replayed on
// it, each in a form that changes nothing where it has been applied before, and whatever differs
// in the end is lacking. Comparing only in the end lets a later entry undo an earlier one.
package effects

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/helmlatch/helmlatch/internal/chart/postrender"
	"github.com/helmlatch/helmlatch/internal/lib/yamlguard"
)

const (
	maxManifestBytes = 16 << 20
	// maxWork is how many bytes of objects the replay of one release may go through.
	maxWork = 512 << 20
)

// Verdict is what is wrong with an entry.
type Verdict int

const (
	// Lacking means that the manifest is not as the entry would leave it.
	Lacking Verdict = iota
	// Unmatched means that the entry selects nothing.
	Unmatched
	// Overridden means that the manifest has the effect, and the live object does not.
	Overridden
	// Undecided means that the manifest or the live object cannot tell.
	Undecided
)

// Finding is an effect that is absent, or cannot be seen. It has no value of a Secret.
type Finding struct {
	Verdict Verdict
	// Entry is such as spec.postRenderers[0].kustomize.patches[1].
	Entry string
	// Field, Expected and Found are set where a value of Object differs. Otherwise Cause is a clause about the entry.
	Object, Field, Expected, Found string
	Cause                          string
}

func (f Finding) String() string {
	if f.Cause != "" {
		return f.Entry + " " + f.Cause
	}
	where := "the manifest"
	if f.Verdict == Overridden {
		where = "the live object"
	}
	return fmt.Sprintf("%s: %s of %s should be %s, and %s has %s", f.Entry, f.Field, f.Object, f.Expected, where, f.Found)
}

// Result is what one manifest shows.
type Result struct {
	Findings []Finding
	// patched lists the objects in which effects were found.
	patched []*object
}

// Check holds a release's post-renderers to the manifest and the hooks of a Helm revision.
// An error says why that could not be done, and quotes neither. It is not safe for concurrent use.
func Check(spec *helmv2.HelmReleaseSpec, manifest, hooks string) (*Result, error) {
	entries, err := entriesOf(spec.PostRenderers)
	if err != nil {
		return nil, err
	}
	result, err := replayOn(manifest, spec, entries)
	if err != nil || hooks == "" || spec.PostRenderStrategy == helmv2.PostRenderStrategyNoHooks {
		return result, err
	}
	// Whether hooks are patched by default depends on the version of Flux. So they count only
	// for an entry that can be meant for nothing else.
	unmatched := map[string]bool{}
	for _, f := range result.Findings {
		if f.Verdict == Unmatched {
			unmatched[f.Entry] = true
		}
	}
	if len(unmatched) == 0 {
		return result, nil
	}
	inHooks, err := replayOn(hooks, spec, entries)
	if err != nil {
		inHooks = &Result{}
		for _, e := range entries {
			inHooks.Findings = append(inHooks.Findings, Finding{Verdict: Undecided, Entry: e.name, Cause: "may be for a hook, and the hooks cannot be read"})
		}
	}
	result.Findings = append(
		slices.DeleteFunc(result.Findings, func(f Finding) bool { return f.Verdict == Unmatched }),
		slices.DeleteFunc(inHooks.Findings, func(f Finding) bool { return !unmatched[f.Entry] })...)
	return result, nil
}

var errUnreadable = errors.New("kustomize cannot read its manifest")

// Building a repository turns kustomize's schema off, and a command may have done that first.
var restoreSchema = sync.OnceFunc(openapi.ResetOpenAPI)

func replayOn(manifest string, spec *helmv2.HelmReleaseSpec, entries []*entry) (result *Result, err error) {
	if len(manifest) > maxManifestBytes {
		return nil, fmt.Errorf("its manifest has over %d MiB", maxManifestBytes>>20)
	}
	if err := yamlguard.Check([]byte(manifest)); err != nil {
		return nil, fmt.Errorf("its manifest is beyond a limit: %w", err)
	}
	restoreSchema()
	objects, err := postrender.Parse([]byte(manifest))
	if err != nil {
		return nil, errUnreadable
	}
	defer func() {
		if recover() != nil { // kustomize panics on labels that are no map, for one.
			result, err = nil, errUnreadable
		}
	}()
	r := &replay{manifest: objects, spec: spec, entries: entries, size: len(manifest), byResource: map[*resource.Resource]*object{}}
	return r.run()
}
