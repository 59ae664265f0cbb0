package patchtext

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// anyObject is what holds for an object of a kind that is not known.
type anyObject struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Template struct {
			Metadata metav1.ObjectMeta `json:"metadata"`
		} `json:"template"`
	} `json:"spec"`
}

var builtinKinds = map[string]struct {
	group string
	shape reflect.Type
}{
	"ConfigMap":   {"", reflect.TypeFor[corev1.ConfigMap]()},
	"Pod":         {"", reflect.TypeFor[corev1.Pod]()},
	"Secret":      {"", reflect.TypeFor[corev1.Secret]()},
	"Service":     {"", reflect.TypeFor[corev1.Service]()},
	"DaemonSet":   {appsv1.GroupName, reflect.TypeFor[appsv1.DaemonSet]()},
	"Deployment":  {appsv1.GroupName, reflect.TypeFor[appsv1.Deployment]()},
	"StatefulSet": {appsv1.GroupName, reflect.TypeFor[appsv1.StatefulSet]()},
	"CronJob":     {batchv1.GroupName, reflect.TypeFor[batchv1.CronJob]()},
	"Job":         {batchv1.GroupName, reflect.TypeFor[batchv1.Job]()},
	"Ingress":     {networkingv1.GroupName, reflect.TypeFor[networkingv1.Ingress]()},
}

// judgePaths finds the first operation with a path that no object of the target's kind can have.
func judgePaths(operations jsonpatch.Patch, target *graph.PatchTarget) *graph.PatchVerdict {
	shape := reflect.TypeFor[anyObject]()
	if target != nil {
		if k, ok := builtinKinds[target.Kind]; ok && (target.Group == "" || target.Group == k.group) {
			shape = k.shape
		}
	}
	w := pathWalk{root: shape, replaced: map[string]bool{}}
	for i, operation := range operations {
		op := operation.Kind()
		path, _ := operation.Path()
		var cause, fix string
		if path != "" || op != "replace" && op != "test" {
			cause, fix = w.fault(path, op == "add" || op == "move" || op == "copy")
		}
		if from, _ := operation.From(); cause == "" && (op == "move" || op == "copy") {
			cause, fix = w.fault(from, false)
		}
		if cause != "" {
			return &graph.PatchVerdict{Fault: graph.InapplicablePatch, Cause: fmt.Sprintf("in operation %d, %s", i+1, cause), Fix: fix}
		}
		if value := operation["value"]; op == "move" || op == "copy" || value != nil && strings.ContainsAny(string((*value)[:1]), "[{") {
			w.replaced[path] = true
		}
	}
	return nil
}

type pathWalk struct {
	root reflect.Type
	// replaced has the paths at which an earlier operation may have put a map or a list.
	replaced map[string]bool
}

// fault says why a path cannot exist, and is empty if it can. Only one that inserts may end in "-".
func (w pathWalk) fault(path string, inserts bool) (cause, fix string) {
	first, _, hasSlash := strings.Cut(path, "/")
	// kustomize drops whatever stands before the first slash, so ./spec works.
	if !hasSlash || first == "spec" || first == "metadata" || fieldType(w.root, first) != nil {
		return fmt.Sprintf("the path %.200q does not start with /", path), "write the path as a JSON pointer, such as /spec/replicas"
	}
	shape, inMap, next := w.root, false, first
	for step := range jsontext.Pointer(path[len(first):]).Tokens() {
		at := next
		if next = field.Join(at, step); shape == nil {
			break
		}
		for shape.Kind() == reflect.Pointer {
			shape = shape.Elem()
		}
		switch kind := shape.Kind(); {
		case reflect.PointerTo(shape).Implements(reflect.TypeFor[json.Unmarshaler]()) && !inMap:
			return "", "" // Its JSON is not that of its fields.
		case kind == reflect.Struct && !inMap:
			if strings.Contains(step, "[") {
				return fmt.Sprintf("%.200s/%.100s is not a field", at, step), "write an index as a step of the path, such as containers/0"
			}
			shape = fieldType(shape, step)
		case kind == reflect.Map:
			shape, inMap = shape.Elem(), true // The maps of these kinds hold strings, bytes or quantities.
		case kind == reflect.Slice && !inMap:
			if _, err := strconv.Atoi(step); err != nil && (step != "-" || next != path || !inserts) {
				return fmt.Sprintf("%.200s is a list, which has no item %.100q", at, step),
					"name the item by its index, or write a partial object, which finds it by name"
			}
			shape = shape.Elem()
		case w.replaced[at]:
			return "", ""
		case inMap:
			return fmt.Sprintf("%.200s is a string, so nothing is below it", at),
				"write a / within a key as ~1: " + at + strings.ReplaceAll(strings.TrimPrefix(path, at), "/", "~1")
		default:
			return fmt.Sprintf("%.200s is a single value, so nothing is below it", at), "end the path at " + at
		}
	}
	return "", ""
}

// fieldType returns nil for a field that is not known, which a newer Kubernetes may have.
func fieldType(shape reflect.Type, name string) reflect.Type {
	for f := range shape.Fields() {
		switch tag, _, _ := strings.Cut(f.Tag.Get("json"), ","); {
		case tag == "" && f.Anonymous:
			if inner := fieldType(f.Type, name); inner != nil {
				return inner
			}
		case tag == name && name != "":
			return f.Type
		}
	}
	return nil
}
