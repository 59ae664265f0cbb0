package build

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// followFiles drops the remote ones from the files that are not resources or patches.
func (p *plan) followFiles(l *layer) {
	local := func(list string, entries []string) []string {
		var kept []string
		for i, entry := range entries {
			if file := p.find(l, entry, l.locate.Below(fmt.Sprintf("/%s/%d", list, i))); file != nil {
				p.readYAML(l, file)
				kept = append(kept, entry)
			}
		}
		return kept
	}
	generator := func(list string, i int, g *types.GeneratorArgs) {
		g.EnvSources = local(fmt.Sprintf("%s/%d/envs", list, i), g.EnvSources)
		var kept []string
		for j, entry := range g.FileSources {
			// A downloaded dashboard or script has no bearing on any release.
			at := l.locate.Below(fmt.Sprintf("/%s/%d/files/%d", list, i, j))
			if file := fileSource(entry); !isURL(file) && p.findData(l, file, at) {
				kept = append(kept, entry)
			}
		}
		g.FileSources = kept
	}
	l.Crds, l.Configurations = local("crds", l.Crds), local("configurations", l.Configurations)
	for i := range l.ConfigMapGenerator {
		generator("configMapGenerator", i, &l.ConfigMapGenerator[i].GeneratorArgs)
	}
	for i := range l.SecretGenerator {
		generator("secretGenerator", i, &l.SecretGenerator[i].GeneratorArgs)
	}
	l.Replacements = slices.DeleteFunc(l.Replacements, func(r types.ReplacementField) bool {
		return !p.loadReplacement(l, r, l.locate.Below("/replacements"))
	})
	for _, v := range l.Vars { //nolint:staticcheck // Repositories still use vars.
		if v.ObjRef.Kind == "Secret" {
			p.copiedFields = append(p.copiedFields, v.FieldRef.FieldPath)
		}
	}
	if entry, ok := l.OpenAPI["path"]; ok {
		if file := p.find(l, entry, l.locate.Below("/openapi/path")); file == nil {
			l.OpenAPI = nil
		} else {
			p.readYAML(l, file)
		}
	}
	p.ownSchema = p.ownSchema || len(l.OpenAPI) > 0
	if len(l.HelmCharts) > 0 {
		p.report(l.locate("/helmCharts"), "install the chart with a HelmRelease", "helmCharts needs a plugin, and Flux runs none")
	}
}

// findData reports whether a generator's file is at hand, and counts it towards the limits.
func (p *plan) findData(l *layer, entry string, at inventory.Locator) bool {
	file := p.find(l, entry, at)
	if file != nil {
		data, _ := p.cache.read(file) // kustomize reports the error.
		l.size.add(size{bytes: len(data)})
	}
	return file != nil
}

// loadReplacement notes the copies that an entry of replacements makes. It returns false if its file is not at hand.
func (p *plan) loadReplacement(l *layer, entry types.ReplacementField, at inventory.Locator) bool {
	list := []types.Replacement{entry.Replacement}
	if entry.Path != "" {
		file := p.find(l, entry.Path, at)
		if file == nil {
			return false
		}
		// The file has one replacement or a list. kustomize reports anything else.
		if text, _ := p.readYAML(l, file); yaml.Unmarshal(text, &list[0]) != nil {
			_ = yaml.Unmarshal(text, &list)
		}
	}
	for _, r := range list {
		l.copies = append(l.copies, replacementCopies(r, at)...)
		if r.Source != nil && cmp.Or(r.Source.Kind, "Secret") == "Secret" {
			p.copiedFields = append(p.copiedFields, r.Source.FieldPath)
		}
	}
	return true
}

// fileSource returns the path of a generator's "path" or "key=path".
func fileSource(entry string) string {
	if _, file, ok := strings.Cut(entry, "="); ok && !isURL(entry) {
		return file
	}
	return entry
}

// inlinePlugins replaces each entry with the configurations that it yields,
// since those of the built-in plugins name files too.
func (p *plan) inlinePlugins(l *layer, list string, entries []string) []string {
	var inlined []string
	for i, entry := range entries {
		at := l.locate.Below(fmt.Sprintf("/%s/%d", list, i))
		configs, err := p.pluginConfigs(l, entry, at)
		if err != nil {
			p.report(at(""), kustomizationFix, "invalid entry in %s: %s", list, tidy(l.dir, err, secret.OfYAML(entry)))
		}
		for _, config := range configs {
			text, err := config.MarshalJSON()
			switch {
			case err != nil:
				p.report(at(""), kustomizationFix, "invalid entry in %s: %v", list, err)
			case config.GetApiVersion() != "builtin":
				p.report(at(""), "use one of kustomize's built-in kinds, or commit the plugin's output", "%s %s needs a plugin, and Flux runs none", config.GetKind(), config.GetName())
			case p.loadPlugin(l, text, at):
				inlined = append(inlined, string(text))
			}
		}
	}
	return inlined
}

func (p *plan) pluginConfigs(l *layer, entry string, at inventory.Locator) (_ []*resource.Resource, err error) {
	defer catchPanic(&err)
	text := []byte(entry)
	if pathOrPatch(entry).Path != "" {
		found := p.find(l, entry, at)
		switch {
		case found == nil:
			return nil, nil
		case !found.IsDir():
			text, _ = p.readYAML(l, found)
		case !p.include(l, found, at):
			return nil, nil
		default:
			if p.checkLimits(p.layers[found]); p.failed() || l.size.folders > maxFolders {
				return nil, nil
			}
			return p.run(p.layers[found])
		}
	}
	if _, problems := yamlfile.Measure("", text); len(problems) > 0 {
		return nil, errors.New(problems[0].Message)
	}
	defer lockSchema(false)()
	return provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(text)
}

// loadPlugin checks the files and patches that a built-in plugin would read with
// this configuration. It returns false if the plugin must not run.
func (p *plan) loadPlugin(l *layer, config []byte, at inventory.Locator) bool {
	var c struct {
		Path, Patch, Patches, JSONOp, TargetFilePath string
		Paths, Files, Envs                           []string
		Target                                       *types.Selector
		Replacements                                 []types.ReplacementField
	}
	_ = json.Unmarshal(config, &c) // As the plugin does, this ignores case. It refuses a field of the wrong type.
	paths := c.Envs
	for _, entry := range c.Files {
		paths = append(paths, fileSource(entry))
	}
	if slices.ContainsFunc(paths, func(entry string) bool { return !p.findData(l, entry, at) }) {
		return false
	}
	patches := []types.Patch{{Path: c.Path}, {Path: c.TargetFilePath}, {Patch: c.Patch}, {Patch: c.Patches}, {Patch: c.JSONOp}}
	for _, entry := range c.Paths {
		patches = append(patches, pathOrPatch(entry))
	}
	for _, entry := range patches {
		entry.Target = c.Target
		found, ok := p.loadPatch(l, entry, at, at)
		if l.copies = append(l.copies, found.copies()...); !ok {
			return false
		}
	}
	return !slices.ContainsFunc(c.Replacements, func(r types.ReplacementField) bool { return !p.loadReplacement(l, r, at) })
}
