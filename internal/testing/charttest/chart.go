// Package charttest packs charts, and serves them from loopback as an OCI registry and a Helm repository.
package charttest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"slices"
)

// Chart has the files of a chart by their paths.
type Chart struct {
	Name, Version string
	Files         map[string]string
}

// New returns a chart with further files, each given as its path and its text.
func New(name, version string, files ...string) Chart {
	c := Chart{name, version, map[string]string{"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %q\nversion: %q\n", name, version)}}
	for pair := range slices.Chunk(files, 2) {
		c.Files[pair[0]] = pair[1]
	}
	return c
}

// Archive packs the chart as helm package does. The same files give the same bytes.
func (c Chart) Archive() []byte { return Pack(c.Name+"/", c.Files) }

// Pack returns a tar.gz of files, with a prefix before each path.
func Pack(prefix string, files map[string]string) []byte {
	var packed bytes.Buffer
	zipped := gzip.NewWriter(&packed)
	tarred := tar.NewWriter(zipped)
	// A buffer takes every write, and each header has the size that follows it.
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_ = tarred.WriteHeader(&tar.Header{Name: prefix + name, Mode: 0o644, Size: int64(len(files[name]))})
		_, _ = tarred.Write([]byte(files[name]))
	}
	_ = tarred.Close()
	_ = zipped.Close()
	return packed.Bytes()
}

// CRD returns the manifest of a namespaced CRD that serves some versions.
func CRD(group, kind string, versions ...string) string {
	plural := string(bytes.ToLower([]byte(kind))) + "s"
	text := fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]s}
  versions:
`, plural, group, kind)
	for i, version := range versions {
		text += fmt.Sprintf("    - {name: %s, served: true, storage: %t, schema: {openAPIV3Schema: {type: object}}}\n", version, i == 0)
	}
	return text
}
