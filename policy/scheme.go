package policy

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is that of HelmReleasePolicy.
var GroupVersion = schema.GroupVersion{Group: "helmlatch.io", Version: "v1"}

// HelmReleasePolicyList is a list of policies.
//
// +kubebuilder:object:root=true
type HelmReleasePolicyList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []HelmReleasePolicy `json:"items"`
}

// AddToScheme lets a Kubernetes client read and write policies.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &HelmReleasePolicy{}, &HelmReleasePolicyList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
