package build

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
	"github.com/helmlatch/helmlatch/policy"
)

// isURL is kustomize's own test for a file to download.
func isURL(entry string) bool {
	u, err := url.Parse(entry)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https")
}

var gitAddress = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(git::|[a-z+]+://|[a-z][a-z0-9-]*@[^/:]+[/:]|github\.com[/:])`)
})

func isRemote(entry string) bool { return isURL(entry) || gitAddress().MatchString(entry) }

// remotes counts the addresses in one file.
type remotes struct {
	entry         string
	problem, more int
}

func (p *plan) remote(entry string, at inventory.Locator) {
	position := at("")
	// Lists of CRDs run to dozens of addresses: one finding stands for a file's.
	first, known := p.remotes[position.File]
	if !known {
		first = &remotes{entry: entry, problem: len(p.Problems)}
		p.remotes[position.File] = first
		p.Problems = append(p.Problems, policy.Finding{
			Position: position, Rule: policy.IncompleteInput, Message: "the remote file or base " + entry + " was not fetched",
			Lacks: []string{entry}, Fix: "if it holds releases, copy it into the repository", Quiet: true,
		})
		return
	}
	first.more++
	p.Problems[first.problem].Lacks = append(p.Problems[first.problem].Lacks, entry)
	p.Problems[first.problem].Message = fmt.Sprintf("the remote file or base %s and %d more were not fetched", first.entry, first.more)
}

// IsFluxKind reports whether a kind, with no group, is one that makes up the graph.
func IsFluxKind(kind string) bool {
	return slices.Contains([]graph.Kind{graph.KindRelease, graph.KindKustomization, graph.KindResourceSet}, graph.Kind(kind))
}

// weighRemotes ends the quiet about remote files that may change the objects at hand, or that hold a Flux object which is patched here.
func (p *plan) weighRemotes() {
	if len(p.remotes) == 0 || p.unreadEdits == 0 && !p.patchesAbsentFlux() {
		return
	}
	for _, r := range p.remotes {
		p.Problems[r.problem].Quiet = false
	}
}

func (p *plan) patchesAbsentFlux() bool {
	built := map[[2]string]bool{}
	for _, r := range p.Resources {
		built[[2]string{r.Kind, r.Name}], built[[2]string{r.Kind}] = true, true
	}
	absent := func(kind, name string) bool { return IsFluxKind(kind) && !built[[2]string{kind, name}] }
	for _, l := range p.layers {
		if !l.partial {
			continue
		}
		for _, patch := range slices.Concat(l.early, l.late) {
			if patch.target != nil {
				// One with no name is meant for whatever there is.
				if patch.target.Name != "" && absent(patch.target.Kind, "") {
					return true
				}
			} else if docs, _ := p.cache.parse("", patch.text, yamlfile.Options{}); slices.ContainsFunc(docs, func(d *yamlfile.Document) bool { return absent(d.Kind, d.Name) }) {
				return true
			}
		}
	}
	return false
}

// loosenPatches lets a build go on without its remote objects. A patch that
// names an absent object fails; one whose target selects nothing does not.
// Unless all is set, a kustomization that has all of its objects keeps its patches.
func (p *plan) loosenPatches(all bool) {
	for _, l := range p.layers {
		if !all && !l.mayLackObjects() {
			continue
		}
		var patches []types.Patch
		for i, entry := range l.Patches {
			if entry.Target != nil {
				patches = append(patches, entry)
				continue
			}
			docs, _ := yamlfile.Read("", l.early[i].text, yamlfile.Options{Whole: true})
			for _, d := range docs {
				id := resid.ResId{Gvk: resid.Gvk{Kind: d.Kind}, Name: regexp.QuoteMeta(d.Name), Namespace: regexp.QuoteMeta(d.Namespace)}
				patches = append(patches, types.Patch{Patch: string(d.JSON), Target: &types.Selector{ResId: id}, Options: entry.Options})
			}
		}
		l.Patches = patches
		p.finish(l)
	}
}

// mayLackObjects is true of a component too, which is given the objects of its parent.
func (l *layer) mayLackObjects() bool { return l.partial || l.Kind == types.ComponentKind }

// failsRegardless reports whether a build fails in the same way without all that may
// need an object that was left out. It spoils the plan for another build.
func (p *plan) failsRegardless(top *layer, err error) bool {
	if p.unreadEdits > 0 {
		return false
	}
	changes := func(g types.GeneratorArgs) bool { return g.Behavior == "merge" || g.Behavior == "replace" }
	for _, l := range p.layers {
		if l.mayLackObjects() {
			l.Replacements, l.Vars, l.Transformers, l.Generators = nil, nil, nil, nil //nolint:staticcheck // Repositories still use vars.
			l.ConfigMapGenerator = slices.DeleteFunc(slices.Clone(l.ConfigMapGenerator), func(g types.ConfigMapArgs) bool { return changes(g.GeneratorArgs) })
			l.SecretGenerator = slices.DeleteFunc(slices.Clone(l.SecretGenerator), func(g types.SecretArgs) bool { return changes(g.GeneratorArgs) })
			p.finish(l)
		}
	}
	again := p.output(top)
	return fmt.Sprint(cmp.Or(again.invalid, again.err)) == err.Error()
}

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
			if file := fileSource(entry); !isURL(file) && p.find(l, file, at) != nil {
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
	if entry, ok := l.OpenAPI["path"]; ok {
		if file := p.find(l, entry, l.locate.Below("/openapi/path")); file == nil {
			l.OpenAPI = nil
		} else {
			p.readYAML(l, file)
		}
	}
	p.fullSchema = p.fullSchema || len(l.OpenAPI) > 0
	if len(l.HelmCharts) > 0 {
		p.report(l.locate("/helmCharts"), "install the chart with a HelmRelease", "helmCharts needs a plugin, and Flux runs none")
	}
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
			if p.checkLimits(p.layers[found]); p.failed() || l.folders > maxFolders {
				return nil, nil
			}
			return p.run(p.layers[found], p.files(l))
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
		Path, Patch, Patches, JSONOp, Env, TargetFilePath string
		Paths, Files, Envs                                []string
		Target                                            *types.Selector
		Replacements                                      []types.ReplacementField
	}
	_ = json.Unmarshal(config, &c) // As the plugin does, this ignores case. It refuses a field of the wrong type.
	paths := slices.Concat(c.Paths, c.Envs, []string{c.Env, c.TargetFilePath})
	for _, entry := range c.Files {
		paths = append(paths, fileSource(entry))
	}
	if i := slices.IndexFunc(paths, isURL); i >= 0 {
		p.remote(paths[i], at)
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
