// Package policy judges a graph of Flux objects.
//
// Each rule is a pure function, in a file of its own, from an object, a cluster
// or a commit to findings. What a finding leads to is decided outside the rules, from
// the defaults and any HelmReleasePolicy: Check turns findings into errors and
// warnings, and Admit into a verdict on one write. The package does no I/O.
//
// +groupName=helmlatch.io
// +versionName=v1
package policy
