package install_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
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
	t.Parallel()
	ctx := t.Context()
	cluster := withAdmission(t, gkeAdmission)

	for dir, values := range map[string][]string{
		"default":                 nil,
		"overlays/audit":          {"mode=audit"},
		"overlays/fail-open":      {"failOpen=true"},
		"overlays/cert-manager":   {"certManager.enabled=true"},
		"overlays/monitoring":     {"monitoring.enabled=true"},
		"overlays/network-policy": {"networkPolicy.enabled=true"},
		"overlays/client-ca":      {"clientCA.configMap=helmlatch-client-ca"},
	} {
		t.Run("the chart renders "+dir, func(t *testing.T) {
			want := byName(t, cluster.Kubectl(ctx, "", "kustomize", filepath.Join(root, "config", dir)))
			if diff := cmp.Diff(want, byName(t, helmTemplate(t, testenv.Namespace, values...))); diff != "" {
				t.Errorf("-kustomize +chart (for the CRD, run make generate):\n%s", diff)
			}
		})
	}

	t.Run("the chart follows its namespace", func(t *testing.T) {
		rendered := helmTemplate(t, "platform", "certManager.enabled=true", "monitoring.enabled=true", "networkPolicy.enabled=true")
		for name, text := range byName(t, rendered) {
			if strings.Contains(text, testenv.Namespace) {
				t.Errorf("%s names %s", name, testenv.Namespace)
			}
		}
	})

	for _, value := range []string{"mode=enforcing", "failopen=true", "image.digest=x", "ports.webhook=443", "networkPolicy.webhookFrom[0].cidr=192.0.2.0/28"} {
		t.Run("the chart refuses "+value, func(t *testing.T) {
			if r := helmTemplate(t, testenv.Namespace, value); !strings.Contains(r.Stderr, "schema") {
				t.Errorf("exit code %d: %s", r.Code, r.Stderr)
			}
		})
	}

	t.Run("the chart refuses client names with no CA", func(t *testing.T) {
		fixture.WantText(t, helmTemplate(t, testenv.Namespace, "clientCA.names={a}").Stderr, "needs clientCA.configMap")
	})

	t.Run("the chart refuses one port for two listeners", func(t *testing.T) {
		fixture.WantText(t, helmTemplate(t, testenv.Namespace, "ports.health=8080").Stderr, "must differ")
	})

	t.Run("the documented patch and the components combine as the chart's values do", func(t *testing.T) {
		dir := t.TempDir()
		testenv.Must(t, os.CopyFS(filepath.Join(dir, "helmlatch", "config"), os.DirFS(filepath.Join(root, "config"))))
		kustomization := strings.Replace(documentedYAML(t, "kind: Kustomization"), "components: [",
			"components: [helmlatch/config/components/cert-manager, helmlatch/config/components/client-ca, ", 1)
		testenv.Must(t, os.WriteFile(filepath.Join(dir, "kustomization.yaml"), []byte(kustomization), 0o600))
		rendered := helmTemplate(t, testenv.Namespace, "certManager.enabled=true", "clientCA.configMap=helmlatch-client-ca",
			"networkPolicy.enabled=true", "networkPolicy.webhookFrom[0].ipBlock.cidr=192.0.2.0/28")
		if diff := cmp.Diff(byName(t, cluster.Kubectl(ctx, "", "kustomize", dir)), byName(t, rendered)); diff != "" {
			t.Errorf("-kustomize +chart:\n%s", diff)
		}
	})

	t.Run("the NetworkPolicy by default shuts nobody out of the webhook", func(t *testing.T) {
		rendered := byName(t, helmTemplate(t, "default", "networkPolicy.enabled=true", "ports.webhook=10260", "ports.metrics=10261"))
		var policy networkingv1.NetworkPolicy
		var deployment appsv1.Deployment
		testenv.Must(t, errors.Join(
			yaml.UnmarshalStrict([]byte(rendered["NetworkPolicy/helmlatch"]), &policy),
			yaml.UnmarshalStrict([]byte(rendered["Deployment/helmlatch"]), &deployment)))
		testenv.Must(t, cluster.Admin.Create(ctx, &policy, client.DryRunAll))
		got := map[string]bool{}
		for _, port := range deployment.Spec.Template.Spec.Containers[0].Ports {
			for _, rule := range policy.Spec.Ingress {
				if rule.Ports[0].Port.IntVal == port.ContainerPort {
					got[port.Name] = len(rule.From) == 0
				}
			}
		}
		if diff := cmp.Diff(map[string]bool{"webhook": true, "health": true, "metrics": false}, got); diff != "" {
			t.Errorf("the ports that are open to all, -want +got:\n%s", diff)
		}
	})

	t.Run("the API server takes the chart with every value set", func(t *testing.T) {
		testenv.Must(t, cluster.EnsureNamespaces(ctx, "1234"))
		rendered := helmTemplate(t, "1234", "image.tag=v9", "imagePullSecrets[0].name=pull", "replicas=3", "priorityClassName=",
			"failOpenNamespaces={flux-system}", "extraArgs={--batch-users=a: b}", "tolerations[0].operator=Exists", "podAnnotations.a=b",
			"clientCA.configMap=callers", "clientCA.names={a,b: c}", "networkPolicy.enabled=true",
			"networkPolicy.webhookFrom[0].podSelector.matchLabels.app=agent", "networkPolicy.metricsFrom[0].ipBlock.cidr=192.0.2.0/28")
		testenv.Must(t, rendered.Err())
		applied := cluster.Kubectl(ctx, rendered.Stdout, "apply", "--server-side", "--dry-run=server", "-f", "-", "-o", "yaml")
		testenv.Must(t, applied.Err())
		for _, want := range []string{
			"helmlatch:v9", "name: pull", "replicas: 3", "- flux-system", "--batch-users=a: b", "operator: Exists",
			"name: callers", "--client-name=a", "--client-name=b: c", "app: agent", "cidr: 192.0.2.0/28",
		} {
			if !strings.Contains(applied.Stdout, want) {
				t.Errorf("nothing has %q", want)
			}
		}
	})

	t.Run("the pod is what a platform team set", func(t *testing.T) {
		digest := "sha256:" + strings.Repeat("ab", 32)
		rendered := byName(t, helmTemplate(t, "default", "image.tag=v9@sha256:old", "image.digest="+digest, "hostNetwork=true", "ports.webhook=10260",
			"podLabels.team=platform", `podLabels.app\.kubernetes\.io/name=other`, "podSecurityContext.runAsUser=1000", "securityContext.runAsGroup=2000",
			"affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution[0].topologyKey=rack"))
		var deployment appsv1.Deployment
		testenv.Must(t, yaml.UnmarshalStrict([]byte(rendered["Deployment/helmlatch"]), &deployment))
		testenv.Must(t, cluster.Admin.Create(ctx, &deployment, client.DryRunAll))
		pod := deployment.Spec.Template
		container := pod.Spec.Containers[0]
		for _, c := range []struct {
			got  any
			want string
		}{
			{container.Image, "helmlatch:v9@" + digest},
			{container.Args, "[serve --namespace=$(POD_NAMESPACE) --webhook-addr=:10260]"},
			{container.Ports[0].ContainerPort, "10260"},
			{pod.Spec.HostNetwork, "true"},
			{deployment.Spec.Strategy.RollingUpdate.MaxSurge, "0"},
			{pod.Labels, "map[app.kubernetes.io/name:helmlatch team:platform]"},
			{pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution[0].TopologyKey, "rack"},
			{*pod.Spec.SecurityContext.RunAsUser, "1000"},
			{*pod.Spec.SecurityContext.RunAsNonRoot, "true"},
			{*container.SecurityContext.RunAsGroup, "2000"},
			{*container.SecurityContext.ReadOnlyRootFilesystem, "true"},
		} {
			if fmt.Sprint(c.got) != c.want {
				t.Errorf("got %v, want %s", c.got, c.want)
			}
		}
	})

	t.Run("the chart's quota follows its priority class", func(t *testing.T) {
		testenv.Must(t, cluster.EnsureNamespaces(ctx, "platform"))
		rendered := byName(t, helmTemplate(t, "platform", "priorityClassName=system-node-critical"))
		testenv.Must(t, testenv.Apply(ctx, cluster.Admin, rendered["ResourceQuota/helmlatch"]+"---\n"+rendered["Deployment/helmlatch"]))
		wantQuotaNeeded(t, cluster, admittedPod(t, cluster, "platform"))
	})

	t.Run("the pod is admitted as on GKE, and meets the restricted level", func(t *testing.T) {
		_, err := cluster.Install(ctx, testenv.Options{Replicas: testenv.NoReplicas})
		testenv.Must(t, err)
		pod := admittedPod(t, cluster, testenv.Namespace)
		wantQuotaNeeded(t, cluster, pod)
		pod.Spec.SecurityContext = nil
		if err := cluster.Admin.Create(ctx, pod, client.DryRunAll); err == nil || !strings.Contains(err.Error(), "restricted") {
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
