package fix

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/filesave"
	"github.com/helmlatch/helmlatch/internal/lib/lists"
	"github.com/helmlatch/helmlatch/internal/repo/config"
	"github.com/helmlatch/helmlatch/internal/yamledit"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// mender is one kind of edit.
type mender struct {
	// targets says what to edit for a finding. Its error is the reason to leave that alone.
	targets func(*fixer, need) ([]target, error)
	// write makes one edit in a document's JSON, for all the findings that share its target.
	write func(document []byte, e *edit) ([]byte, error)
	// guardrail is set if the rule is off unless a policy asks for it.
	guardrail bool
	// addsEdges is set if the edit is meant to add a dependency.
	addsEdges bool
}

var menders = map[string]mender{
	"require-constraint":    {targets: (*fixer).annotationFor, write: addRange, guardrail: true},
	"version-mismatch":      {targets: (*fixer).rangesToWiden, write: widenRange},
	"undeclared-dependency": {targets: (*fixer).listFor, write: addEntry, addsEdges: true},
}

// Rules lists the rules whose findings can be mended.
func Rules() []string { return slices.Sorted(maps.Keys(menders)) }

// place is a field of a file. Its pointer may go on into strings that hold YAML.
type place struct {
	// path is the file's real path.
	path     string
	document int
	pointer  string
}

func (p place) at(pointer string) place {
	p.pointer = pointer
	return p
}

// entry is an item of spec.dependsOn or of the annotation.
type entry struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	Version   string `json:"version,omitempty"`
}

// target is what an edit changes. The findings of several clusters or releases can have the same.
type target struct {
	place
	entry entry
	// inJSONPatch is set if place is a list of operations, to which one must be added for the annotation.
	inJSONPatch bool
	// inherited is the annotation that a new one overrides, and so has to repeat.
	inherited string
}

type edit struct {
	target
	needs []need
	// refusal says why the edit was dropped.
	refusal string
}

// file is one that may be edited, as a state has it.
type file struct {
	data []byte
	docs []*yamlfile.Document
}

func (f *fixer) open(s *state, name string) (path string, _ *file, err error) {
	path = config.Real(name)
	if s.files[path] != nil {
		return path, s.files[path], nil
	}
	if f.input.IsForeign(path) {
		return "", nil, fmt.Errorf("it is written in %s, which belongs to another source: run the command there", name)
	}
	data, ok := s.edited[path]
	if !ok {
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			return "", nil, fmt.Errorf("%s is not a regular file", name)
		}
		if data, err = yamlfile.ReadFile(path); err != nil {
			return "", nil, err
		}
		f.read[path] = filesave.Change{Name: name, Old: data}
	}
	docs, _ := yamlfile.Read(name, data, yamlfile.Options{Whole: true}) // The build has reported its faults.
	s.files[path] = &file{data, docs}
	return path, s.files[path], nil
}

// written returns where a field of the release was written.
func (f *fixer) written(n need, pointer string) (place, error) {
	at := n.object.Locate(pointer)
	path, file, err := f.open(n.state, at.File)
	if err != nil {
		return place{}, err
	}
	document, own, found := yamledit.FieldAt(file.docs, at, pointer)
	if !found {
		return place{}, fmt.Errorf("%s is not written out at %s, but made by a variable, a template or a transformer", field.Path(pointer), at)
	}
	return place{path, document, own}, nil
}

// get returns what is written at a place.
func (s *state) get(p place) gjson.Result {
	return yamledit.Get(s.files[p.path].docs[p.document].JSON, p.pointer)
}

// isTemplate reports whether a text holds a variable of Flux or an expression of a ResourceSet.
func isTemplate(text string) bool { return graph.Unresolved(text) || strings.Contains(text, "<<") }

var errEncrypted = errors.New("the document is encrypted with SOPS, and a change would break its checksum")

// apply returns the content of all edited files. It refuses the edits that cannot be written.
func (f *fixer) apply(s *state, edits []*edit) map[string][]byte {
	edited := maps.Clone(s.edited)
	for _, edits := range lists.GroupBy(edits, func(e *edit) string { return e.path }) {
		path := edits[0].path
		if data, err := f.applyTo(s.files[path], edits); err != nil {
			for _, e := range edits {
				e.refusal = cmp.Or(e.refusal, fmt.Sprintf("%s: %v", f.read[path].Name, err))
			}
		} else if data != nil {
			edited[path] = data
		}
	}
	return edited
}

// applyTo returns nil if it made no edit.
func (f *fixer) applyTo(file *file, edits []*edit) ([]byte, error) {
	results := map[int][]byte{}
	for _, e := range edits {
		document, ok := results[e.document]
		if !ok {
			document = file.docs[e.document].JSON
		}
		result, err := f.write(document, e)
		if err == nil {
			result, err = restamp(result, e.needs[0].release.Namespace)
		}
		if gjson.GetBytes(document, "sops.mac").Exists() {
			err = errEncrypted
		}
		if err != nil {
			e.refusal = err.Error()
		} else {
			results[e.document] = result
		}
	}
	if len(results) == 0 {
		return nil, nil
	}
	var changes []yamledit.Edit
	for i, to := range results {
		changes = append(changes, yamledit.Edit{Document: file.docs[i], To: to, KeepLayout: true})
	}
	return yamledit.EditFile(file.data, file.docs, changes)
}
