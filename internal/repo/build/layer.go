package build

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// layer is one kustomization.
type layer struct {
	types.Kustomization
	dir    *artifact.Node
	locate inventory.Locator
	// text is what kustomize gets to read.
	text []byte
	// size counts a base each time that it is included.
	size                  size
	resources, components []*artifact.Node
	// texts has what was read of the resources that are files: an exported commit is gone when a position is asked for.
	texts map[*artifact.Node][]byte
	// early patches run before names and namespaces change, late ones after.
	early, late []patch
	copies      []fieldCopy
	// generated is set if the folder has no kustomization file, and Flux would write one.
	generated bool
	// partial is set if something in it or below it was left out.
	partial bool
	// unreadEdits is set if that was a patch, a component or a plugin of its own.
	unreadEdits bool
}

// read returns the kustomization of dir as it was written, or an empty one.
func (p *plan) read(dir *artifact.Node) *layer {
	position := graph.Position{File: dir.Name()}
	l := &layer{dir: dir, size: size{folders: 1}, texts: map[*artifact.Node][]byte{}, locate: func(string) graph.Position { return position }}
	p.layers[dir], p.shown[mounted(dir)], p.order = l, dir, append(p.order, l)
	files := kustomizationFiles(dir)
	if len(files) == 0 {
		return l
	}
	position.File = files[0].Name()
	if len(files) > 1 {
		p.report(position, "keep one of them", "the folder has a second kustomization file, %s", files[1].Base())
	}
	data, err := p.cache.read(files[0])
	if err != nil {
		p.Problems = append(p.Problems, fileProblem(files[0], err))
		return l
	}
	docs, problems := p.cache.parse(position.File, data, yamlfile.Options{Whole: true})
	if p.fail(problems...); len(docs) == 0 {
		return l
	}
	l.locate = docs[0].Locate
	// This is how kustomize reads it: unlike an API server, it ignores the case of keys.
	decoder := json.NewDecoder(bytes.NewReader(docs[0].JSON))
	// Flux writes the top file out again, which drops unknown fields and quotes a number that stands for a string.
	if len(p.stack) > 0 {
		decoder.DisallowUnknownFields()
	} else if yaml.Unmarshal(docs[0].JSON, &l.Kustomization) == nil {
		return l
	}
	if err := decoder.Decode(&l.Kustomization); err != nil {
		field, message := describeDecoding(err)
		p.report(l.locate(field), kustomizationFix, "invalid kustomization: %s", message)
	}
	return l
}

const kustomizationFix = "correct the field's spelling, indentation or type, or remove it"

func describeDecoding(err error) (field, message string) {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return "/" + strings.ReplaceAll(wrong.Field, ".", "/"), fmt.Sprintf("%s cannot be a YAML %s", cmp.Or(wrong.Field, "it"), wrong.Value)
	}
	message = strings.TrimPrefix(err.Error(), "json: ")
	return "/" + strings.Trim(strings.TrimPrefix(message, "unknown field "), `"`), message
}

// finish writes the copy that kustomize reads. It leaves out what only orders
// or annotates the output, and respells what kustomize would warn of on stderr.
func (p *plan) finish(l *layer) {
	k := l.Kustomization
	k.SortOptions, k.BuildMetadata = nil, nil
	k.MetaData = &types.ObjectMeta{Name: "not-empty"}
	if labels := k.CommonLabels; labels != nil { //nolint:staticcheck // Repositories still use it.
		k.Labels = append(slices.Clip(k.Labels), types.Label{Pairs: labels, IncludeSelectors: true})
		k.CommonLabels = nil //nolint:staticcheck // As above.
	}
	var err error
	if l.text, err = json.Marshal(k); err != nil {
		p.report(l.locate(""), kustomizationFix, "invalid kustomization: %v", err)
	}
}
