//go:build flux

package flux_test

import "fmt"

// Lines for fixture.Release.Spec that steer the chart which every release here installs.
const (
	// withBrokenChart renders an object that the API server refuses, so that Helm
	// records a failed revision.
	withBrokenChart = "values: {broken: true}"
	// withWorkload adds a Deployment. Nothing runs pods here, so the install or
	// upgrade lasts as long as the test wants: see awaitWorkload.
	withWorkload = "values: {workload: true}"
)

const chartTemplate = `apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  version: {{ .Chart.Version | quote }}
{{- if .Values.broken }}
  "not a valid key": ""
{{- end }}
{{- if .Values.workload }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
      annotations: {version: {{ .Chart.Version | quote }}}
    spec:
      containers: [{name: app, image: app}]
{{- end }}
`

// chartFiles is a chart that installs a ConfigMap named after its release.
func chartFiles(name, version string) map[string]string {
	return map[string]string{
		name + "/Chart.yaml":         fmt.Sprintf("apiVersion: v2\nname: %q\nversion: %q\n", name, version),
		name + "/templates/all.yaml": chartTemplate,
	}
}
