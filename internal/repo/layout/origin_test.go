package layout_test

import (
	"fmt"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/internal/repo/layout"
)

func TestOrigin(t *testing.T) {
	const main = `{"branch": "main"}`
	type source struct{ url, ref string }
	// The sources of a group are the same, and differ from all others.
	groups := [][]source{
		{
			{"https://example.com/acme/fleet", main},
			{"https://bot@Example.com/Acme/Fleet.git/", main},
			{"ssh://git@example.com:2222/acme/fleet.git", main},
			{"ssh://git@ssh.example.com:443/acme/fleet", main},
			{"git@example.com:acme/fleet.git", main},
			{"https://example.com/scm/acme/fleet.git", `{"name": "refs/heads/main", "branch": "other"}`},
		},
		{{"https://example.com/acme/fleet", `{}`}, {"https://example.com/acme/fleet", `{"branch": "master"}`}},
		{{"https://example.com/acme/fleet", `{"branch": "Main"}`}},
		{{"https://example.com/acme/fleet", `{"branch": "main", "tag": "v1"}`}, {"https://example.com/acme/fleet", `{"name": "refs/tags/v1"}`}},
		{{"https://example.com/acme/fleet", `{"tag": "main"}`}},
		{{"https://example.com/acme/fleet", `{"branch": "main", "commit": "0a1b"}`}},
		{{"https://example.com/acme/fleet", `{"branch": "main", "semver": "1.x"}`}},
		{{"https://example.com/acme/fleet-private", main}},
		{{"https://example.org/acme/fleet", main}},
		{{"https://dev.azure.com/acme/ops/_git/fleet", main}, {"ssh://git@ssh.dev.azure.com/v3/acme/ops/fleet", main}},
		{{"https://${HOST}/fleet", main}, {"https://${HOST}/fleet.git", main}},
	}
	seen := map[layout.Origin]int{{}: -1}
	for i, group := range groups {
		for j, s := range group {
			origin := layout.OriginOf("GitRepository", gjson.Parse(fmt.Sprintf(`{"url": %q, "ref": %s}`, s.url, s.ref)))
			if other, known := seen[origin]; known != (j > 0) || known && other != i {
				t.Errorf("%v of group %d: known is %v, from group %d", s, i, known, other)
			}
			seen[origin] = i
		}
	}
}
