package repo

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

// generator is an ArtifactGenerator.
type generator struct {
	Spec struct {
		Sources []struct {
			Alias string
			layout.Source
		}
		PathPattern string
		Artifacts   []struct {
			Name string
			Copy []struct {
				From, To, Strategy string
				Exclude            []string
			}
		}
	}
}

// split takes "@alias/path" apart.
func (g generator) split(from, namespace string) (layout.Source, string) {
	alias, rest, _ := strings.Cut(strings.TrimPrefix(from, "@"), "/")
	for _, s := range g.Spec.Sources {
		if s.Alias == alias {
			s.Namespace = cmp.Or(s.Namespace, namespace)
			return s.Source, rest
		}
	}
	return layout.Source{Kind: "GitRepository", Namespace: namespace, Name: alias}, rest
}

// generatorUses returns the folders that an ArtifactGenerator copies from.
func generatorUses(object []byte, namespace string) (uses []pathUse) {
	var g generator
	_ = json.Unmarshal(object, &g) // What fits is kept.
	for _, a := range g.Spec.Artifacts {
		for _, c := range a.Copy {
			from, rest := g.split(c.From, namespace)
			uses = append(uses, pathUse{from, path.Dir(rest[:strings.IndexAny(rest+"*", "*?[{")] + "x")})
		}
	}
	return uses
}

// recipe returns the copies that make the artifact ref, if the generator o makes it.
func (w *walk) recipe(home *scope, o Object, ref layout.Source, depth int) ([]copyStep, bool) {
	var g generator
	if o.Namespace != ref.Namespace || json.Unmarshal(o.JSON, &g) != nil {
		return nil, false
	}
	for _, captures := range w.captures(home, g, o.Namespace, depth) {
		for i, a := range g.Spec.Artifacts {
			if strings.ToLower(captures.Replace(a.Name)) != ref.Name {
				continue
			}
			var recipe []copyStep
			for j, c := range a.Copy {
				from, rest := g.split(captures.Replace(c.From), o.Namespace)
				step := copyStep{
					source: w.source(home, from, depth+1), from: rest, exclude: c.Exclude,
					to:    strings.TrimPrefix(captures.Replace(c.To), "@artifact/"),
					field: fmt.Sprintf("/spec/artifacts/%d/copy/%d/from", i, j),
				}
				// Merging and unpacking are meant for charts and their values, and are not modelled.
				if c.Strategy == "Merge" || c.Strategy == "Extract" {
					step.source = source{gaps: []gap{{".", ref}}}
				}
				recipe = append(recipe, step)
			}
			return recipe, len(recipe) > 0
		}
	}
	return nil, false
}

// captures returns the values of spec.pathPattern's {names} for each folder that it matches.
func (w *walk) captures(home *scope, g generator, namespace string, depth int) (all []*strings.Replacer) {
	if g.Spec.PathPattern == "" {
		return []*strings.Replacer{strings.NewReplacer()}
	}
	from, pattern := g.split(g.Spec.PathPattern, namespace)
	root := w.source(home, from, depth+1).root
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
