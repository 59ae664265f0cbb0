apiVersion: v1
kind: ServiceAccount
metadata:
  name: helmlatch
  namespace: helmlatch-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: helmlatch
rules:
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, list, watch]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [ocirepositories, helmcharts, helmrepositories]
    verbs: [get, list, watch]
  - apiGroups: [source.toolkit.fluxcd.io]
    resources: [gitrepositories, buckets, externalartifacts]
    verbs: [list, watch]
  - apiGroups: [fluxcd.controlplane.io]
    resources: [resourcesets]
    verbs: [list, watch]
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    resources: [kustomizations]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  # To learn from their metadata whether an uninstall would delete them.
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [get]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get]
  - apiGroups: [helmlatch.io]
    resources: [helmreleasepolicies]
    verbs: [list, watch]
  - apiGroups: [helmlatch.io]
    resources: [helmreleasepolicies/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
  # To learn who reads the metrics, and what a reader or a writer may see.
  - apiGroups: [authentication.k8s.io]
    resources: [tokenreviews]
    verbs: [create]
  - apiGroups: [authorization.k8s.io]
    resources: [subjectaccessreviews]
    verbs: [create]
  # To write the secret paths and the CA. account-policy.yaml allows no other change.
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
    resourceNames: [helmlatch]
    verbs: [get, watch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: helmlatch
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: helmlatch}
subjects:
  - {kind: ServiceAccount, name: helmlatch, namespace: helmlatch-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: helmlatch
  namespace: helmlatch-system
rules:
  # RBAC cannot limit a POST to one name.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [create]
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [helmlatch-claims]
    verbs: [get, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [helmlatch]
    verbs: [get, update]
  # A deleted Secret is put back by server-side apply, whose create does carry a name.
  # Keep this rule last: the cert-manager component removes it by index.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [helmlatch-webhook-tls]
    verbs: [get, watch, update, patch, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: helmlatch
  namespace: helmlatch-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: helmlatch}
subjects:
  - {kind: ServiceAccount, name: helmlatch, namespace: helmlatch-system}
