package render

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helmlatch/helmlatch/internal/chart/apis"
	"github.com/helmlatch/helmlatch/internal/inventory"
)

// Invalid is a name, label or annotation that an API server refuses.
type Invalid struct {
	// What says which it is, and Objects has Kind/name of those that have it.
	What, Cause string
	Objects     []string
	// OfBuild is set if it holds the suffix that Flux adds to the chart's version.
	OfBuild bool
}

// checkMetadata notes what an API server would refuse in an object's name, labels and annotations, and in those of its pods.
func (r *rendering) checkMetadata(o Object) {
	check := func(what, text string, validate func(string) []string) {
		causes := validate(text)
		if len(causes) == 0 || r.HasStandIns && (strings.ContainsAny(text, "$[") || strings.Contains(text, inventory.StandIn)) {
			return
		}
		cause, _, _ := strings.Cut(causes[0], " (e.g.")
		found := Invalid{What: what, Cause: cause, OfBuild: r.Chart.Build != "" && strings.Contains(text, "+"+r.Chart.Build)}
		i := slices.IndexFunc(r.Invalid, func(other Invalid) bool { return other.What == what && other.Cause == cause })
		if i < 0 && len(r.Invalid) < maxRefusals {
			i, r.Invalid = len(r.Invalid), append(r.Invalid, found)
		}
		if name := o.Kind + "/" + o.Name; i >= 0 {
			r.Invalid[i].Objects = slices.Compact(append(r.Invalid[i].Objects, name))
		}
	}
	if o.Name != "" {
		check("name", o.Name, nameRule(o))
	}
	labels, annotations := []string{"metadata.labels"}, []string{"metadata.annotations"}
	switch {
	case o.Group == "apps" || o.Group == "batch":
		labels = append(labels, "spec.template.metadata.labels", "spec.jobTemplate.spec.template.metadata.labels", "spec.selector.matchLabels")
		annotations = append(annotations, "spec.template.metadata.annotations", "spec.jobTemplate.spec.template.metadata.annotations")
	case o.Group == "" && o.Kind == "Service":
		labels = append(labels, "spec.selector")
	}
	for _, list := range slices.Concat(labels, annotations) {
		for key, value := range gjson.GetBytes(o.json, list).ForEach {
			switch {
			case key.Type != gjson.String:
			case value.Type != gjson.String && value.Type != gjson.Null && strings.HasPrefix(list, "spec."): // Helm writes an object's own anew.
				check("value of "+key.Str+" in "+list, "", func(string) []string { return []string{"must be a string, so quote it"} })
			case slices.Contains(annotations, list):
				check("annotation key "+key.Str, strings.ToLower(key.Str), content.IsLabelKey)
			default:
				check("label key "+key.Str, key.Str, content.IsLabelKey)
				check("value of the label "+key.Str, value.Str, content.IsLabelValue)
			}
		}
	}
}

// nameRule returns the API server's test of an object's name. Where that differs among versions of Kubernetes, it is the most lenient.
func nameRule(o Object) func(string) []string {
	atMost := func(length int) func(string) []string {
		return func(name string) []string {
			if len(name) > length {
				return []string{content.MaxLenError(length)}
			}
			return validation.IsDNS1123Subdomain(name)
		}
	}
	switch o.Group + "/" + o.Kind {
	case "/Service", "/Namespace":
		return validation.IsDNS1123Label
	case "batch/CronJob":
		return atMost(52)
	case "batch/Job":
		if !gjson.GetBytes(o.json, "spec.manualSelector").Bool() {
			return atMost(content.LabelValueMaxLength)
		}
	case "/ConfigMap", "/Secret", "/ServiceAccount", "/Pod", "/PersistentVolumeClaim", "networking.k8s.io/Ingress", "networking.k8s.io/NetworkPolicy":
		return validation.IsDNS1123Subdomain
	}
	if o.Group == "apps" || !apis.IsBuiltin(o.Group) {
		return validation.IsDNS1123Subdomain
	}
	return content.IsPathSegmentName
}
