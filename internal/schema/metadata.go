package schema

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// metadataFields lists the fields of every object's metadata, which no CRD's schema does.
var metadataFields = sync.OnceValue(func() (names []string) {
	for f := range reflect.TypeFor[metav1.ObjectMeta]().Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
})

// metadataFaults makes the checks of the API server's ValidateObjectMeta one field at a time, so that each fault has its line.
// The name of a fragment is not judged, since a patch with a target may have any.
func metadataFaults(object []byte, v *validator, fragment bool) (faults []Fault) {
	refuse := func(pointer, cause string, reasons []string) {
		if len(reasons) > 0 && len(faults) < 8*maxFaults {
			reason, _, _ := strings.Cut(reasons[0], " (e.g.")
			faults = append(faults, Fault{Field: pointer, Cause: cause, Fix: "correct it: " + reason})
		}
	}
	for key, value := range field.At(object, "/metadata").ForEach {
		switch name := key.Str; {
		case key.Type != gjson.String, len(faults) >= 8*maxFaults:
		case !slices.Contains(metadataFields(), name):
			faults = append(faults, v.unknownField(object, field.Join("/metadata", name)))
		case value.Type == gjson.Null:
		case name == "name" && !fragment:
			refuse("/metadata/name", "is not a valid name", apivalidation.NameIsDNSSubdomain(value.String(), false))
		case name == "namespace" && !fragment && value.Str != "":
			refuse("/metadata/namespace", "is not a valid name", apivalidation.ValidateNamespaceName(value.Str, false))
		case name == "finalizers" && !value.IsArray():
			faults = append(faults, wrongType("/metadata/finalizers", value, "array"))
		case name == "finalizers":
			for i, finalizer := range value.Array() {
				refuse(field.Join("/metadata/finalizers", i), "is not a valid name", content.IsLabelKey(finalizer.Str))
			}
		case name == "labels" && value.IsObject():
			for key, label := range value.ForEach {
				pointer := field.Join("/metadata/labels", key.Str)
				refuse(pointer, "has a key that is not valid", content.IsLabelKey(key.Str))
				refuse(pointer, "has a value that is not valid", content.IsLabelValue(label.Str))
				if label.Type != gjson.String && label.Type != gjson.Null {
					// Flux replaces labels that it cannot read with its own.
					f := wrongType(pointer, label, "string")
					f.Cause, f.Advisory = f.Cause+", so Flux drops all of the labels", true
					faults = append(faults, f)
				}
			}
		case name == "annotations" && value.IsObject():
			// kustomize makes a string of each value.
			size := 0
			for key, annotation := range value.ForEach {
				refuse(field.Join("/metadata/annotations", key.Str), "has a key that is not valid", content.IsLabelKey(strings.ToLower(key.Str)))
				size += len(key.Str) + len(annotation.String())
			}
			if size > apivalidation.TotalAnnotationSizeLimitB {
				faults = append(faults, Fault{Field: "/metadata/annotations", Cause: "has over 256 KiB", Fix: "shorten them"})
			}
		}
	}
	return faults
}
