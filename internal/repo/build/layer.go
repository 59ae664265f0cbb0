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

	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/repo/manifest"
)

// layer is one kustomization.
type layer struct {
	types.Kustomization
	dir    *artifact.Node
	locate Locator
	// text is what kustomize gets to read.
	text                  []byte
	folders               int
	resources, components []*artifact.Node
	// early patches run before names and namespaces change, late ones after.
	early, late []patch
}

// read returns the kustomization of dir as it was written, or an empty one.
func (p *plan) read(dir *artifact.Node) *layer {
	position := manifest.Position{File: dir.Name()}
	l := &layer{dir: dir, folders: 1, locate: func(string) manifest.Position { return position }}
	p.layers[dir] = l
	files := kustomizationFiles(dir)
	if len(files) == 0 {
		return l
	}
	position.File = files[0].Name()
	if len(files) > 1 {
		p.report(position, "the folder has a second kustomization file, %s", files[1].Base())
	}
	data, err := files[0].Read()
	if err != nil {
		p.Problems = append(p.Problems, fileProblem(files[0], err))
		return l
	}
	docs, problems := manifest.Read(position.File, data, manifest.Options{Whole: true})
	if p.fail(problems); len(docs) == 0 {
		return l
	}
	l.locate = docs[0].Locate
	decoder := json.NewDecoder(bytes.NewReader(docs[0].JSON))
	// Flux writes the top file out again, which drops the fields it does not know.
	if len(p.stack) > 0 {
		decoder.DisallowUnknownFields()
	}
	if err := decoder.Decode(&l.Kustomization); err != nil {
		field, message := describeDecoding(err)
		p.report(l.locate(field), "invalid kustomization: %s", message)
	}
	return l
}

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
		p.report(l.locate(""), "invalid kustomization: %v", err)
	}
}
