package testenv

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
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
	text, err := get(ctx, http.DefaultClient, "http://"+r.Addrs().Metrics+"/metrics")
	return Metrics(text), err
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
