---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: helmreleasepolicies.helmlatch.io
spec:
  group: helmlatch.io
  names:
    kind: HelmReleasePolicy
    listKind: HelmReleasePolicyList
    plural: helmreleasepolicies
    shortNames:
    - hrp
    singular: helmreleasepolicy
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.releases
      name: Releases
      type: integer
    - jsonPath: .status.errors
      name: Errors
      type: integer
    - jsonPath: .status.warnings
      name: Warnings
      type: integer
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .status.conditions[?(@.type=="Ready")].message
      name: Status
      priority: 1
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          HelmReleasePolicy sets how helmlatch's rules treat the HelmReleases that it
          matches, and adds rules of its own.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: Spec is what a policy asks for.
            properties:
              custom:
                description: Custom holds rules written in CEL.
                items:
                  description: CustomRule is a rule written in CEL.
                  properties:
                    action:
                      description: Action is what a finding leads to.
                      enum:
                      - deny
                      - warn
                      - "off"
                      type: string
                    expression:
                      description: |-
                        Expression must be true of a sound release. It sees object, dependencies
                        and dependents, without their values and status, and source and namespaceObject.
                      maxLength: 8192
                      type: string
                    inBatch:
                      description: InBatch is the action for writes by tools that
                        apply many objects. It defaults to Action.
                      enum:
                      - deny
                      - warn
                      - "off"
                      type: string
                    message:
                      description: Message says what is wrong when the expression
                        is false.
                      type: string
                    name:
                      description: Name is the rule's ID in findings, waivers and
                        exemptions.
                      maxLength: 63
                      type: string
                  required:
                  - action
                  - expression
                  - name
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 64
                type: array
              exemptions:
                description: Exemptions excuse single releases from rules.
                items:
                  description: Exemption excuses a release from rules.
                  properties:
                    expires:
                      description: |-
                        Expires is the last day on which it holds, as YYYY-MM-DD in UTC, or an
                        RFC 3339 time. Left out, it never expires.
                      type: string
                    reason:
                      description: Reason says why.
                      minLength: 1
                      type: string
                    release:
                      description: Release is namespace/name. "*" matches any run
                        of characters.
                      type: string
                    rules:
                      description: Rules lists the IDs of the rules.
                      items:
                        type: string
                      minItems: 1
                      type: array
                  required:
                  - reason
                  - release
                  - rules
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              external:
                description: |-
                  External lists releases, as namespace/name, that helmlatch check takes to
                  be provided outside the manifests. "*" matches any run of characters.
                items:
                  type: string
                type: array
              match:
                description: Match selects the releases that the policy applies to.
                  Empty, it matches all.
                properties:
                  namespaceSelector:
                    description: NamespaceSelector selects by the labels of the release's
                      namespace.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                    x-kubernetes-preserve-unknown-fields: true
                  namespaces:
                    description: Namespaces lists names, in which "*" matches any
                      run of characters.
                    items:
                      type: string
                    type: array
                  selector:
                    description: Selector selects by the labels of the release.
                    properties:
                      matchExpressions:
                        description: matchExpressions is a list of label selector
                          requirements. The requirements are ANDed.
                        items:
                          description: |-
                            A label selector requirement is a selector that contains values, a key, and an operator that
                            relates the key and values.
                          properties:
                            key:
                              description: key is the label key that the selector
                                applies to.
                              type: string
                            operator:
                              description: |-
                                operator represents a key's relationship to a set of values.
                                Valid operators are In, NotIn, Exists and DoesNotExist.
                              type: string
                            values:
                              description: |-
                                values is an array of string values. If the operator is In or NotIn,
                                the values array must be non-empty. If the operator is Exists or DoesNotExist,
                                the values array must be empty. This array is replaced during a strategic
                                merge patch.
                              items:
                                type: string
                              type: array
                              x-kubernetes-list-type: atomic
                          required:
                          - key
                          - operator
                          type: object
                        type: array
                        x-kubernetes-list-type: atomic
                      matchLabels:
                        additionalProperties:
                          type: string
                        description: |-
                          matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                          map is equivalent to an element of matchExpressions, whose key field is "key", the
                          operator is "In", and the values array contains only "value". The requirements are ANDed.
                        type: object
                    type: object
                    x-kubernetes-map-type: atomic
                    x-kubernetes-preserve-unknown-fields: true
                type: object
                x-kubernetes-preserve-unknown-fields: true
              rules:
                additionalProperties:
                  description: RuleConfig sets a built-in rule's action and parameters.
                  properties:
                    action:
                      description: Action is what a finding leads to.
                      enum:
                      - deny
                      - warn
                      - "off"
                      type: string
                    allow:
                      description: |-
                        Allow is for cross-namespace: the other namespaces that a release may
                        depend on. "*" matches any run of characters.
                      items:
                        type: string
                      type: array
                    inBatch:
                      description: |-
                        InBatch is the action for writes by Flux, Helm and other tools that apply
                        many objects. It defaults to Action, but stays warn for the rules that
                        only warn in a batch.
                      enum:
                      - deny
                      - warn
                      - "off"
                      type: string
                    includeSources:
                      description: |-
                        IncludeSources is for cross-namespace: it judges the namespace of a
                        release's chartRef or sourceRef too.
                      type: boolean
                    max:
                      description: 'Max is for max-depth: the most releases in a chain
                        of dependencies.'
                      minimum: 1
                      type: integer
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                description: Rules configures built-in rules by their ID.
                type: object
              waivable:
                description: |-
                  Waivable lists the rules that a release may waive with the annotation
                  helmlatch.io/allow. Left out, they are the rules that only warn in a batch.
                items:
                  type: string
                type: array
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            description: Status is what the audit found.
            properties:
              conditions:
                description: Conditions holds Ready, which is False when the spec
                  is not valid.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              errors:
                description: Errors counts the errors found on those releases.
                type: integer
              lastValidSpec:
                description: LastValidSpec stays in force, across restarts, while
                  the spec is not valid.
                type: object
                x-kubernetes-preserve-unknown-fields: true
              observedGeneration:
                description: ObservedGeneration is the generation that the status
                  describes.
                format: int64
                type: integer
              releases:
                description: Releases counts the releases that the policy matches.
                type: integer
              warnings:
                description: Warnings counts the warnings found on those releases.
                type: integer
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
