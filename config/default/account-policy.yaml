# RBAC cannot limit a right to some fields. With all of them, the service account could
# send the writes of any resource to any server, and so take over the cluster.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: helmlatch
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [admissionregistration.k8s.io]
        apiVersions: ["*"]
        resources: [mutatingwebhookconfigurations, validatingwebhookconfigurations]
        operations: [UPDATE]
  matchConditions:
    - name: by-helmlatch
      expression: request.userInfo.?username.orValue('') == 'system:serviceaccount:helmlatch-system:helmlatch'
  variables:
    # Fields are compared both ways and not listed, so that those of a later Kubernetes are covered.
    - name: pairs
      expression: "[[dyn(object), dyn(oldObject)], [dyn(oldObject), dyn(object)]]"
  validations:
    - reason: Forbidden
      message: helmlatch may change only the caBundle and the path of its webhooks
      expression: |-
        variables.pairs.all(o,
          o[0].metadata.all(k, k in ['generation', 'managedFields'] || o[0].metadata[?k] == o[1].metadata[?k]) &&
          o[0].?webhooks.orValue([]).map(w, w.name) == o[1].?webhooks.orValue([]).map(w, w.name) &&
          o[0].?webhooks.orValue([]).all(a, o[1].webhooks.all(b, a.name != b.name ||
            a.all(k, k == 'clientConfig' || a[?k] == b[?k]) &&
            a.clientConfig.all(k, k in ['caBundle', 'service', 'url'] || a.clientConfig[?k] == b.clientConfig[?k]) &&
            a.clientConfig.?service.orValue({}).all(k, k == 'path' || a.clientConfig.service[?k] == b.clientConfig.?service[?k]) &&
            a.clientConfig.?url.optMap(u, url(u).getHost()) == b.clientConfig.?url.optMap(u, url(u).getHost()))))
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: helmlatch
spec:
  policyName: helmlatch
  validationActions: [Deny]
