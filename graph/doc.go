// Package graph models Flux HelmReleases, their dependencies and their
// version ranges, and answers questions about them: cycles, install order and
// dependents. Graph.Waits adds all else that a release waits for: Kustomizations,
// ResourceSets, sources, ConfigMaps and Secrets.
//
// It does no I/O. Every answer is deterministic, and holds on a graph that has
// cycles or names releases that are not there.
package graph
