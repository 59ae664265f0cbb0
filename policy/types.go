package policy

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// The types keep unknown fields: the API server would otherwise drop a
// misspelt one in silence, before the webhook could refuse it.

// HelmReleasePolicy sets how helmlatch's rules treat the HelmReleases that it
// matches, and adds rules of its own.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=hrp
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Releases",type=integer,JSONPath=`.status.releases`
// +kubebuilder:printcolumn:name="Errors",type=integer,JSONPath=`.status.errors`
// +kubebuilder:printcolumn:name="Warnings",type=integer,JSONPath=`.status.warnings`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Status",type=string,priority=1,JSONPath=`.status.conditions[?(@.type=="Ready")].message`
type HelmReleasePolicy struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec,omitempty"`
	Status Status `json:"status,omitempty"`
}

// Spec is what a policy asks for.
//
// +kubebuilder:object:generate=true
// +kubebuilder:pruning:PreserveUnknownFields
type Spec struct {
	// Match selects the releases that the policy applies to. Empty, it matches all.
	Match Match `json:"match,omitempty"`

	// Rules configures built-in rules by their ID.
	Rules map[string]RuleConfig `json:"rules,omitempty"`

	// Custom holds rules written in CEL.
	// +kubebuilder:validation:MaxItems=64
	Custom []CustomRule `json:"custom,omitempty"`

	// Waivable lists the rules that a release may waive with the annotation
	// helmlatch.io/allow. Left out, they are the rules that only warn in a batch.
	// +optional
	Waivable []string `json:"waivable,omitzero"`

	// External lists releases, as namespace/name, that helmlatch check takes to
	// be provided outside the manifests. "*" matches any run of characters.
	External []string `json:"external,omitempty"`

	// Exemptions excuse single releases from rules.
	Exemptions []Exemption `json:"exemptions,omitempty"`
}

// Match selects releases. All of its parts must hold.
//
// +kubebuilder:object:generate=true
// +kubebuilder:pruning:PreserveUnknownFields
type Match struct {
	// Namespaces lists names, in which "*" matches any run of characters.
	Namespaces []string `json:"namespaces,omitempty"`

	// NamespaceSelector selects by the labels of the release's namespace.
	// +kubebuilder:pruning:PreserveUnknownFields
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`

	// Selector selects by the labels of the release.
	// +kubebuilder:pruning:PreserveUnknownFields
	Selector *metav1.LabelSelector `json:"selector,omitempty"`
}

// Action is what a finding leads to.
//
// +kubebuilder:validation:Enum=deny;warn;off
type Action string

// The actions. In Check, Deny gives an error and Warn a warning.
const (
	Deny Action = "deny"
	Warn Action = "warn"
	Off  Action = "off"
)

// RuleConfig sets a built-in rule's action and parameters.
//
// +kubebuilder:object:generate=true
// +kubebuilder:pruning:PreserveUnknownFields
type RuleConfig struct {
	// Action is what a finding leads to.
	Action Action `json:"action,omitempty"`

	// InBatch is the action for writes by Flux, Helm and other tools that apply
	// many objects. It defaults to Action, but stays warn for the rules that
	// only warn in a batch.
	InBatch Action `json:"inBatch,omitempty"`

	// Allow is for cross-namespace: the other namespaces that a release may
	// depend on. "*" matches any run of characters.
	Allow []string `json:"allow,omitempty"`

	// IncludeSources is for cross-namespace: it judges the namespace of a
	// release's chartRef or sourceRef too.
	IncludeSources bool `json:"includeSources,omitempty"`

	// Max is for max-depth: the most releases in a chain of dependencies.
	// +kubebuilder:validation:Minimum=1
	Max int `json:"max,omitempty"`
}

// CustomRule is a rule written in CEL.
//
// +kubebuilder:object:generate=true
// +kubebuilder:pruning:PreserveUnknownFields
type CustomRule struct {
	// Name is the rule's ID in findings, waivers and exemptions.
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`

	// Action is what a finding leads to.
	Action Action `json:"action"`

	// InBatch is the action for writes by tools that apply many objects. It defaults to Action.
	InBatch Action `json:"inBatch,omitempty"`

	// Expression must be true of a sound release. It sees object, dependencies
	// and dependents, without their values and status, and source and namespaceObject.
	// +kubebuilder:validation:MaxLength=8192
	Expression string `json:"expression"`

	// Message says what is wrong when the expression is false.
	Message string `json:"message,omitempty"`
}

// Exemption excuses a release from rules.
//
// +kubebuilder:object:generate=true
// +kubebuilder:pruning:PreserveUnknownFields
type Exemption struct {
	// Release is namespace/name. "*" matches any run of characters.
	Release string `json:"release"`

	// Rules lists the IDs of the rules.
	// +kubebuilder:validation:MinItems=1
	Rules []string `json:"rules"`

	// Reason says why.
	// +kubebuilder:validation:MinLength=1
	Reason string `json:"reason"`

	// Expires is the last day on which it holds, as YYYY-MM-DD in UTC, or an
	// RFC 3339 time. Left out, it never expires.
	Expires string `json:"expires,omitempty"`
}

// Status is what the audit found.
//
// +kubebuilder:object:generate=true
type Status struct {
	// ObservedGeneration is the generation that the status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// Conditions holds Ready, which is False when the spec is not valid.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// Releases counts the releases that the policy matches.
	// +optional
	Releases int `json:"releases"`

	// Errors counts the errors found on those releases.
	// +optional
	Errors int `json:"errors"`

	// Warnings counts the warnings found on those releases.
	// +optional
	Warnings int `json:"warnings"`

	// LastValidSpec stays in force, across restarts, while the spec is not valid.
	// +kubebuilder:pruning:PreserveUnknownFields
	LastValidSpec *runtime.RawExtension `json:"lastValidSpec,omitempty"`
}
