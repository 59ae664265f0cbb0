package report

import (
	"fmt"

	"github.com/helmlatch/helmlatch/internal/check"
)

// guardrailsOf returns a line for each policy of a cluster, and one for its webhooks if it is a live one.
func guardrailsOf(c check.Summary) (lines []string) {
	for _, p := range c.Policies {
		lines = append(lines, fmt.Sprintf("policy %s matches %s", p.Name, count(p.Releases, "release")))
	}
	if c.Webhooks == "" {
		return lines
	}
	return append(lines, map[string]string{
		"enforce":   "the webhooks enforce",
		"audit":     "the webhooks only audit: they refuse nothing and add no gates",
		"absent":    "the webhooks are absent: no write is checked or gets its gates",
		"partial":   "one of the two webhook configurations is absent: apply helmlatch's manifests again",
		"down":      "the webhooks are registered, but no replica is running",
		"forbidden": "you may not read the webhook configurations, so whether they enforce is not known",
		"unknown":   "the webhooks are registered, but their paths do not say whether they enforce",
	}[string(c.Webhooks)])
}
