{{- if ne 3 (values .Values.ports | toStrings | uniq | len) }}
{{- fail "ports.webhook, ports.health and ports.metrics must differ" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: helmlatch
  {{- include "helmlatch.metadata" . | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/name: helmlatch
  strategy:
    {{- if and .Values.hostNetwork (gt (int .Values.replicas) 1) }}
    {{- /* A further replica would wait for a further node. */}}
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  template:
    metadata:
      labels: {{ merge (include "helmlatch.label" . | fromYaml) (.Values.podLabels | default dict) | toJson }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: helmlatch
      {{- range $field, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" "affinity" "imagePullSecrets" "hostNetwork" }}
      {{- if $value }}
      {{ $field }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      terminationGracePeriodSeconds: 45
      {{- if .Values.hostNetwork }}
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      securityContext: {{ toJson .Values.podSecurityContext }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: helmlatch}
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: helmlatch}
      containers:
        - name: helmlatch
          image: {{ include "helmlatch.image" . | quote }}
          args:
            - serve
            - --namespace=$(POD_NAMESPACE)
            {{- range $name, $default := dict "webhook" 9443 "health" 9440 "metrics" 8080 }}
            {{- $port := get $.Values.ports $name | int }}
            {{- if ne $port $default }}
            - --{{ $name }}-addr=:{{ $port }}
            {{- end }}
            {{- end }}
            {{- if eq .Values.mode "audit" }}
            - --mode=audit
            {{- end }}
            {{- if .Values.certManager.enabled }}
            - --cert-dir=/etc/helmlatch/tls
            {{- end }}
            {{- if .Values.clientCA.configMap }}
            - --client-ca-file=/etc/helmlatch/client-ca/ca.crt
            {{- else if .Values.clientCA.names }}
            {{- fail "clientCA.names needs clientCA.configMap" }}
            {{- end }}
            {{- range .Values.clientCA.names }}
            - {{ print "--client-name=" . | quote }}
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            - name: GOMEMLIMIT
              valueFrom:
                resourceFieldRef: {resource: limits.memory, divisor: "1"}
          ports:
            - {name: webhook, containerPort: {{ .Values.ports.webhook }}, protocol: TCP}
            - {name: health, containerPort: {{ .Values.ports.health }}, protocol: TCP}
            - {name: metrics, containerPort: {{ .Values.ports.metrics }}, protocol: TCP}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 10
            timeoutSeconds: 3
            failureThreshold: 6
          resources: {{ toJson .Values.resources }}
          securityContext: {{ toJson .Values.securityContext }}
      {{- if or .Values.certManager.enabled .Values.clientCA.configMap }}
          volumeMounts:
            {{- if .Values.clientCA.configMap }}
            - {name: client-ca, mountPath: /etc/helmlatch/client-ca, readOnly: true}
            {{- end }}
            {{- if .Values.certManager.enabled }}
            - {name: tls, mountPath: /etc/helmlatch/tls, readOnly: true}
            {{- end }}
      volumes:
        {{- with .Values.clientCA.configMap }}
        - {name: client-ca, configMap: {name: {{ quote . }}}}
        {{- end }}
        {{- if .Values.certManager.enabled }}
        - {name: tls, secret: {secretName: helmlatch-webhook-tls}}
        {{- end }}
      {{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: helmlatch
  {{- include "helmlatch.metadata" . | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: helmlatch
