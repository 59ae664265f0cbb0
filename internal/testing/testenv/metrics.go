package testenv

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/rest"
)

// Metrics is a scrape in Prometheus's text format.
type Metrics string

// Sum adds up the samples called name that have all the labels, each given as "key=value".
func (m Metrics) Sum(name string, labels ...string) float64 {
	sum := 0.0
	for line := range strings.Lines(string(m)) {
		rest, ok := strings.CutPrefix(strings.TrimSpace(line), name)
		if !ok || !strings.HasPrefix(rest, "{") && !strings.HasPrefix(rest, " ") {
			continue
		}
		lacks := func(label string) bool {
			key, value, _ := strings.Cut(label, "=")
			pair := key + "=" + strconv.Quote(value)
			return !strings.Contains(rest, "{"+pair) && !strings.Contains(rest, ","+pair)
		}
		value, err := strconv.ParseFloat(rest[strings.LastIndexByte(rest, ' ')+1:], 64)
		if err == nil && !slices.ContainsFunc(labels, lacks) {
			sum += value
		}
	}
	return sum
}

// Metrics scrapes the replica.
func (r *Replica) Metrics(ctx context.Context) (Metrics, error) {
	text, err := get(ctx, r.install.cluster.scraper, "https://"+r.Addrs().Metrics+"/metrics")
	return Metrics(text), err
}

const scraperAccount = `
apiVersion: v1
kind: ServiceAccount
metadata: {namespace: kube-system, name: scraper}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: scraper}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:monitoring"}
subjects: [{kind: ServiceAccount, namespace: kube-system, name: scraper}]
`

// prepareScraper makes an account that may read metrics. Its client takes any certificate, since tests replace them.
func (c *Cluster) prepareScraper(ctx context.Context) (err error) {
	if err := Apply(ctx, c.Admin, scraperAccount); err != nil {
		return err
	}
	if c.MetricsToken, err = c.Token(ctx, "kube-system", "scraper"); err != nil {
		return err
	}
	c.scraper, err = rest.HTTPClientFor(&rest.Config{BearerToken: c.MetricsToken, TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
	return err
}

// Metrics scrapes every running replica, so that Sum gives the total.
func (in *Install) Metrics(ctx context.Context) (Metrics, error) {
	var all Metrics
	for _, r := range in.Replicas {
		if !r.Running() {
			continue
		}
		metrics, err := r.Metrics(ctx)
		if err != nil {
			return "", err
		}
		all += metrics
	}
	return all, nil
}

func get(ctx context.Context, c *http.Client, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	response, err := c.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", url, response.Status, body)
	}
	return string(body), err
}
