package build

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/utils"

	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

const (
	// maxFolders bounds the folders that one build visits. Overlays that each
	// include the one below twice would double the work at every level.
	maxFolders = 20_000
	// maxObjects bounds the objects of one build. kustomize compares each with every other.
	maxObjects = 10_000
	// maxBytes bounds the YAML of one build, with what its aliases add.
	maxBytes = 128 << 20
	// maxCopies bounds the copies of fields that one build makes. Each copy of a
	// field into itself doubles it, and kustomize cannot be stopped once it runs.
	maxCopies = 10_000
)

// kustomize has no option for the bytes that one patch may copy. This is the API server's limit.
func init() { jsonpatch.AccumulatedCopySizeLimit = 3 << 20 } //nolint:gochecknoinits // A library's global, which builds read concurrently.

// fieldCopy is a replacement, or a copy or move in a JSON patch.
type fieldCopy struct {
	from, to fieldRef
	at       inventory.Locator
	// count is this copy and the earlier ones that it carries along.
	count int
}

// fieldRef is a field of the objects that a kind and a name select.
type fieldRef struct {
	kind, name string
	path       []string
}

// overlaps reports whether one of the fields may contain the other.
func (a fieldRef) overlaps(b fieldRef) bool {
	anyItem := func(step string) bool { return strings.Trim(step, "0123456789-*") == "" || step[0] == '[' }
	// A name may be empty, a pattern, or the other one with a prefix or suffix.
	selects := func(x, y string) bool { return strings.Contains(y, x) || regexp.QuoteMeta(x) != x }
	n := min(len(a.path), len(b.path))
	return slices.EqualFunc(a.path[:n], b.path[:n], func(x, y string) bool { return x == y || anyItem(x) && anyItem(y) }) &&
		(selects(a.kind, b.kind) || selects(b.kind, a.kind)) && (selects(a.name, b.name) || selects(b.name, a.name))
}

func (p patch) copies() (copies []fieldCopy) {
	if p.target == nil || !bytes.Contains(p.text, []byte("from")) && !bytes.Contains(p.text, []byte(`\`)) {
		return nil
	}
	ref := func(pointer string) fieldRef {
		return fieldRef{p.target.Kind, p.target.Name, strings.Split(pointer, "/")[1:]}
	}
	docs, _ := yamlfile.Read(p.file, p.text, yamlfile.Options{Whole: true})
	for _, d := range docs {
		for i, op := range operations(d) {
			if op.Op == "copy" || op.Op == "move" {
				copies = append(copies, fieldCopy{from: ref(op.From), to: ref(op.Path), at: p.locator(d).Below(fmt.Sprintf("/%d", i))})
			}
		}
	}
	return copies
}

func replacementCopies(r types.Replacement, at inventory.Locator) (copies []fieldCopy) {
	for _, target := range r.Targets {
		if r.Source == nil || target == nil || target.Select == nil {
			continue
		}
		from := fieldRef{r.Source.Kind, r.Source.Name, utils.SmarterPathSplitter(r.Source.FieldPath, ".")}
		for _, path := range target.FieldPaths {
			if target.Options != nil && target.Options.Delimiter != "" {
				path += ".*" // The copy becomes one part of the string.
			}
			copies = append(copies, fieldCopy{from: from, to: fieldRef{target.Select.Kind, target.Select.Name, utils.SmarterPathSplitter(path, ".")}, at: at})
		}
	}
	return copies
}

// size is how much work a folder is for kustomize.
type size struct{ folders, objects, bytes int }

// add stops just beyond the limits, since sizes can double at each level.
func (s *size) add(other size) {
	*s = size{min(s.folders+other.folders, maxFolders+1), min(s.objects+other.objects, maxObjects+1), min(s.bytes+other.bytes, maxBytes+1)}
}

// checkLimits reports a folder that is too much work for kustomize.
func (p *plan) checkLimits(top *layer) {
	switch {
	case top.size.folders > maxFolders:
		p.report(top.locate(""), "split it among several Flux Kustomizations", "the build includes more than the limit of %d folders", maxFolders)
	case top.size.objects > maxObjects:
		p.tooLarge = true
		p.report(top.locate(""), "split the folder among several Flux Kustomizations: the time of a build grows with the square of its objects, in Flux too",
			"the build has more than the limit of %d objects", maxObjects)
	case top.size.bytes > maxBytes:
		p.tooLarge = true
		p.report(top.locate(""), "use fewer aliases, or split the folder among several Flux Kustomizations",
			"the build has more than the limit of %d MiB of YAML, with what aliases and generators add", maxBytes>>20)
	default:
		p.checkCopies(top)
	}
}

func (p *plan) checkCopies(top *layer) {
	total := 0
	// As in kustomize, a component works on what its parent has so far, and a base does not.
	var count func(l *layer, made []fieldCopy) []fieldCopy
	count = func(l *layer, made []fieldCopy) []fieldCopy {
		for _, entry := range l.resources {
			if entry.IsDir() {
				made = append(made, count(p.layers[entry], nil)...)
			}
		}
		for _, component := range l.components {
			made = count(p.layers[component], made)
		}
		for i := 0; i < len(l.copies) && total <= maxCopies; i++ {
			c, around := l.copies[i], 1
			for _, earlier := range made {
				if overlaps := earlier.to.overlaps(c.from); overlaps && len(earlier.to.path) > len(c.from.path) {
					c.count += earlier.count
				} else if overlaps {
					around = max(around, earlier.count)
				}
			}
			c.count += around
			if made, total = append(made, c), total+c.count; total > maxCopies {
				p.report(c.at(""), "copy no field into itself", "patches and replacements make more than the limit of %d copies of fields", maxCopies)
			}
		}
		return made
	}
	count(top, nil)
}
