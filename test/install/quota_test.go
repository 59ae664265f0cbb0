package install_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

// gkeAdmission admits a pod of a system priority class only under a quota, as GKE does.
const gkeAdmission = `
apiVersion: apiserver.config.k8s.io/v1
kind: AdmissionConfiguration
plugins:
  - name: ResourceQuota
    configuration:
      apiVersion: apiserver.config.k8s.io/v1
      kind: ResourceQuotaConfiguration
      limitedResources:
        - resource: pods
          matchScopes:
            - {scopeName: PriorityClass, operator: In, values: [system-node-critical, system-cluster-critical]}
`

// withAdmission starts a cluster whose API server has an AdmissionConfiguration.
func withAdmission(t *testing.T, configuration string) *testenv.Cluster {
	t.Helper()
	path := filepath.Join(t.TempDir(), "admission.yaml")
	testenv.Must(t, os.WriteFile(path, []byte(configuration), 0o600))
	return testenv.New(t, "admission-control-config-file="+path)
}

// admittedPod returns a pod of the Deployment in a namespace, once a dry run admits it.
// It does the quota controller's part, since a quota with no status admits nothing.
func admittedPod(t *testing.T, cluster *testenv.Cluster, namespace string) *corev1.Pod {
	t.Helper()
	ctx, key := t.Context(), client.ObjectKey{Namespace: namespace, Name: "helmlatch"}
	var quota corev1.ResourceQuota
	testenv.Must(t, cluster.Admin.Get(ctx, key, &quota))
	quota.Status = corev1.ResourceQuotaStatus{Hard: quota.Spec.Hard, Used: corev1.ResourceList{corev1.ResourcePods: {}}}
	testenv.Must(t, cluster.Admin.Status().Update(ctx, &quota))

	var deployment appsv1.Deployment
	testenv.Must(t, cluster.Admin.Get(ctx, key, &deployment))
	pod := &corev1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
	pod.Namespace, pod.Name = key.Namespace, key.Name
	testenv.Eventually(t, func() error { return cluster.Admin.Create(ctx, pod.DeepCopy(), client.DryRunAll) })
	return pod
}

// wantQuotaNeeded shows that it is the quota that admits a pod.
func wantQuotaNeeded(t *testing.T, cluster *testenv.Cluster, pod *corev1.Pod) {
	t.Helper()
	elsewhere := pod.DeepCopy()
	elsewhere.Namespace = "default"
	fixture.WantText(t, fmt.Sprint(cluster.Admin.Create(t.Context(), elsewhere, client.DryRunAll)), "insufficient quota to match these scopes")
}
