// Package patchtext finds the post-renderer patches that can never work, whatever the chart, with bounded work.
package patchtext

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux/limits"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/lib/yamlguard"
)

// Judge returns the faults of a release's patches, and the parts that were not judged. Each is a Patch with a Verdict,
// whose Field and Text are those of the patch or of a field of its target. One that has a Verdict already keeps it.
func Judge(patches []graph.Patch) (faulty []graph.Patch) {
	b := newBudget()
	report := func(field, text string, v *graph.PatchVerdict) {
		if v != nil {
			v.Cause, v.Fix = limits.Cut(v.Cause, limits.Message), limits.Cut(v.Fix, limits.Message)
			faulty = append(faulty, graph.Patch{Field: field, Text: text, Verdict: v})
		}
	}
	for i, p := range patches {
		if p.Verdict != nil {
			faulty = append(faulty, p)
			continue
		}
		if i == limits.Patches {
			report(p.Field, p.Text, unjudged(fmt.Errorf("it and those after it are beyond the limit of %d patches", limits.Patches)))
			break
		}
		for _, f := range fieldsOf(p.Target) {
			report(strings.TrimSuffix(p.Field, "/patch")+"/target/"+f.name, f.text, b.judgeTarget(f))
		}
		report(p.Field, p.Text, b.judgeText(p))
	}
	return faulty
}

func unjudged(cause error) *graph.PatchVerdict {
	return &graph.PatchVerdict{Unjudged: true, Cause: cause.Error()}
}

func (b *budget) judgeText(p graph.Patch) *graph.PatchVerdict {
	parsed, err := b.parse(strings.TrimSpace(p.Text))
	if yamlguard.Refused(err) {
		return unjudged(err)
	}
	if err != nil {
		if secret.InYAML([]byte(p.Text)) {
			err = errors.New(secret.HideQuotes(err.Error()))
		}
		// Versions of kustomize differ in whether they trim a patch, which shifts its first line.
		if strings.TrimLeftFunc(p.Text, unicode.IsSpace) != p.Text {
			if whole, wholeErr := b.parse(p.Text); wholeErr == nil && len(whole.Operations)+len(whole.Objects) > 0 {
				return &graph.PatchVerdict{
					Fault: graph.InapplicablePatch, Cause: "kustomize removes the white space at its start, and then: " + err.Error(),
					Fix: "write it as block YAML whose first line is not indented",
				}
			}
		}
		return &graph.PatchVerdict{Cause: err.Error()}
	}
	switch err := checkOperations(parsed.Operations); {
	case err != nil:
		return &graph.PatchVerdict{Cause: err.Error()}
	case len(parsed.Operations) > 0 && p.Target == nil:
		return &graph.PatchVerdict{Cause: "a list of operations needs a target"}
	case len(parsed.Objects) > 1 && p.Target != nil:
		return &graph.PatchVerdict{
			Cause: fmt.Sprintf("it has %d objects, and kustomize takes one under a target", len(parsed.Objects)),
			Fix:   "give each object an entry of patches, or remove the target",
		}
	}
	if v := judgePaths(parsed.Operations, p.Target); v != nil || !parsed.truncated {
		return v
	}
	return &graph.PatchVerdict{
		Fault: graph.TruncatedPatch, Cause: "kustomize ignores the documents after a list of operations",
		Fix: "join the lists, or give each document an entry of patches",
	}
}

// checkOperations finds what kustomize refuses only once it has an object to patch.
func checkOperations(operations jsonpatch.Patch) error {
	for i, operation := range operations {
		op := operation.Kind()
		_, noPath := operation.Path()
		_, noFrom := operation.From()
		switch {
		case operation["op"] == nil:
			return fmt.Errorf("operation %d has no op", i+1)
		case !slices.Contains([]string{"add", "remove", "replace", "move", "copy", "test"}, op):
			return fmt.Errorf("operation %d has the unknown op %s", i+1, *operation["op"])
		case noPath != nil:
			return fmt.Errorf("operation %d has no path", i+1)
		case noFrom != nil && (op == "move" || op == "copy"):
			return fmt.Errorf("operation %d has no from", i+1)
		}
	}
	return nil
}
