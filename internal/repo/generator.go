package repo

import (
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
)

// generatorUses returns the folders that an ArtifactGenerator copies from.
func generatorUses(object []byte, namespace string) (uses []pathUse) {
	g, _ := flux.DecodeSpec[flux.GeneratorSpec](object) // What fits is kept.
	for _, a := range g.Artifacts {
		for _, c := range a.Copy {
			from, rest := g.Source(c.From, namespace)
			uses = append(uses, pathUse{from, folderOfPattern(rest)})
		}
	}
	return uses
}

// folderOfPattern returns the folder that holds all that a glob matches.
func folderOfPattern(glob string) string {
	return path.Dir(glob[:strings.IndexAny(glob+"*", "*?[{")] + "x")
}

// recipe returns the copies that make the artifact ref, if the generator o makes it.
func (s *sources) recipe(home *scope, o *inventory.Object, ref flux.SourceRef, depth int) ([]copyStep, bool) {
	g, ok := flux.DecodeSpec[flux.GeneratorSpec](o.JSON)
	if o.Namespace != ref.Namespace || !ok {
		return nil, false
	}
	for _, captures := range s.captures(home, g, o.Namespace, depth) {
		for i, a := range g.Artifacts {
			if strings.ToLower(captures.Replace(a.Name)) != ref.Name {
				continue
			}
			var recipe []copyStep
			for j, c := range a.Copy {
				from, rest := g.Source(captures.Replace(c.From), o.Namespace)
				step := copyStep{
					source: s.find(home, from, depth+1), from: rest, exclude: c.Exclude,
					to:    strings.TrimPrefix(captures.Replace(c.To), "@artifact/"),
					field: fmt.Sprintf("/spec/artifacts/%d/copy/%d/from", i, j),
				}
				// Merging and unpacking are meant for charts and their values, and are not modelled.
				if c.Strategy == "Merge" || c.Strategy == "Extract" {
					step.source = source{gaps: []gap{{path: ".", source: ref}}}
				}
				recipe = append(recipe, step)
			}
			return recipe, len(recipe) > 0
		}
	}
	return nil, false
}

// captures returns the values of spec.pathPattern's {names} for each folder that it matches.
func (s *sources) captures(home *scope, g flux.GeneratorSpec, namespace string, depth int) (all []*strings.Replacer) {
	if g.PathPattern == "" {
		return []*strings.Replacer{strings.NewReplacer()}
	}
	from, pattern := g.Source(g.PathPattern, namespace)
	root := s.find(home, from, depth+1).root
	if root == nil {
		return nil
	}
	pattern = path.Clean(pattern)
	placeholder := regexp.MustCompile(`\{\w+\}`)
	literals := placeholder.Split(pattern, -1)
	for i, literal := range literals {
		literals[i] = strings.ReplaceAll(regexp.QuoteMeta(literal), `\*`, "[^/]*")
	}
	matcher, err := regexp.Compile("^" + strings.Join(literals, "([^/]+)") + "$")
	if err != nil {
		return nil
	}
	for _, folder := range root.Glob(placeholder.ReplaceAllString(pattern, "*")) {
		if values := matcher.FindStringSubmatch(folder.Path()); values != nil && folder.IsDir() {
			var pairs []string
			for i, name := range placeholder.FindAllString(pattern, -1) {
				pairs = append(pairs, name, values[i+1])
			}
			all = append(all, strings.NewReplacer(pairs...))
		}
	}
	return all
}

// imply adds the sources that a cluster has although no manifest need say so: those
// that the user named, and the artifacts of generators.
func (s *sources) imply(sc *scope) {
	for source := range s.given {
		sc.Add(inventory.Unmanaged(source.Ref()))
	}
	for _, o := range sc.generators {
		g, _ := flux.DecodeSpec[flux.GeneratorSpec](o.JSON) // What fits is kept.
		for _, captures := range s.captures(sc, g, o.Namespace, 0) {
			for _, a := range g.Artifacts {
				sc.Add(inventory.Unmanaged(named(string(flux.KindExternalArtifact), o.Namespace, strings.ToLower(captures.Replace(a.Name)))))
			}
		}
	}
}
