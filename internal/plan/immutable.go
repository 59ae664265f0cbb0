package plan

import (
	"bytes"
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/lib/field"
)

// Refusal is an update that the API server refuses.
type Refusal struct {
	// Object is that of the commit.
	Object *inventory.Object
	// Field points at what differs, and Clause goes before the object's name, as in "changes spec.selector of". Neither holds a value.
	Field, Clause string
	// Doubt, if set, says what is not known and could make it false.
	Doubt string
}

func isUndecided(text string) bool {
	return graph.Unresolved(text) || strings.Contains(text, inventory.StandIn)
}

// immutable has the fields that no update may change. The code that says so is in k8s.io/kubernetes, which cannot be imported.
var immutable = map[string][]string{
	"Deployment.apps":  {"/spec/selector"},
	"DaemonSet.apps":   {"/spec/selector"},
	"ReplicaSet.apps":  {"/spec/selector"},
	"StatefulSet.apps": {"/spec/selector", "/spec/serviceName", "/spec/volumeClaimTemplates", "/spec/podManagementPolicy"},
	"Job.batch": {
		"/spec/selector", "/spec/template", "/spec/completions", "/spec/completionMode", "/spec/podFailurePolicy", "/spec/successPolicy",
		"/spec/backoffLimitPerIndex", "/spec/managedBy",
	},
	"PersistentVolumeClaim.": {
		"/spec/accessModes", "/spec/storageClassName", "/spec/volumeMode", "/spec/volumeName", "/spec/selector", "/spec/dataSource", "/spec/dataSourceRef",
		claimSize,
	},
	"PersistentVolume.": {"/spec/volumeMode", "/spec/csi/driver", "/spec/csi/volumeHandle", "/spec/csi/volumeAttributes", "/spec/nfs", "/spec/iscsi", "/spec/local", "/spec/hostPath"},
	"Service.":          {"/spec/clusterIP", "/spec/loadBalancerClass"},
	"ConfigMap.":        {"/immutable", "/data", "/binaryData"},
	"Secret.":           {"/type", "/immutable", "/data"},

	"RoleBinding.rbac.authorization.k8s.io":         {"/roleRef/kind", "/roleRef/name"},
	"ClusterRoleBinding.rbac.authorization.k8s.io":  {"/roleRef/name"},
	"StorageClass.storage.k8s.io":                   {"/provisioner", "/parameters", "/reclaimPolicy", "/volumeBindingMode"},
	"CSIDriver.storage.k8s.io":                      {"/spec/attachRequired", "/spec/volumeLifecycleModes"},
	"PriorityClass.scheduling.k8s.io":               {"/value", "/preemptionPolicy"},
	"IngressClass.networking.k8s.io":                {"/spec/controller"},
	"RuntimeClass.node.k8s.io":                      {"/handler"},
	"CustomResourceDefinition.apiextensions.k8s.io": {"/spec/scope", "/spec/names/kind"},
}

const claimSize = "/spec/resources/requests/storage"

const unknownValue = "the field holds a value that is not known here"

// hugeExponent finds a quantity such as 1e-999999999, which the library would write out in full.
var hugeExponent = regexp.MustCompile(`\b[\d.]*[eE][+-]?\d{5,}\b`)

func parseQuantity(text string) (resource.Quantity, error) {
	if hugeExponent.MatchString(text) {
		return resource.Quantity{}, resource.ErrNumeric
	}
	return resource.ParseQuantity(text)
}

// filledIn has the fields of a claim that the cluster may set.
var filledIn = []string{"/spec/storageClassName", "/spec/volumeName", "/spec/dataSource", "/spec/dataSourceRef"}

