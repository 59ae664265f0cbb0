package install_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// The audit overlay admits faults, so one install shows that and gives every metric a sample.
func TestAuditOverlayAndMonitoring(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	cluster, install := testenv.Setup(t, testenv.Options{Kustomization: "config/overlays/audit"})
	testenv.Must(t, cluster.Kubectl(ctx, "", "apply", "-k", root+"/examples/releases").Err())
	testenv.Must(t, cluster.Kubectl(ctx, "", "apply", "-f", root+"/examples/refused").Err())
	if got := stamped(t, cluster); got != "" {
		t.Errorf("stamped in audit mode: %s", got)
	}

	alerts, manual := readFile(t, "config/chart/monitoring/alerts.yaml"), readFile(t, "docs/operations.md")
	queries := alerts + readFile(t, "config/chart/monitoring/dashboard.json")
	testenv.Eventually(t, func() error {
		metrics, err := install.Metrics(ctx)
		if err != nil {
			return err
		}
		for _, name := range regexp.MustCompile(`helmlatch_\w+`).FindAllString(queries, -1) {
			if !regexp.MustCompile(`(?m)^` + name + `[{ ]`).MatchString(string(metrics)) {
				return fmt.Errorf("an alert or a panel reads %s, which is not exported", name)
			}
		}
		for _, match := range regexp.MustCompile(`# TYPE helmlatch_(\w+)`).FindAllStringSubmatch(string(metrics), -1) {
			if !strings.Contains(manual, "`"+match[1]+"`") {
				return fmt.Errorf("docs/operations.md lacks the metric %s", match[1])
			}
		}
		return nil
	})
	for _, match := range regexp.MustCompile(`alert: Helmlatch(\w+)`).FindAllStringSubmatch(alerts, -1) {
		if !strings.Contains(manual, "`"+match[1]+"`") {
			t.Errorf("docs/operations.md lacks the alert %s", match[1])
		}
	}
	help := cluster.CLI(ctx, "serve", "--help")
	testenv.Must(t, help.Err())
	for _, flag := range regexp.MustCompile(`--[\w-]+`).FindAllString(help.Stdout, -1) {
		if flag != "--help" && !strings.Contains(manual, "`"+flag+"`") {
			t.Errorf("docs/operations.md lacks the flag %s", flag)
		}
	}
	if strings.Contains(install.Logs(), "forbidden") {
		t.Error("RBAC refused the audit something")
	}

	wantScrape(t, cluster, install)

	t.Log("the overlay fails open")
	install.Kill()
	testenv.Must(t, testenv.Apply(ctx, cluster.Admin, release("apps", "unchecked", "", "")))
}

// wantScrape plays Prometheus, with the shipped ServiceMonitor and reader, and the controller that fills a token's Secret.
func wantScrape(t *testing.T, cluster *testenv.Cluster, install *testenv.Install) {
	t.Helper()
	ctx, shipped := t.Context(), byName(t, helmTemplate(t, testenv.Namespace, "monitoring.enabled=true"))
	for name, text := range shipped {
		if strings.HasSuffix(name, "/helmlatch-metrics-reader") {
			testenv.Must(t, testenv.Apply(ctx, cluster.Admin, text))
		}
	}
	type secretKey struct{ Name, Key string }
	var monitor struct {
		Spec struct {
			Endpoints []struct {
				Scheme        string
				Authorization struct{ Credentials secretKey }
				TLSConfig     struct {
					ServerName string
					CA         struct{ Secret secretKey }
				}
			}
		}
	}
	testenv.Must(t, yaml.Unmarshal([]byte(shipped["ServiceMonitor/helmlatch"]), &monitor))
	endpoint := monitor.Spec.Endpoints[0]
	read := func(key secretKey) (secret corev1.Secret) {
		testenv.Must(t, cluster.Admin.Get(ctx, client.ObjectKey{Namespace: testenv.Namespace, Name: key.Name}, &secret))
		return secret
	}
	token, err := cluster.Token(ctx, testenv.Namespace, read(endpoint.Authorization.Credentials).Annotations[corev1.ServiceAccountNameKey])
	testenv.Must(t, err)
	ca := endpoint.TLSConfig.CA.Secret
	roots, err := cert.NewPoolFromBytes(read(ca).Data[ca.Key])
	testenv.Must(t, err)
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.Scheme+"://"+install.Replicas[0].Addrs().Metrics+"/metrics", nil)
	testenv.Must(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	prometheus := http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: endpoint.TLSConfig.ServerName}}}
	testenv.Eventually(t, func() error { // Until the API server has loaded the role.
		response, err := prometheus.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("the scrape got %s", response.Status)
		}
		return nil
	})
}
