package install_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

const (
	root  = "../.."
	chart = root + "/config/chart"
)

func helmTemplate(t *testing.T, namespace string, values ...string) testenv.Result {
	t.Helper()
	args := []string{"template", "helmlatch", chart, "--namespace", namespace, "--kube-version", "1.34.0"}
	for _, value := range values {
		args = append(args, "--set", value)
	}
	helm, err := testenv.Helm(t.Context())
	testenv.Must(t, err)
	return testenv.Run(exec.CommandContext(t.Context(), helm, args...))
}

// byName returns each object but the Namespace, which Helm leaves to its user, as YAML.
func byName(t *testing.T, rendered testenv.Result) map[string]string {
	t.Helper()
	testenv.Must(t, rendered.Err())
	objects, err := testenv.Objects(rendered.Stdout)
	testenv.Must(t, err)
	texts := map[string]string{}
	for _, object := range objects {
		if object.GetKind() != "Namespace" {
			text, err := yaml.Marshal(object)
			testenv.Must(t, err)
			texts[object.GetKind()+"/"+object.GetName()] = string(text)
		}
	}
	return texts
}

func TestManifests(t *testing.T) {
	ctx := t.Context()
	cluster := testenv.New(t)

	for dir, values := range map[string][]string{
		"default":               nil,
		"overlays/audit":        {"mode=audit"},
		"overlays/fail-open":    {"failOpen=true"},
		"overlays/cert-manager": {"certManager.enabled=true"},
		"overlays/monitoring":   {"monitoring.enabled=true"},
	} {
		t.Run("the chart renders "+dir, func(t *testing.T) {
			want := byName(t, cluster.Kubectl(ctx, "", "kustomize", filepath.Join(root, "config", dir)))
			if diff := cmp.Diff(want, byName(t, helmTemplate(t, testenv.Namespace, values...))); diff != "" {
				t.Errorf("-kustomize +chart (for the CRD, run make generate):\n%s", diff)
			}
		})
	}

	t.Run("the chart follows its namespace", func(t *testing.T) {
		rendered := helmTemplate(t, "platform", "certManager.enabled=true", "monitoring.enabled=true")
		for name, text := range byName(t, rendered) {
			if strings.Contains(text, testenv.Namespace) {
				t.Errorf("%s names %s", name, testenv.Namespace)
			}
		}
	})

	for _, value := range []string{"mode=enforcing", "failopen=true", "image.digest=x"} {
		t.Run("the chart refuses "+value, func(t *testing.T) {
			if r := helmTemplate(t, testenv.Namespace, value); !strings.Contains(r.Stderr, "schema") {
				t.Errorf("exit code %d: %s", r.Code, r.Stderr)
			}
		})
	}

	t.Run("the API server takes the chart with every value set", func(t *testing.T) {
		testenv.Must(t, cluster.EnsureNamespaces(ctx, "1234"))
		rendered := helmTemplate(t, "1234", "image.tag=v9", "imagePullSecrets[0].name=pull", "replicas=3", "priorityClassName=",
			"failOpenNamespaces={flux-system}", "extraArgs={--batch-users=a: b}", "tolerations[0].operator=Exists", "podAnnotations.a=b")
		testenv.Must(t, rendered.Err())
		applied := cluster.Kubectl(ctx, rendered.Stdout, "apply", "--server-side", "--dry-run=server", "-f", "-", "-o", "yaml")
		testenv.Must(t, applied.Err())
		for _, want := range []string{"helmlatch:v9", "name: pull", "replicas: 3", "- flux-system", "--batch-users=a: b", "operator: Exists"} {
			if !strings.Contains(applied.Stdout, want) {
				t.Errorf("nothing has %q", want)
			}
		}
	})

	t.Run("the pod meets the restricted level", func(t *testing.T) {
		install, err := cluster.Install(ctx, testenv.Options{Replicas: testenv.NoReplicas})
		testenv.Must(t, err)
		var pod corev1.Pod
		for _, object := range install.Objects {
			if template, ok, _ := unstructured.NestedMap(object.Object, "spec", "template"); ok {
				testenv.Must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(template, &pod))
			}
		}
		pod.Namespace, pod.Name = testenv.Namespace, "helmlatch"
		testenv.Eventually(t, func() error { return cluster.Admin.Create(ctx, pod.DeepCopy(), client.DryRunAll) })
		pod.Spec.SecurityContext = nil
		if err := cluster.Admin.Create(ctx, &pod, client.DryRunAll); err == nil || !strings.Contains(err.Error(), "restricted") {
			t.Errorf("the namespace does not enforce the level: %v", err)
		}
	})

	account := "--as=" + testenv.ServiceAccount(testenv.Namespace, "helmlatch")
	for _, action := range []string{
		"patch helmreleases -n default", "update helmreleasepolicies", "list secrets", "get secrets/other", "create secrets",
		"get secrets/helmlatch-webhook-tls -n default", "patch configmaps/other", "create configmaps -n default",
		"update leases/other", "update validatingwebhookconfigurations/other", "delete validatingwebhookconfigurations/helmlatch",
	} {
		t.Run("helmlatch may not "+action, func(t *testing.T) {
			args := append([]string{"auth", "can-i", account, "-n", testenv.Namespace}, strings.Fields(action)...)
			if r := cluster.Kubectl(ctx, "", args...); !strings.HasPrefix(r.Stdout, "no") {
				t.Errorf("can-i says %s%s", r.Stdout, r.Stderr)
			}
		})
	}
}