// defaults has what the API server puts into those fields, by the end of their pointer.
var defaults = map[string]string{
	"/podManagementPolicy": "OrderedReady", "/volumeMode": "Filesystem", "/status/phase": "Pending", "/completionMode": "NonIndexed", "/completions": "1",
	"/dnsPolicy": "ClusterFirst", "/schedulerName": "default-scheduler", "/terminationGracePeriodSeconds": "30", "/protocol": "TCP", "/defaultMode": "420",
	"/terminationMessagePath": "/dev/termination-log", "/terminationMessagePolicy": "File", "/apiVersion": "v1", "/kind": "PersistentVolumeClaim",
	"/divisor": "0", "/scheme": "HTTP", "/timeoutSeconds": "1", "/periodSeconds": "10", "/successThreshold": "1", "/failureThreshold": "3",
	"/type": "Opaque", "/reclaimPolicy": "Delete", "/volumeBindingMode": "Immediate", "/preemptionPolicy": "PreemptLowerPriority",
	"/attachRequired": "true", "/volumeLifecycleModes/0": "Persistent",
}

// Irreconcilable returns an immutable field in which two copies of an object certainly differ, so that neither can replace the other, or "".
func Irreconcilable(a, b *inventory.Object) string {
	refusal, refused := refusalOf(a, b)
	if _, back := refusalOf(b, a); !refused || !back || refusal.Doubt != "" {
		return ""
	}
	return refusal.Field
}

// freeMaps have the user's own keys, and so no defaults.
var freeMaps = []string{"labels", "matchLabels", "annotations", "nodeSelector", "data", "binaryData", "parameters", "volumeAttributes"}

// refusalOf returns the first certain reason for which an update is refused, or else a doubtful one.
func refusalOf(old, o *inventory.Object) (refusal Refusal, refused bool) {
	fields := immutable[o.Kind+"."+o.Group()]
	if fields == nil {
		return refusal, false
	}
	before, after := old.Whole(), o.Whole()
	if before == nil || after == nil || bytes.Equal(before, after) {
		return refusal, false
	}
	// A CRD must go on listing the version in which its objects are stored.
	stored, versions := gjson.GetBytes(before, "spec.versions.#(storage==true).name").Str, gjson.GetBytes(after, "spec.versions.#.name")
	if o.Kind == "CustomResourceDefinition" && stored != "" && !slices.ContainsFunc(versions.Array(), func(v gjson.Result) bool { return v.Str == stored }) {
		refusal = Refusal{Object: o, Field: "/spec/versions", Clause: "drops the stored version " + stored + " of"}
		if isUndecided(stored + versions.Raw) {
			refusal.Doubt = unknownValue
		}
		return refusal, true
	}
	if o.Kind == "Deployment" && o.Owner.Kind != graph.KindRelease && keepsRollingUpdate(before, after) {
		return Refusal{Object: o, Field: StrategyField, Clause: "sets the strategy Recreate beside the default rollingUpdate of"}, true
	}
	if was, is := asStored(o, before), asStored(o, after); was != nil && is != nil {
		before, after = was, is
	}
	// Helm and kustomize-controller each leave alone the fields that only the other has written.
	adopted := (old.Owner.Kind == graph.KindRelease) != (o.Owner.Kind == graph.KindRelease)
	for _, pointer := range fields {
		if mayChange(o.Kind, pointer, before, after) || adopted && len(scalarsAt(after, pointer)) == 0 {
			continue
		}
		was, is := scalarsAt(before, pointer), scalarsAt(after, pointer)
		for _, at := range slices.Concat(slices.Sorted(maps.Keys(is)), slices.Sorted(maps.Keys(was))) {
			if was[at] == is[at] {
				continue
			}
			refusal, refused = Refusal{Object: o, Field: pointer, Clause: "changes " + field.Path(pointer) + " of"}, true
			switch {
			case slices.ContainsFunc([]string{at, was[at], is[at], was[pointer], is[pointer]}, isUndecided):
				refusal.Doubt = unknownValue
			case o.Kind == "PersistentVolumeClaim" && len(was) == 0 && slices.Contains(filledIn, pointer):
				refusal.Doubt = "the cluster may have filled in the same value"
			case pointer == claimSize:
				refusal.Clause = "shrinks"
				return refusal, true
			default:
				return refusal, true
			}
		}
	}
	return refusal, refused
}

// StrategyField is the Field of a Refusal for which keepsRollingUpdate is true.
const StrategyField = "/spec/strategy/type"

