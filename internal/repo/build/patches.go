package build

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
	"github.com/helmlatch/helmlatch/policy"
)

// patch is a strategic merge or JSON patch, with where it was written.
type patch struct {
	target *types.Selector
	text   []byte
	file   string
	// inline locates the fields of a patch that is a string in another document.
	inline inventory.Locator
}

// followPatches moves the deprecated forms, of which kustomize warns on
// stderr, to current ones that run at the same point. It returns those that became transformers.
//
//nolint:staticcheck // Repositories still use the deprecated fields.
func (p *plan) followPatches(l *layer, o Options) (transformers []string) {
	merges, patches, late := l.PatchesStrategicMerge, l.Patches, l.PatchesJson6902
	l.PatchesStrategicMerge, l.Patches, l.PatchesJson6902 = nil, nil, nil
	for i, merge := range merges {
		entry, at := pathOrPatch(string(merge)), l.locate.Below(fmt.Sprintf("/patchesStrategicMerge/%d", i))
		found, ok := p.loadPatch(l, entry, at, at)
		// Only the old form accepts a file with nothing in it.
		if docs, problems := p.cache.parse("", found.text, yamlfile.Options{}); ok && len(docs)+len(problems) > 0 {
			l.Patches, l.early = append(l.Patches, entry), append(l.early, found)
		}
	}
	for i, entry := range patches {
		p.addPatch(l, entry, l.locate.Below(fmt.Sprintf("/patches/%d", i)))
	}
	for i, added := range o.Overlay.Patches {
		if added.Patch == "" {
			p.report(o.Spec(fmt.Sprintf("/patches/%d", i)), "write the patch inline, under patch, or move the entry to a kustomization.yaml, which may give a path",
				"the entry has no patch, and Flux reads no file for one")
			continue
		}
		entry := types.Patch{Patch: added.Patch}
		if t := added.Target; t != nil {
			id := resid.ResId{Gvk: resid.Gvk{Group: t.Group, Version: t.Version, Kind: t.Kind}, Namespace: t.Namespace, Name: t.Name}
			entry.Target = &types.Selector{ResId: id, LabelSelector: t.LabelSelector, AnnotationSelector: t.AnnotationSelector}
		}
		p.addPatch(l, entry, o.Spec.Below(fmt.Sprintf("/patches/%d", i)))
	}
	for i, entry := range late {
		at := l.locate.Below(fmt.Sprintf("/patchesJson6902/%d", i))
		found, ok := p.loadPatch(l, entry, at.Below("/path"), at.Below("/patch"))
		if !ok {
			continue
		}
		l.late, l.copies = append(l.late, found), append(l.copies, found.copies()...)
		// Replacements run between the two places, and may read what the patch writes.
		if len(l.Replacements) > 0 {
			l.PatchesJson6902 = append(l.PatchesJson6902, entry)
		} else {
			transformers = append(transformers, jsonPatchTransformer(i, entry))
		}
	}
	return transformers
}

// pathOrPatch reads an entry that is either the name of a file or YAML.
func pathOrPatch(entry string) types.Patch {
	if strings.Contains(entry, "\n") || strings.HasPrefix(entry, "{") && strings.HasSuffix(strings.TrimSpace(entry), "}") {
		return types.Patch{Patch: entry}
	}
	return types.Patch{Path: entry}
}

func jsonPatchTransformer(i int, entry types.Patch) string {
	config, _ := json.Marshal(struct { // Strings always encode.
		types.TypeMeta
		Metadata types.ObjectMeta `json:"metadata"`
		Target   *types.Selector  `json:"target,omitempty"`
		Path     string           `json:"path,omitempty"`
		JSONOp   string           `json:"jsonOp,omitempty"`
	}{
		types.TypeMeta{APIVersion: "builtin", Kind: "PatchJson6902Transformer"},
		types.ObjectMeta{Name: fmt.Sprint("patches-json6902-", i)}, entry.Target, entry.Path, entry.Patch,
	})
	return string(config)
}

func (p *plan) addPatch(l *layer, entry types.Patch, at inventory.Locator) {
	if found, ok := p.loadPatch(l, entry, at.Below("/path"), at.Below("/patch")); ok {
		l.Patches, l.early, l.copies = append(l.Patches, entry), append(l.early, found), append(l.copies, found.copies()...)
	}
}

func (p *plan) loadPatch(l *layer, entry types.Patch, path, inline inventory.Locator) (patch, bool) {
	if entry.Path == "" {
		measured, problems := p.cache.measure("", []byte(entry.Patch))
		l.size.add(size{bytes: measured.Bytes})
		for _, problem := range problems {
			p.report(inline(""), problem.Fix, "invalid patch: %s", problem.Message)
		}
		return patch{target: entry.Target, text: []byte(entry.Patch), inline: inline}, len(problems) == 0
	}
	file := p.find(l, entry.Path, path)
	if file == nil {
		return patch{}, false
	}
	text, _ := p.readYAML(l, file)
	// Flux decrypts a patch before it builds. Without the key, this one names no object.
	if bytes.Contains(text, []byte("\nkind: ENC[")) {
		l.partial, l.unreadEdits = true, true
		p.Problems = append(p.Problems, policy.Finding{
			Position: path(""), Rule: policy.IncompleteInput, Message: "the patch " + entry.Path + " is encrypted as a whole, and was not applied", Fix: EncryptedFix,
		})
		return patch{}, false
	}
	p.Patches = append(p.Patches, file.Disk())
	return patch{target: entry.Target, text: text, file: file.Name()}, true
}

// causes reports whether an error of kustomize's is about this patch, and where.
func (p patch) causes(message string) (graph.Position, bool) {
	docs, problems := yamlfile.Read(p.file, p.text, yamlfile.Options{Whole: true})
	if len(problems) > 0 && p.inline != nil {
		return p.inline(""), true
	} else if len(problems) > 0 {
		return problems[0].Position, true
	}
	for _, d := range docs {
		if p.target == nil && strings.Contains(message, d.Kind+".") && strings.Contains(message, "/"+d.Name+".") {
			return p.locator(d)("/metadata/name"), true
		}
		for i, op := range operations(d) {
			if op.Path != "" && (strings.Contains(message+":", op.Path+":") || strings.Contains(message, `"`+op.Path+`"`)) {
				return p.locator(d)(fmt.Sprintf("/%d/path", i)), true
			}
		}
	}
	return graph.Position{}, false
}

func (p patch) locator(d *yamlfile.Document) inventory.Locator {
	if p.inline != nil {
		return p.inline
	}
	return d.Locate
}

// operation is one step of a JSON patch.
type operation struct {
	Op    string         `json:"op"`
	Path  string         `json:"path"`
	From  string         `json:"from"`
	Value jsontext.Value `json:"value"`
}

// operations returns nothing for a strategic merge patch.
func operations(d *yamlfile.Document) []operation {
	var list []operation
	field.Fill(d.JSON, &list)
	return list
}
