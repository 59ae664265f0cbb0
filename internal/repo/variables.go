package repo

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/flux"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/repo/postbuild"
	"github.com/helmlatch/helmlatch/policy"
)

// variables is what a Kustomization's postBuild loads.
type variables struct {
	postbuild.Substitution
	// complete is set if Flux loads these variables and no others.
	complete bool
	// strict says whether a variable that is not set fails the build.
	strict inventory.Answer
	// invalid has a finding for each name that Flux refuses.
	invalid []policy.Finding
}

// plain returns the postBuild of a step that substitutes nothing.
func (b builder) plain(s *step) postBuild {
	return postBuild{
		cache: b.Cache, hidden: b.Secrets, namespace: b.Namespace, certain: b.sources.isWholeCluster(),
		applier: s.object, private: s.object.Private, remote: s.target != s.home, metadata: s.spec.CommonMetadata,
	}
}

// postBuild gathers a Kustomization's variables from the objects known so far.
func (b builder) postBuild(s *step) postBuild {
	o, p := s.object, s.spec.PostBuild
	f := b.plain(s)
	// The applier's patches, prefixes and namespace go into its objects. Its variables are followed one by one.
	if len(o.Secrets) > 0 {
		spec := strings.Replace(valueAt(o.JSON, "/spec").Raw, valueAt(o.JSON, "/spec/postBuild").Raw, "", 1)
		f.secrets = slices.DeleteFunc(slices.Clone(o.Secrets), func(value string) bool { return !carries(spec, []string{value}) })
	}
	f.final = f.certain && (o.Final || !graph.Unresolved(string(o.JSON)))
	if p == nil {
		f.variableFix = fmt.Sprintf("Kustomization %s has no spec.postBuild, so Flux substitutes nothing: add one", o.ID())
		return f
	}
	v := &variables{complete: f.final}
	v.Secret, v.Private = map[string]bool{}, map[string]bool{}
	for _, from := range p.SubstituteFrom {
		complete := s.home.entries(named(from.Kind, o.Namespace, from.Name), 0, func(e entry) {
			v.define(o, e.name, e.text, e.from, "/"+e.field)
			v.Secret[e.name] = from.Kind == "Secret" || carries(e.text, e.from.Secrets)
			v.Private[e.name] = from.Kind == "Secret" || e.from.Private
		})
		v.complete = v.complete && complete
	}
	for _, name := range slices.Sorted(maps.Keys(p.Substitute)) {
		v.define(o, name, p.Substitute[name], o, "/spec/postBuild/substitute")
		v.Secret[name] = carries(p.Substitute[name], o.Secrets)
	}
	loaded := len(v.Values) > 0 || p.SubstituteStrategy == "Always"
	if !loaded && (len(p.SubstituteFrom) == 0 || v.complete && len(b.Vars) == 0) {
		f.variableFix = fmt.Sprintf("the spec.postBuild of Kustomization %s loads no variable, so Flux substitutes nothing, defaults included: add a variable", o.ID())
		return f
	}
	for name, value := range b.Vars {
		if own, set := v.Values[name]; !set || postbuild.IsEncrypted(own) || own == encrypted {
			v.set(name, value)
			v.Private[name] = b.PrivateVars[name]
		}
	}
	for _, value := range v.Values {
		f.final = f.final && !strings.Contains(value, "${")
	}
	if f.variables = v; v.complete {
		v.strict = s.home.installed().StrictSubstitution()
		if b.StrictSubstitution != nil {
			v.strict = inventory.AnswerOf(*b.StrictSubstitution)
		}
		v.UnsetIsEmpty = v.strict == inventory.No
	}
	return f
}

// inputs returns text that changes whenever the result of postBuild may.
func (f postBuild) inputs() string {
	if v := f.variables; v != nil {
		return fmt.Sprintf("%v %v %v %v %v %q %v", f.certain, f.final, f.private, v.complete, v.strict, v.Values, v.Private)
	}
	return fmt.Sprint(f.certain, f.final, f.private)
}

func (v *variables) define(user *inventory.Object, name, value string, holder *inventory.Object, parent string) {
	v.set(name, value)
	switch {
	case name == "" || graph.Unresolved(name) || postbuild.IsEncrypted(value) && postbuild.IsName(name):
		v.complete = false
	case !postbuild.IsName(name):
		subject := fmt.Sprintf("%.80q", name)
		if holder.Is(flux.KindSecret) { // kustomize makes a key of each further line of a value in an env file.
			subject = "a key of " + holder.Ref().String()
		}
		v.invalid = append(v.invalid, policy.Finding{
			Rule: policy.BuildFailed, Position: holder.Locate(field.Join(parent, name)), Object: refOf(user),
			Message: subject + " is not a valid name for a variable, so Flux refuses every substitution that loads it",
			Fix:     "use only letters, digits and _, with no digit first; or move the key to an object that substituteFrom does not name",
		})
	}
}

func (v *variables) set(name, value string) {
	if v.Values == nil {
		v.Values = map[string]string{}
	}
	v.Values[name] = strings.ReplaceAll(value, "\n", "")
}
