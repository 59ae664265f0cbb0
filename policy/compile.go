package policy

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmlatch/helmlatch/internal/celrule"
	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/suggest"
)

// Compile validates a policy and compiles its expressions. Its error joins one
// for each field at fault, which starts with that field's path.
func Compile(source *HelmReleasePolicy) (*Policy, error) {
	c := &compiler{Policy: &Policy{name: source.Name, spec: source.Spec, rules: map[string]RuleConfig{}}}
	for _, r := range builtins {
		c.known = append(c.known, r.ID)
	}
	c.compileMatch()
	c.compileRules()
	c.compileCustom()
	for i, id := range c.spec.Waivable {
		c.ruleID(field.Join("/spec/waivable", i), id)
	}
	for i, pattern := range c.spec.External {
		c.releasePattern(field.Join("/spec/external", i), pattern)
	}
	c.compileExemptions()
	if err := errors.Join(c.errs...); err != nil {
		return nil, err
	}
	return c.Policy, nil
}

type compiler struct {
	*Policy
	known []string
	errs  []error
}

func (c *compiler) fail(pointer, format string, args ...any) {
	c.errs = append(c.errs, &field.Error{Field: pointer, Cause: fmt.Sprintf(format, args...)})
}

func (c *compiler) compileMatch() {
	for i, pattern := range c.spec.Match.Namespaces {
		c.namespacePattern(field.Join("/spec/match/namespaces", i), pattern)
	}
	c.selector = c.labelSelector("/spec/match/selector", c.spec.Match.Selector)
	c.namespaceSelector = c.labelSelector("/spec/match/namespaceSelector", c.spec.Match.NamespaceSelector)
}

func (c *compiler) labelSelector(pointer string, source *metav1.LabelSelector) labels.Selector {
	if source == nil {
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(source)
	if err != nil {
		c.fail(pointer, "%v", err)
	}
	return selector
}

func (c *compiler) compileRules() {
	for _, id := range slices.Sorted(maps.Keys(c.spec.Rules)) {
		config, pointer := c.spec.Rules[id], field.Join("/spec/rules", id)
		if !c.ruleID(pointer, id) {
			continue
		}
		c.rules[id] = config
		guardrail := builtins[slices.Index(c.known, id)].Direct == Off
		c.action(pointer+"/action", config.Action, guardrail || config.InBatch == "")
		c.action(pointer+"/inBatch", config.InBatch, false)
		if config.Allow != nil && id != crossNamespace {
			c.fail(pointer+"/allow", "only %s takes allow", crossNamespace)
		}
		for i, pattern := range config.Allow {
			c.namespacePattern(field.Join(pointer+"/allow", i), pattern)
		}
		if config.IncludeSources && id != crossNamespace {
			c.fail(pointer+"/includeSources", "only %s takes includeSources", crossNamespace)
		}
		if config.Max != 0 && id != maxDepth {
			c.fail(pointer+"/max", "only %s takes max", maxDepth)
		}
		if used := config.Action != Off || config.InBatch == Deny || config.InBatch == Warn; used && id == maxDepth && config.Max < 1 {
			c.fail(pointer+"/max", "is required, and must be at least 1")
		}
	}
}

// maxPolicyWeight bounds the work of compiling one policy's expressions.
const maxPolicyWeight = 4_000_000

func (c *compiler) compileCustom() {
	weight := 0
	for i, custom := range c.spec.Custom {
		pointer := field.Join("/spec/custom", i)
		if len(validation.IsDNS1123Label(custom.Name)) > 0 {
			c.fail(pointer+"/name", "%q is not a name of lowercase letters, digits and hyphens, at most 63 long", custom.Name)
		} else if slices.Contains(c.known, custom.Name) {
			c.fail(pointer+"/name", "there is already a rule named %q", custom.Name)
		}
		c.known = append(c.known, custom.Name)
		c.action(pointer+"/action", custom.Action, true)
		c.action(pointer+"/inBatch", custom.InBatch, false)
		if weight > maxPolicyWeight {
			c.fail(pointer+"/expression", "is more than one policy may compile: move it to another")
			continue
		}
		compiled := celrule.Compile(custom.Expression)
		if weight += compiled.Weight; compiled.Err != nil {
			c.fail(pointer+"/expression", "%v", compiled.Err)
		}
		for _, part := range compiled.Dead {
			c.dead = append(c.dead, DeadPart{pointer + "/expression", part.Cause, part.Certain})
		}
		c.custom = append(c.custom, customRule(c.Policy, custom, compiled))
		c.rules[custom.Name] = RuleConfig{Action: custom.Action, InBatch: custom.InBatch}
	}
}

func (c *compiler) compileExemptions() {
	for i, e := range c.spec.Exemptions {
		pointer := field.Join("/spec/exemptions", i)
		c.releasePattern(pointer+"/release", e.Release)
		if len(e.Rules) == 0 {
			c.fail(pointer+"/rules", "is required")
		}
		for j, id := range e.Rules {
			c.ruleID(field.Join(pointer+"/rules", j), id)
		}
		if strings.TrimSpace(e.Reason) == "" {
			c.fail(pointer+"/reason", "is required")
		}
		var expiry time.Time
		if day, err := time.Parse(time.DateOnly, e.Expires); err == nil {
			expiry = day.AddDate(0, 0, 1)
		} else if expiry, err = time.Parse(time.RFC3339, e.Expires); err != nil && e.Expires != "" {
			c.fail(pointer+"/expires", "%q is not a date such as 2027-03-01", e.Expires)
		}
		c.expiries = append(c.expiries, expiry)
	}
}

func (c *compiler) ruleID(pointer, id string) bool {
	if slices.Contains(c.known, id) {
		return true
	}
	c.fail(pointer, "there is no rule %q; %s", id, cmp.Or(suggest.Word(id, c.known), "helmlatch rules lists them"))
	return false
}

func (c *compiler) action(pointer string, a Action, required bool) {
	if a == "" && required {
		c.fail(pointer, `is required: deny, warn or "off"`)
	} else if a != "" && a != Deny && a != Warn && a != Off {
		c.fail(pointer, `%q is not deny, warn or "off"`, a)
	}
}

func (c *compiler) namespacePattern(pointer, pattern string) {
	if _, err := path.Match(pattern, ""); err != nil || pattern == "" || strings.Contains(pattern, "/") {
		c.fail(pointer, "%q is not a namespace, or a pattern such as team-*", pattern)
		return
	}
	c.checkPattern(namespaceSyntax, pointer, pattern)
}

func (c *compiler) releasePattern(pointer, pattern string) {
	namespace, name, _ := strings.Cut(pattern, "/")
	if _, err := path.Match(pattern, ""); err != nil || namespace == "" || name == "" || strings.Contains(name, "/") {
		c.fail(pointer, "%q is not of the form namespace/name", pattern)
		return
	}
	c.checkPattern(namespaceSyntax, pointer, namespace)
	c.checkPattern(releaseSyntax, pointer, name)
}
