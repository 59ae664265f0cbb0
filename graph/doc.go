// Package graph models Flux's HelmReleases, Kustomizations, ResourceSets and sources, the
// edges between them and their version ranges. It finds the cycles and the dependents of releases.
//
// It does no I/O. Every answer is deterministic, and holds on a graph that has
// cycles or names releases that are not there.
package graph
