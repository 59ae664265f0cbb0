package repo

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/repo/postbuild"
	"github.com/helmlatch/helmlatch/policy"
)

const escapeFix = "write $${...} for text that is no Flux variable, or annotate the object with " + fluxPrefix + "substitute: disabled"

func optsOut(r *inventory.Object) bool {
	return marked(jsonOf(r), "substitute", "disabled", func(a, b string) bool { return a == b }) != ""
}

// substitute replaces the variables of a resource. It reports whether the result is what Flux would get.
func (f postBuild) substitute(r *inventory.Object) (decided bool, placed []postbuild.Placed, problems []policy.Finding) {
	v := f.variables
	if v == nil || !r.Templated || optsOut(r) {
		return true, nil, nil
	}
	whole := r.Whole()
	if !bytes.Contains(whole, []byte("${")) && !bytes.Contains(whole, []byte("$$")) {
		return true, nil, nil
	}
	subject := *r
	subject.Namespace = cmp.Or(r.Namespace, f.namespace)
	problem := policy.Finding{Rule: policy.BuildFailed, Object: cmp.Or(refOf(&subject), refOf(f.applier)), Fix: escapeFix}
	result, made, err := f.substituted(&v.Substitution, whole)
	if err == nil && len(made) != 1 {
		err = errors.New("the result is not one Kubernetes object")
	}
	if err != nil {
		// Nothing says that Flux substitutes in a seed, so a script in a ConfigMap is no fault there.
		if f.applier == nil && r.JSON == nil {
			return false, nil, nil
		}
		problem.Position = r.Locate(f.firstField(whole, func(_ postbuild.Result, err error) bool { return err != nil }))
		cause := err.Error()
		if r.Kind == "Secret" && !errors.Is(err, errNotYAML) {
			cause = cmp.Or(errors.Unwrap(err), err).Error() // The expression is a part of its value.
		}
		problem.Message = fmt.Sprintf("substituting variables in %s %s failed: %s", r.Kind, r.Name, cause)
		problem.Fix = "write a variable as ${NAME}, and text that is none as $${...}"
		if errors.Is(err, errNotYAML) {
			problem.Fix = "Flux puts the value into the YAML as it is: make the quotes that it needs part of the value"
		}
		return false, nil, []policy.Finding{problem}
	}
	if len(result.Unset) > 0 && v.complete && v.strict != inventory.No {
		problem.Position = r.Locate(f.firstField(whole, func(r postbuild.Result, _ error) bool { return len(r.Unset) > 0 }))
		problem.Message = fmt.Sprintf("%s %s uses ${%s}, which Kustomization %s does not set: ", r.Kind, r.Name, strings.Join(result.Unset, "}, ${"), f.applier.ID())
		problem.Fix = "set it in postBuild, or give it a default as in ${NAME:=text}; " + escapeFix
		if v.strict == inventory.Maybe {
			problem.Message += "that fails the build from Flux 2.9 on, and the repository does not show its version"
			problem.Rule, problem.Lacks, problem.SharedCause = policy.IncompleteInput, result.Unset, strings.Join(result.Unset, " ")
			problem.Fix += "; for an older Flux, add to .helmlatch.yaml `strictSubstitution: false`"
		} else {
			problem.Message += "strict substitution fails the build"
		}
		problems = append(problems, problem)
	}
	made[0].Locator, made[0].Private, made[0].UnreadEdits = r.Locator, r.Private || result.Private, r.UnreadEdits
	*r = made[0]
	return !result.Undecided, result.Secrets(), problems
}

var errNotYAML = errors.New("the result is")

func (f postBuild) substituted(s *postbuild.Substitution, object []byte) (postbuild.Result, []inventory.Object, error) {
	text, err := f.cache.YAML(object)
	if err != nil {
		return postbuild.Result{}, nil, err
	}
	result, err := s.Text(text)
	if err != nil {
		return result, nil, err
	}
	read := f.cache.Stream(result.YAML)
	if len(read.Problems) > 0 {
		message := read.Problems[0].Message
		if _, secrets := f.secretsOf(result.Secrets()); secrets != nil {
			message = secrets.Hide(secret.HideQuotes(message))
		}
		err = fmt.Errorf("%w %s", errNotYAML, message)
	}
	return result, read.Resources, err
}

// firstField substitutes each string on its own, to find the one that causes a fault.
func (f postBuild) firstField(object []byte, faulty func(postbuild.Result, error) bool) (first string) {
	trial := f.variables.Substitution
	eachScalar(gjson.ParseBytes(object), "", func(field string, value gjson.Result) {
		if first == "" && strings.Contains(value.Str, "${") {
			if result, _, err := f.substituted(&trial, []byte(`{"field":`+value.Raw+`}`)); faulty(result, err) {
				first = field
			}
		}
	})
	return first
}
