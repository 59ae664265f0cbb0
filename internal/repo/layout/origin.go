package layout

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Origin is what a GitRepository or OCIRepository fetches, in a form that is
// equal however it was written.
type Origin struct{ repository, ref string }

// OriginOf returns the Origin of a source's spec, or the zero one if it does not tell.
func OriginOf(kind string, spec gjson.Result) Origin {
	address, ref := spec.Get("url").Str, spec.Get("ref")
	field := func(name, prefix string) string {
		if value := ref.Get(name).String(); value != "" {
			return prefix + value
		}
		return ""
	}
	// The fields of a ref are in source-controller's order of precedence.
	switch {
	case address == "":
	case kind == "GitRepository":
		return Origin{gitRepository(address), cmp.Or(
			field("commit", "commit "), field("name", ""), field("semver", "semver "),
			field("tag", "refs/tags/"), field("branch", "refs/heads/"), "refs/heads/master",
		)}
	case kind == "OCIRepository":
		return Origin{strings.TrimSuffix(address, "/"), cmp.Or(
			field("digest", "@"), field("semver", "semver "+ref.Get("semverFilter").Str+" "), field("tag", ""), "latest",
		) + " " + spec.Get("layerSelector.mediaType").Str}
	}
	return Origin{}
}

// gitRepository returns host/path, without what differs between ssh and https.
func gitRepository(address string) string {
	address = strings.ToLower(strings.TrimSpace(address))
	if !strings.Contains(address, "://") {
		address = "ssh://" + strings.Replace(address, ":", "/", 1) // git@host:path
	}
	u, err := url.Parse(address)
	if err != nil {
		return strings.TrimSuffix(address, ".git") // It may hold a variable.
	}
	host := u.Hostname()
	for _, prefix := range []string{"www.", "ssh.", "altssh."} {
		host = strings.TrimPrefix(host, prefix)
	}
	// Bitbucket Server has /scm over https. Azure DevOps has /v3 over ssh, and /_git over https.
	path := strings.FieldsFunc(u.Path, func(r rune) bool { return r == '/' })
	if len(path) > 2 && (path[0] == "scm" || path[0] == "v3" && host == "dev.azure.com") {
		path = path[1:]
	}
	path = slices.DeleteFunc(path, func(element string) bool { return element == "_git" })
	return host + "/" + strings.TrimSuffix(strings.Join(path, "/"), ".git")
}
