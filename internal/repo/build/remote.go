package build

import (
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

	"github.com/helmlatch/helmlatch/internal/repo/manifest"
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

func (p *plan) remote(entry string, at Locator) {
	position := at("")
	// Lists of CRDs run to dozens of addresses: one Problem stands for a file's.
	first, known := p.remotes[position.File]
	if !known {
		first = &remotes{entry: entry, problem: len(p.Problems)}
		p.remotes[position.File] = first
		p.Problems = append(p.Problems, Problem{
			Position: position, Incomplete: true, Message: "the remote file or base " + entry + " was not fetched",
			Fix: "if it holds releases, copy it into the repository or list them as external in a policy",
		})
		return
	}
	first.more++
	p.Problems[first.problem].Message = fmt.Sprintf("the remote file or base %s and %d more were not fetched", first.entry, first.more)
}

// loosenPatches lets a build go on without its remote objects. A patch that
// names an absent object fails; one whose target selects nothing does not.
func (p *plan) loosenPatches() {
	for _, l := range p.layers {
		var patches []types.Patch
		for i, entry := range l.Patches {
			if entry.Target != nil {
				patches = append(patches, entry)
				continue
			}
			docs, _ := manifest.Read("", l.early[i].text, manifest.Options{Whole: true})
			for _, d := range docs {
				id := resid.ResId{Gvk: resid.Gvk{Kind: d.Kind}, Name: regexp.QuoteMeta(d.Name), Namespace: regexp.QuoteMeta(d.Namespace)}
				patches = append(patches, types.Patch{Patch: string(d.JSON), Target: &types.Selector{ResId: id}, Options: entry.Options})
			}
		}
		l.Patches = patches
		p.finish(l)
	}
}

// followFiles drops the remote ones from the files that are not resources or patches.
func (p *plan) followFiles(l *layer) {
	local := func(list string, entries []string) []string {
		var kept []string
		for i, entry := range entries {
			if p.find(l, entry, l.locate.Below(fmt.Sprintf("/%s/%d", list, i))) != nil {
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
		return r.Path != "" && p.find(l, r.Path, l.locate.Below("/replacements")) == nil
	})
	if file, ok := l.OpenAPI["path"]; ok && p.find(l, file, l.locate.Below("/openapi/path")) == nil {
		l.OpenAPI = nil
	}
	p.fullSchema = p.fullSchema || len(l.OpenAPI) > 0
	if len(l.HelmCharts) > 0 {
		p.report(l.locate("/helmCharts"), "helmCharts needs a plugin, and Flux runs none")
	}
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
			p.report(at(""), "invalid entry in %s: %s", list, p.tidy(l, err))
		}
		for _, config := range configs {
			text, err := config.MarshalJSON()
			switch address := downloadIn(text); {
			case err != nil:
				p.report(at(""), "invalid entry in %s: %v", list, err)
			case config.GetApiVersion() != "builtin":
				p.report(at(""), "%s %s needs a plugin, and Flux runs none", config.GetKind(), config.GetName())
			case address != "":
				p.remote(address, at)
			default:
				inlined = append(inlined, string(text))
			}
		}
	}
	return inlined
}

func (p *plan) pluginConfigs(l *layer, entry string, at Locator) ([]*resource.Resource, error) {
	text := []byte(entry)
	if !strings.Contains(entry, "\n") && !strings.HasPrefix(entry, "{") {
		found := p.find(l, entry, at)
		switch {
		case found == nil:
			return nil, nil
		case !found.IsDir():
			text = p.addInput(found, false)
		case p.include(l, found, at) && !p.failed() && l.folders <= maxFolders:
			return p.run(found)
		default:
			return nil, nil
		}
	}
	if problems := aliasProblems("", text); len(problems) > 0 {
		return nil, errors.New(problems[0].Message)
	}
	return provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(text)
}

// downloadIn returns a URL that a built-in plugin with this configuration would fetch.
func downloadIn(config []byte) string {
	var c struct {
		Path, Env, TargetFilePath string
		Paths, Files, Envs        []string
		Replacements              []struct{ Path string }
	}
	_ = json.Unmarshal(config, &c) // The plugin refuses a field of the wrong type.
	paths := slices.Concat(c.Paths, c.Envs, []string{c.Path, c.Env, c.TargetFilePath})
	for _, entry := range c.Files {
		paths = append(paths, fileSource(entry))
	}
	for _, r := range c.Replacements {
		paths = append(paths, r.Path)
	}
	if i := slices.IndexFunc(paths, isURL); i >= 0 {
		return paths[i]
	}
	return ""
}
