package patchtext

import (
	"errors"
	"fmt"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/helmlatch/helmlatch/graph"
)

const maxFieldBytes, maxTargetBytes = 4 << 10, 128 << 10

// targetField is a field of a patch's target.
type targetField struct {
	name, text string
	selector   bool
}

func fieldsOf(t *graph.PatchTarget) []targetField {
	if t == nil {
		return nil
	}
	return slices.DeleteFunc([]targetField{
		{"group", t.Group, false}, {"version", t.Version, false}, {"kind", t.Kind, false},
		{"namespace", t.Namespace, false}, {"name", t.Name, false},
		{"annotationSelector", t.AnnotationSelector, true}, {"labelSelector", t.LabelSelector, true},
	}, func(f targetField) bool { return f.text == "" })
}

func (b *budget) judgeTarget(f targetField) *graph.PatchVerdict {
	if len(f.text) > maxFieldBytes || b.targetBytes+len(f.text) > maxTargetBytes {
		return unjudged(fmt.Errorf("a release's targets are parsed up to %d bytes a field and %d in all", maxFieldBytes, maxTargetBytes))
	}
	b.targetBytes += len(f.text)
	if f.selector {
		if _, err := labels.Parse(f.text); err != nil {
			return &graph.PatchVerdict{Fault: graph.BadPatchTarget, Cause: err.Error(), Fix: "write a selector as for kubectl -l, such as app=web,tier!=db"}
		}
		return nil
	}
	// Folding the case of a range of Unicode takes milliseconds for a few bytes.
	if strings.ContainsFunc(f.text, func(r rune) bool { return r > unicode.MaxASCII }) ||
		slices.ContainsFunc([]string{`\p`, `\P`, `\x`}, func(escape string) bool { return strings.Contains(f.text, escape) }) {
		return unjudged(errors.New("only patterns that keep to ASCII are parsed"))
	}
	// kustomize compiles this very expression. Only parsing can fail, and compiling would multiply out each {n}.
	_, err := syntax.Parse("^(?:"+f.text+")$", syntax.Perl)
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		return &graph.PatchVerdict{
			Fault: graph.BadPatchTarget, Cause: fmt.Sprintf("kustomize reads %.100q as a regular expression: %s", f.text, bad.Code),
			Fix: "write .* for any text, or leave the field out to match all",
		}
	}
	return nil
}
