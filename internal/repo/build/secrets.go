package build

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/internal/lib/field"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/repo/postbuild"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

// secrets returns the values of the build's Secrets, for kustomize's errors, which quote whole objects, patches and literals.
func (p *plan) secrets() *secret.Set {
	set := &secret.Set{}
	for _, l := range p.order {
		for _, text := range l.texts {
			for document := range strings.SplitSeq(string(yamlfile.Text(text)), "\n---") {
				if secret.InYAML([]byte(document)) {
					set.AddYAML([]byte(document))
				}
			}
		}
		for _, found := range slices.Concat(l.early, l.late) {
			if secret.InYAML(found.text) || found.target != nil && found.target.Kind == "Secret" {
				set.AddYAML(found.text)
			}
		}
		for _, g := range l.SecretGenerator {
			pairs := slices.Clone(g.LiteralSources)
			for _, entry := range g.FileSources {
				set.Add(p.textAt(l, fileSource(entry)))
			}
			for _, entry := range g.EnvSources {
				pairs = slices.AppendSeq(pairs, strings.Lines(p.textAt(l, entry)))
			}
			for _, pair := range pairs {
				// With no = in it, all of it may be the value.
				set.Add(strings.TrimSpace(pair[strings.Index(pair, "=")+1:]))
			}
		}
	}
	return set
}

// hasPlainSecret is true of a Secret with a value that SOPS has not encrypted, and of a Flux object that may have one in a patch or a template.
func (r built) hasPlainSecret() (found bool) {
	if r.Kind != "Secret" {
		return secret.InYAML(r.JSON)
	}
	field.EachScalar(gjson.GetBytes(r.Whole, "[data,stringData]"), "", func(_ string, value gjson.Result) {
		found = found || value.String() != "" && !postbuild.IsEncrypted(value.Str)
	})
	return found
}

// readsPlainSecret is for a build that has no output to look at.
func (p *plan) readsPlainSecret() bool {
	holds := func(text []byte) bool {
		docs, problems := p.cache.parse("", text, yamlfile.Options{Whole: true})
		return len(problems) > 0 || slices.ContainsFunc(docs, func(d *yamlfile.Document) bool {
			return built{Kind: d.Kind, JSON: d.JSON, Whole: d.JSON}.hasPlainSecret()
		})
	}
	for _, node := range p.shown {
		if text, err := p.cache.read(node); err == nil && secret.InYAML(text) && holds(text) {
			return true
		}
	}
	return slices.ContainsFunc(p.order, func(l *layer) bool { return secret.InYAML(l.text) || len(l.SecretGenerator)+len(l.Generators) > 0 })
}

func (p *plan) copiedSecrets() (values []string) {
	for _, path := range p.copiedFields {
		list, key, _ := strings.Cut(path, ".")
		for _, r := range p.Resources {
			if r.Kind == "Secret" && (list == "data" || list == "stringData") {
				values = append(values, gjson.GetBytes(r.Whole(), list+"."+gjson.Escape(strings.Trim(key, "[]"))).String())
			}
		}
	}
	return values
}

// textAt returns "" for a file that cannot be read, which the plan has reported.
func (p *plan) textAt(l *layer, entry string) string {
	file, err := l.dir.Lookup(entry)
	if err != nil {
		return ""
	}
	data, _ := file.Read()
	return string(data)
}
