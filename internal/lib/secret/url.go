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
	// It may also hold what ends an address in markup. A port is followed by a closing tag or quote, as in host:443</td>.
	rawLogin = regexp.MustCompile(`://[^\s"<>/:@]*:(?:\d*<|(?:<|\d*(?:[^\s\d"</@]|<[^\s"/@]))(?:[^\s"@]|"\w)*)@(?:[^\s"/]*@)?`)
	// A message that was cut short may end before the @.
	cutLogin  = regexp.MustCompile(`^[^/@]*(\.\.\.|…)`)
	parameter = regexp.MustCompile(`([?&](?:amp;)?|\\u0026)([\w.-]+)=([^&#'\\]+)`)
	// An address may lack its scheme, as a remote base does, or have a slip in it. The host tells it from image:tag@digest.
	bareLogin   = regexp.MustCompile(`(?i)[\w.%-]+:(?:[^\s"<\\@/:]|<[^\s"\\/])(?:[^\s"<\\]|<[^\s"\\/])*<?@((?:[\w-]+\.)+[a-z]{2,}\b)`)
	bareAddress = regexp.MustCompile(`(?i)\w\.[a-z]{2,}[:/][\w./~%-]+\?(?:[^\s"<>\\]|\\u0026)+`)
	// kustomizeParameters are those of a remote base. Any other may be a token.
	kustomizeParameters = []string{"ref", "version", "timeout", "submodules"}
)

// HideURLs returns a text without the logins and the queries' values of its URLs.
func HideURLs(text string) string {
	if strings.Contains(text, "://") {
		text = address.ReplaceAllStringFunc(rawLogin.ReplaceAllString(text, "://"+Mask+"@"), hideURL)
	}
	if strings.Contains(text, "@") {
		text = bareLogin.ReplaceAllString(text, Mask+"@$1")
	}
	if strings.Contains(text, "?") {
		text = bareAddress.ReplaceAllStringFunc(text, hideQuery)
	}
	return text
}

func hideURL(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	// A token may stand in place of the user, but not with ssh.
	if user := login.FindString(rest); user != "" && (strings.Contains(user, ":") || !strings.HasSuffix(scheme, "ssh")) {
		rest = Mask + "@" + rest[len(user):]
	}
	return scheme + "://" + hideQuery(cutLogin.ReplaceAllString(rest, Mask+"$1"))
}

func hideQuery(url string) string {
	return parameter.ReplaceAllStringFunc(url, func(pair string) string {
		if parts := parameter.FindStringSubmatch(pair); !slices.Contains(kustomizeParameters, parts[2]) {
			return parts[1] + parts[2] + "=" + Mask
		}
		return pair
	})
}
