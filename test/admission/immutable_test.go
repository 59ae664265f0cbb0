package admission

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/inventory"
	"github.com/helmlatch/helmlatch/internal/plan"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// The fields that cannot change are a table of helmlatch's own, so the API server has the last word.
func TestThePlanRefusesWhatTheAPIServerRefuses(t *testing.T) {
	const (
		pods    = `selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: c, image: "x:1"}]}}`
		claim   = `accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}`
		version = `{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}`
	)
	for i, c := range []struct {
		object string
		// edits has pairs of a text and what replaces it.
		edits []string
	}{
		{`apiVersion: apps/v1, kind: Deployment, spec: {` + pods + `}`, []string{"{a: b}", "{a: b, c: d}", "x:1", "x:2", "{a: b}", "{a: b}, matchExpressions: []", "selector", "strategy: {type: Recreate}, selector"}},
		{`apiVersion: apps/v1, kind: Deployment, spec: {strategy: {type: RollingUpdate}, ` + pods + `}`, []string{"RollingUpdate", "Recreate"}},
		{`apiVersion: apps/v1, kind: Deployment, spec: {strategy: {rollingUpdate: {maxSurge: 1}}, ` + pods + `}`, []string{"rollingUpdate: {maxSurge: 1}", "type: Recreate"}},
		{`apiVersion: apps/v1, kind: Deployment, spec: {strategy: {type: Recreate}, ` + pods + `}`, []string{"Recreate", "RollingUpdate", "x:1", "x:2"}},
		{`apiVersion: apps/v1, kind: DaemonSet, spec: {` + pods + `}`, []string{"{a: b}", "{c: d}"}},
		{`apiVersion: apps/v1, kind: StatefulSet, spec: {serviceName: s, ` + pods + `, volumeClaimTemplates: [{metadata: {name: v}, spec: {` + claim + `}}]}`, []string{
			"2Gi", "3Gi", "2Gi", "2048Mi", "serviceName: s", "serviceName: t", "x:1", "x:2", "{name: v}", "{name: v, labels: {v: '2'}}",
			"{name: v}", "{name: v, creationTimestamp: null, labels: {}}", "[{metadata", "[{apiVersion: v1, kind: PersistentVolumeClaim, metadata",
			"accessModes", "volumeMode: Filesystem, accessModes", "serviceName", "podManagementPolicy: OrderedReady, serviceName",
			"serviceName", "podManagementPolicy: Parallel, serviceName", "serviceName", "replicas: 2, revisionHistoryLimit: 3, serviceName",
		}},
		{`apiVersion: batch/v1, kind: Job, spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: "x:1"}]}}}`, []string{
			"x:1", "x:2", "name: c", "name: c, imagePullPolicy: IfNotPresent, resources: {}, tty: false", "name: c", "name: c, imagePullPolicy: Always",
			"restartPolicy", "dnsPolicy: ClusterFirst, terminationGracePeriodSeconds: 30, restartPolicy", "{template", "{completions: 1, backoffLimit: 2, template",
			"{template", "{completions: 2, template", "{template: {", "{template: {metadata: {labels: {v: '2'}}, ",
			"name: c", "name: c, securityContext: {privileged: false}",
		}},
		{`apiVersion: v1, kind: PersistentVolumeClaim, spec: {storageClassName: a, ` + claim + `}`, []string{
			"2Gi", "1Gi", "2Gi", "2048Mi", "Once", "Many", "Name: a", "Name: b", "accessModes", "volumeMode: Filesystem, accessModes", "accessModes", "volumeMode: Block, accessModes",
		}},
		{`apiVersion: v1, kind: PersistentVolume, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, nfs: {server: a, path: /a}}`, []string{"server: a", "server: b", "1Gi", "2Gi", "/a", "/a, readOnly: false"}},
		{`apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}`, []string{"ports", "clusterIP: None, ports", "80", "81"}},
		{`apiVersion: v1, kind: Service, spec: {clusterIP: None, ports: [{port: 80}]}`, []string{"clusterIP: None, ", "", "clusterIP: None", "type: LoadBalancer", "clusterIP: None", "type: NodePort"}},
		{`apiVersion: v1, kind: Service, spec: {type: LoadBalancer, loadBalancerClass: a, ports: [{port: 80}]}`, []string{"Class: a", "Class: b", "LoadBalancer, loadBalancerClass: a", "NodePort"}},
		{`apiVersion: v1, kind: ConfigMap, data: {a: b}`, []string{"a: b", "a: c", "data", "immutable: true, data"}},
		{`apiVersion: v1, kind: ConfigMap, immutable: true, data: {a: b}`, []string{"a: b", "a: c", "true", "false", "a: b", "a: b, type: Opaque"}},
		{`apiVersion: v1, kind: Secret, data: {a: Yg==}`, []string{"data", "type: Opaque, data", "data", "type: a/b, data", "Yg", "Yw"}},
		{`apiVersion: v1, kind: Secret, immutable: true, data: {a: Yg==}`, []string{"Yg", "Yw", "data: {a: Yg==}", "stringData: {a: b}"}},
		{`apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: a}`, []string{"name: a", "name: b", "name: a", "name: a, apiGroup: rbac.authorization.k8s.io"}},
		{`apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: a, parameters: {a: b}`, []string{
			"a: b", "a: c", "provisioner", "reclaimPolicy: Delete, allowVolumeExpansion: true, provisioner", "provisioner", "reclaimPolicy: Retain, provisioner",
		}},
		{`apiVersion: storage.k8s.io/v1, kind: CSIDriver, spec: {podInfoOnMount: true}`, []string{"true", "false", "true", "true, attachRequired: true", "true", "true, attachRequired: false"}},
		{`apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 1`, []string{"value: 1", "value: 2", "value", "description: a, value"}},
		{`apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: a.example/a}`, []string{"/a", "/b"}},
		{`apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a`, []string{"handler: a", "handler: b"}},
		{`apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, spec: {group: immutable.example, scope: Cluster, names: {kind: Oven, plural: ovens}, versions: [` + version + `]}`, []string{
			"name: v1", "name: v2", "true, schema", "false, schema: {openAPIV3Schema: {type: object}}}, {name: v2, served: true, storage: true, schema",
		}},
	} {
		metadata := fmt.Sprintf("{name: immutable-%d, namespace: default}", i)
		if strings.Contains(c.object, "CustomResourceDefinition") {
			metadata = "{name: ovens.immutable.example}"
		}
		manifest := func(text string) string { return "---\n{metadata: " + metadata + ", " + text + "}" }
		side := func(text string) plan.Side {
			objects, err := testenv.Objects(manifest(text))
			testenv.Must(t, err)
			whole, err := objects[0].MarshalJSON()
			testenv.Must(t, err)
			s := plan.Side{Graph: graph.New(), Inventory: &inventory.Cluster{}}
			s.Inventory.Add(&inventory.Object{APIVersion: objects[0].GetAPIVersion(), Kind: objects[0].GetKind(), Name: "a", JSON: whole})
			return s
		}
		testenv.Must(t, testenv.Apply(t.Context(), suite.Admin, manifest(c.object)))
		for j := 0; j < len(c.edits); j += 2 {
			edited := strings.Replace(c.object, c.edits[j], c.edits[j+1], 1)
			err := testenv.Apply(t.Context(), suite.Admin, manifest(edited), client.DryRunAll)
			refused := plan.Compare(side(c.object), side(edited)).Refused
			if edited == c.object || err != nil && !apierrors.IsInvalid(err) || (err != nil) != (len(refused) > 0) {
				t.Errorf("%s\nwith %q: the plan refuses %v, and the API server says %v", c.object, c.edits[j+1], refused, err)
			}
		}
	}
}