// keepsRollingUpdate reports whether a Deployment turns to Recreate, and has defaults that no server-side apply owns, and so none removes.
func keepsRollingUpdate(before, after []byte) bool {
	was := field.At(before, "/spec/strategy")
	return field.At(after, StrategyField).Str == "Recreate" && cmp.Or(was.Get("type").Str, "RollingUpdate") == "RollingUpdate" && !was.Get("rollingUpdate").Exists()
}

// mayChange has the exceptions to immutable.
func mayChange(kind, pointer string, before, after []byte) bool {
	was, is := field.At(before, pointer), field.At(after, pointer)
	switch kind {
	case "ConfigMap", "Secret":
		if pointer == "/type" { // SOPS gives another text each time.
			return graph.HasEncrypted(was.Str) && graph.HasEncrypted(is.Str)
		}
		return !field.At(before, "/immutable").Bool()
	case "Job": // One that deletes itself is created again.
		return field.At(before, "/spec/ttlSecondsAfterFinished").Exists() || pointer == "/spec/template" && field.At(before, "/spec/suspend").Bool() ||
			pointer == "/spec/completions" && field.At(before, "/spec/completionMode").Str == "Indexed"
	case "Service": // A value that is left out stays, and one that is added may be the one that the cluster has filled in.
		kind := field.At(after, "/spec/type").Str
		needsAddress := was.Str == "None" && (kind == "LoadBalancer" || kind == "NodePort")
		return is.Str == "" && !needsAddress || was.Str == "" && is.Str != "None" || field.At(before, "/spec/type").Str == "ExternalName"
	}
	from, unknownFrom := parseQuantity(was.String())
	to, unknownTo := parseQuantity(is.String())
	return pointer == claimSize && unknownFrom == nil && unknownTo == nil && to.Cmp(from) >= 0
}

// asStored passes an object through its Go type, which drops unknown fields and zero values. It returns nil if that fails, as on a variable.
func asStored(o *inventory.Object, object []byte) []byte {
	typed, err := scheme.Scheme.New(schema.FromAPIVersionAndKind(o.APIVersion, o.Kind))
	if err != nil || o.Kind != "Secret" && hugeExponent.Match(object) || kubejson.Unmarshal(object, typed) != nil {
		return nil
	}
	if secret, ok := typed.(*corev1.Secret); ok { // As text, so that what is not known still shows.
		data := map[string]string{}
		for name, value := range secret.Data {
			data[name] = string(value)
		}
		maps.Copy(data, secret.StringData)
		stored, _ := kubejson.Marshal(map[string]any{"type": cmp.Or(secret.Type, corev1.SecretTypeOpaque), "immutable": secret.Immutable, "data": data})
		return stored
	}
	stored, _ := kubejson.Marshal(typed) // It was decoded from JSON.
	return stored
}

// scalarsAt returns the values at and below a pointer, without those that are a default.
func scalarsAt(object []byte, pointer string) map[string]string {
	scalars := map[string]string{}
	field.EachScalar(field.At(object, pointer), pointer, func(at string, value gjson.Result) {
		text := value.String()
		if quantity, err := parseQuantity(text); err == nil && strings.Contains(at, "/resources/") {
			text = strconv.FormatInt(quantity.MilliValue(), 10)
		}
		if value.Type != gjson.Null && !isDefault(object, at, text) {
			scalars[at] = text + " " // An empty label is not an absent one.
		}
	})
	return scalars
}

func isDefault(object []byte, at, text string) bool {
	if path.Base(at) == "imagePullPolicy" {
		image := path.Base(field.At(object, path.Dir(at)+"/image").Str)
		name, _, _ := strings.Cut(image, "@")
		latest := strings.HasSuffix(name, ":latest") || !strings.Contains(image, ":")
		return latest && text == "Always" || !latest && text == "IfNotPresent"
	}
	for end, value := range defaults {
		if text == value && strings.HasSuffix(at, end) && !slices.Contains(freeMaps, path.Base(path.Dir(at))) {
			return true
		}
	}
	return false
}
