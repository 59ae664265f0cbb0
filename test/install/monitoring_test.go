package install_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// The audit overlay admits faults, so one install shows that and gives every metric a sample.
func TestAuditOverlayAndMonitoring(t *testing.T) {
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

	t.Log("the overlay fails open")
	install.Kill()
	testenv.Must(t, testenv.Apply(ctx, cluster.Admin, release("apps", "unchecked", "", "")))
}
