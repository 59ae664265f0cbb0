package config

import (
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/bmatcuk/doublestar/v4"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/repo/layout"
	"github.com/helmlatch/helmlatch/internal/repo/postbuild"
)

const (
	maxExcludes = 200
	// maxWildcards bounds the backtracking of one glob.
	maxWildcards = 8
)

func sortedKeys(m map[string]string) []string { return slices.Sorted(maps.Keys(m)) }

// validate checks the values, without looking at the disk.
func (f *File) validate() error {
	var errs []error
	require := func(ok bool, pointer, format string, args ...any) {
		if !ok && len(errs) < maxErrors {
			errs = append(errs, f.Errorf(pointer, format, args...))
		}
	}
	require(len(f.Exclude) <= maxExcludes, "/exclude", "more than the limit of %d entries", maxExcludes)
	for i, written := range f.Exclude {
		glob, at := path.Clean(strings.TrimPrefix(written, "/")), field.Join("/exclude", i)
		require(doublestar.ValidatePattern(glob), at, "%q is not a valid glob", written)
		require(glob != "." && !slices.Contains(strings.Split(glob, "/"), ".."), at, "want a glob below the file's folder, as in archive/**")
		require(!strings.HasPrefix(glob, "!"), at, "a glob cannot be negated")
		require(strings.Count(glob, "*")+strings.Count(glob, "{") <= maxWildcards, at, "more than the limit of %d wildcards", maxWildcards)
		f.Exclude[i] = glob
	}
	for _, name := range sortedKeys(f.Sources) {
		_, ok := layout.ParseSource(name)
		require(ok, field.Join("/sources", name), "want Kind/namespace/name, with a Kind of %s", layout.SourceKinds)
	}
	for _, name := range sortedKeys(f.Vars) {
		require(postbuild.IsName(name), field.Join("/vars", name), "a variable's name has only letters, digits and _, with no digit first")
	}
	for i, a := range f.Accept {
		at := field.Join("/accept", i)
		require(strings.Trim(a.Input, "*/ ") != "", at+"/input", "name a URL, a Kind/namespace/name, a variable or a file")
		require(strings.TrimSpace(a.Reason) != "", at+"/reason", "say why this part may stay unchecked")
		f.Accept[i].compile()
	}
	if version := f.Charts.KubeVersion; version != "" {
		_, err := semver.NewVersion(version)
		require(err == nil && strings.Contains(version, "."), "/charts/kubeVersion", "%q is not a version such as 1.34.0", version)
	}
	for i, group := range f.Charts.ProvidedAPIs {
		require(len(validation.IsDNS1123Subdomain(group)) == 0, field.Join("/charts/providedAPIs", i), "%q is not an API group such as cert-manager.io", group)
	}
	for _, from := range sortedKeys(f.Charts.Mirrors) {
		// The pointer stops short of the key, which may hold a password.
		require(isRegistry(from) && isRegistry(f.Charts.Mirrors[from]), "/charts/mirrors",
			"want oci://, https:// or http:// and a host on both sides, with no credentials or query")
	}
	return join(errs)
}

func isRegistry(address string) bool {
	u, err := url.Parse(address)
	return err == nil && slices.Contains([]string{"oci", "https", "http"}, u.Scheme) && u.Host != "" && u.User == nil && u.RawQuery+u.Fragment == ""
}
