package fix

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/yamledit"
)

const or = " || "

// rangesToWiden finds each of the release's ranges that leaves out the dependency's version.
func (f *fixer) rangesToWiden(n need) (targets []target, err error) {
	for _, d := range rangesOn(n.entries(), n.dependency) {
		if n.declared().Set().SubsetOf(d.Range.Set()) {
			continue
		}
		// A position tells no more than the string, where an annotation is quoted or stands in an inline patch.
		pointer, inside := d.Field+"/version", ""
		if rest, ok := strings.CutPrefix(pointer, annotationPointer); ok {
			pointer, inside = annotationPointer, rest
		}
		p, err := f.written(n, pointer)
		if err != nil {
			return nil, err
		}
		p.pointer += inside
		if written := n.get(p); !written.Exists() || isTemplate(written.Str) {
			return nil, fmt.Errorf("the range %s comes from a variable or a template: widen it there", d.Range)
		}
		targets = append(targets, target{place: p, entry: entry{Version: d.Range.String()}})
	}
	return targets, nil
}

// widenRange keeps what the range took, since the old version runs until Flux has upgraded it.
func widenRange(document []byte, e *edit) ([]byte, error) {
	text, versions := e.entry.Version, lists.Map(e.oneForEachVersion(), need.declared)
	if common := caret(versions...); common != "" {
		text += or + common
	}
	for _, v := range versions {
		if !takes(text, v) {
			text += or + cmp.Or(caret(v), v.String())
		}
	}
	if _, err := graph.ParseRange(text); err != nil {
		return nil, fmt.Errorf("the range cannot be widened (%w): remove the versions that no longer run", err)
	}
	return yamledit.Set(document, e.pointer, text)
}
