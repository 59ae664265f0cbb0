package build

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/secret"
	"github.com/helmlatch/helmlatch/internal/repo/artifact"
	"github.com/helmlatch/helmlatch/internal/yamlfile"
	"github.com/helmlatch/helmlatch/policy"
)

var asKustomize = yamlfile.Options{Whole: true, Kustomize: true}

// repairFiles runs after a failure, since kustomize stops at the first broken
// file and gives no position. It reports every broken resource file, and
// prepares a copy with the objects that can still be read. lost is set if some cannot.
func (p *plan) repairFiles() (lost bool) {
	for _, l := range p.order {
		names := objectNames{}
		for i, file := range l.resources {
			if file.IsDir() || p.repaired[file] != nil || slices.Index(l.resources, file) < i {
				continue
			}
			data, _ := file.Read() // The plan has reported a file that cannot be read.
			docs, problems := yamlfile.Read(file.Name(), data, asKustomize)
			lost = lost || slices.ContainsFunc(problems, func(p policy.Finding) bool { return !p.Repaired })
			text := bytes.NewBufferString("\n")
			for _, d := range docs {
				if problem, ok := checkObject(l, d); !ok {
					problems = append(problems, problem)
				} else if problem, ok := names.add(resourceOf(d)); !ok {
					problems = append(problems, problem)
				} else {
					fmt.Fprintf(text, "---\n%s\n", d.JSON)
				}
			}
			if p.fail(problems...); len(problems) > 0 {
				p.repaired[file] = text.Bytes()
			}
		}
	}
	return lost
}

// checkObject refuses a document that is no Kubernetes object.
func checkObject(l *layer, d *yamlfile.Document) (policy.Finding, bool) {
	var lacks string
	switch {
	case d.Kind == "":
		lacks = "kind"
	case d.APIVersion == "":
		lacks = "apiVersion"
	case d.Name == "" && !strings.HasSuffix(d.Kind, "List"):
		lacks = "metadata.name"
	default:
		return policy.Finding{}, true
	}
	fix := "take the file off the kustomization's resources"
	if l.generated {
		fix = "move the file out of the Kustomization's path, exclude it in .sourceignore, or add a kustomization.yaml that leaves it out"
	}
	at := d.Locate("")
	at.Secret = at.Secret || d.Kind == "" // It may be the file of a secretGenerator.
	return policy.Finding{Rule: policy.BuildFailed, Position: at, Message: "the document is not a Kubernetes object: it has no " + lacks, Fix: fix}, false
}

// objectNames finds where two objects are the same one for kustomize.
type objectNames map[resid.ResId]inventory.Locator

func (names objectNames) add(r inventory.Object) (policy.Finding, bool) {
	defer lockSchema(false)()
	group, version := resid.ParseGroupVersion(r.APIVersion)
	id := resid.NewResIdWithNamespace(resid.NewGvk(group, version, r.Kind), r.Name, r.Namespace)
	id.Namespace = id.EffectiveNamespace()
	if names[id] == nil {
		names[id] = r.Locator
		return policy.Finding{}, true
	}
	return policy.Finding{
		Rule: policy.BuildFailed, Position: r.Locate("/metadata/name"),
		Message: fmt.Sprintf("%s %s is defined twice, once in %s", r.Kind, r.Name, names[id]("").File),
		Fix:     "remove or rename one of them: kustomize refuses two objects with one name",
	}, false
}

// checkPatches reports the faults in the YAML of the patches.
func (p *plan) checkPatches() {
	for _, l := range p.order {
		for _, found := range slices.Concat(l.early, l.late) {
			_, problems := yamlfile.Read(found.file, found.text, asKustomize)
			for _, problem := range problems {
				if found.inline != nil {
					at := found.inline("")
					// Only a literal block keeps the lines of the text that it holds.
					if strings.HasSuffix(strings.TrimRight(at.Text, "-+ "), "|") {
						at.Line, at.Column, at.Text = at.Line+problem.Position.Line, 0, problem.Position.Text
					}
					problem.Position = at
				}
				// The other faults include some that a patch may have, such as no apiVersion.
				if problem.Repaired {
					p.fail(problem)
				}
			}
		}
	}
}

// reportError reports an error of kustomize's that no file explains.
func (p *plan) reportError(top *layer, err error) {
	cause := tidy(top.dir, err, p.secrets())
	problem := policy.Finding{Rule: policy.BuildFailed, Position: p.blame(top, err.Error()), Message: "kustomize failed: " + cause}
	problem.Fix = "correct or remove the patch, resource or setting that kustomize names"
	if len(p.Problems) > 0 && !p.failsRegardless(top, err) {
		problem.Fix = ""
		problem.Rule, problem.Message = policy.IncompleteInput, "kustomize failed without the files that were left out: "+cause
	}
	p.fail(problem)
}

// blame returns the innermost kustomization that an error names, and in it the
// patch, if one does not parse or the error names its object.
func (p *plan) blame(top *layer, message string) graph.Position {
	culprit, last := top, -1
	for dir, l := range p.layers {
		if i := strings.LastIndex(message, "path '"+mounted(dir)+"'"); i > last {
			culprit, last = l, i
		}
	}
	for _, candidate := range slices.Concat(culprit.early, culprit.late) {
		if position, ok := candidate.causes(message); ok {
			return position
		}
	}
	return culprit.locate("")
}

// kustomize prints these as Go values, the first two with a generator's data.
var (
	goBytes     = regexp.MustCompile(`\[\d+( \d+)+\] `)
	goGenerator = regexp.MustCompile(`(?s)generator &\{.*\}: `)
	goResID     = regexp.MustCompile(`(?:id )?resid\.ResId\{[^}]*Kind:"([^"]*)"[^}]*\}, Name:"([^"]*)", Namespace:"([^"]*)"\}`)
)

// tidy drops the chain of "accumulating resources" that precedes the cause.
func tidy(dir *artifact.Node, err error, secrets *secret.Set) string {
	message := err.Error()
	for _, step := range []string{"recursed accumulation of path '", "couldn't make target for path '"} {
		if i := strings.LastIndex(message, step); i >= 0 {
			_, message, _ = strings.Cut(message[i:], "': ")
		}
	}
	// kustomize tries each folder as a file first, and reports that too.
	if _, cause, ok := strings.Cut(message, "': recursed merging from path "); ok {
		message = "adding the folder " + cause
	}
	message = strings.NewReplacer(
		"accumulating resources: ", "", "accumulation err='", "", mount+"/", "", mount, dir.Root().Name(),
	).Replace(message)
	message, _, _ = strings.Cut(message, "': must build at directory")
	message = goResID.ReplaceAllString(goGenerator.ReplaceAllString(message, "a generator: "), `$1 "$2" in namespace "$3"`)
	message = secrets.Hide(goBytes.ReplaceAllString(message, ""))
	const maxLength = 400
	if runes := []rune(strings.Join(strings.Fields(message), " ")); len(runes) > maxLength {
		return string(runes[:maxLength/2]) + " ... " + string(runes[len(runes)-maxLength/2:])
	}
	return strings.Join(strings.Fields(message), " ")
}
