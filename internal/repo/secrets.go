package repo

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/repo/postbuild"
)

// carries reports whether one of the values of Secrets has gone into a text.
func carries(text string, secrets []string) bool {
	return slices.ContainsFunc(secrets, func(value string) bool { return !secret.IsTrivial(value) && strings.Contains(text, value) })
}

// secretsOf returns the values of Secrets that may be in an object, given what substitution put there.
func (f postBuild) secretsOf(placed []postbuild.Placed) (values []string, set *secret.Set) {
	if len(f.secrets)+len(placed) == 0 {
		return nil, nil
	}
	// Hiding a shorter one wherever it stands would garble other names, so only the name that it went into is hidden.
	const minAlone = 12
	values, set = slices.Clone(f.secrets), secret.Of(f.secrets...)
	for _, p := range placed {
		if len(p.Value) >= minAlone || p.Name == p.Value {
			set.Add(p.Value)
		} else {
			set.AddAs(p.Name, p.Masked)
		}
		values = append(values, p.Value, p.Name)
	}
	slices.Sort(values)
	return slices.Compact(values), set
}

// noteSecrets tells the output which values of Secrets are in the fields of an object that it may show.
func (f postBuild) noteSecrets(o *inventory.Object, set *secret.Set) {
	if set == nil {
		return
	}
	for _, text := range []string{o.APIVersion, o.Kind, o.Namespace, o.Name} {
		f.hidden.AddFound(set, text)
	}
	if api := apis.Of(o.APIVersion, o.Kind); apis.Defines(api) {
		names := gjson.GetBytes(o.Whole(), "[spec.group,spec.names.kind,spec.version,spec.versions.#.name]")
		eachScalar(names, "", func(_ string, name gjson.Result) { f.hidden.AddFound(set, name.String()) })
	}
	eachScalar(gjson.ParseBytes(o.JSON), "", func(field string, value gjson.Result) {
		// A variable is followed to where it is used. A short label is mostly a word such as prod, which other names share.
		const maxShortLabel = 5
		if text := value.String(); !strings.HasPrefix(field, "/spec/postBuild/substitute/") && (len(text) > maxShortLabel || !strings.Contains(field, "/labels/")) {
			f.hidden.AddFound(set, text)
		}
		f.hidden.AddFound(set, field)
	})
}
