package secret

import (
	"regexp"
	"slices"
	"strings"
)

var (
	address = regexp.MustCompile(`(?i)[a-z][a-z0-9+.-]*://(?:[^\s"<>\\]|\\\S)+`)
	// A password may hold a slash that nobody escaped, but host:443/chart@digest has none.
	login = regexp.MustCompile(`^(?:[^/:@]*:(?:\d*[^\d/].*)|[^/]*)@`)
	// A message that was cut short may end before the @.
	cutLogin  = regexp.MustCompile(`^[^/@]*(\.\.\.|…)`)
	parameter = regexp.MustCompile(`([?&](?:amp;)?|\\u0026)([\w.-]+)=([^&#'\\]+)`)
	// kustomizeParameters are those of a remote base. Any other may be a token.
	kustomizeParameters = []string{"ref", "version", "timeout", "submodules"}
)

// HideURLs returns a text without the logins and the queries' values of its URLs.
func HideURLs(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	return address.ReplaceAllStringFunc(text, func(url string) string {
		scheme, rest, _ := strings.Cut(url, "://")
		// A token may stand in place of the user, but not with ssh.
		if user := login.FindString(rest); user != "" && (strings.Contains(user, ":") || !strings.HasSuffix(scheme, "ssh")) {
			rest = Mask + "@" + rest[len(user):]
		}
		rest = cutLogin.ReplaceAllString(rest, Mask+"$1")
		return scheme + "://" + parameter.ReplaceAllStringFunc(rest, func(pair string) string {
			if parts := parameter.FindStringSubmatch(pair); !slices.Contains(kustomizeParameters, parts[2]) {
				return parts[1] + parts[2] + "=" + Mask
			}
			return pair
		})
	})
}
