package fix

import (
	"errors"
	"strings"

	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/yamledit"
)

// listFor finds the spec.dependsOn that is in force, which a patch replaces whole, or else makes one in the base.
func (f *fixer) listFor(n need) ([]target, error) {
	if n.in.Graph.Release(n.dependency) == nil {
		return nil, errors.New("no release provides the CRDs, so order the Kustomizations as check --charts advises")
	}
	exists := field.At(n.object.JSON, listPointer).Exists()
	pointer := "/kind"
	if exists {
		pointer = listPointer
	}
	p, err := f.written(n, pointer)
	if err != nil {
		return nil, err
	}
	if !exists {
		p.pointer = strings.TrimSuffix(p.pointer, pointer) + listPointer
	}
	added := entry{Name: n.dependency.Name}
	if n.dependency.Namespace != n.release.Namespace {
		added.Namespace = n.dependency.Namespace
	}
	return []target{{place: p, entry: added}}, nil
}

func addEntry(document []byte, e *edit) ([]byte, error) {
	return yamledit.Set(document, e.pointer+"/-", e.entry)
}
