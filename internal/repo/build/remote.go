package build

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"sync"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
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
	if len(p.remotes) == 0 || !p.hasUnreadEdits() && !p.patchesAbsentFlux() {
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
	if p.hasUnreadEdits() {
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
