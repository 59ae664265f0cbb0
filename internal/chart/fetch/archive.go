package fetch

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
)

// isChart reports whether data is a whole archive with a Chart.yaml. A proxy may send its login page with status 200.
// It keeps no file, since only a process with a memory limit may load a chart.
func isChart(data []byte) bool {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return false
	}
	limited := &io.LimitedReader{R: unzipped, N: 2 * archive.MaxDecompressedChartSize}
	found := false
	for files := tar.NewReader(limited); ; {
		file, err := files.Next()
		if err != nil {
			_, damage := io.Copy(io.Discard, limited)                                                        // The checksum is at the end.
			return found && errors.Is(err, io.EOF) && !errors.Is(damage, gzip.ErrChecksum) || limited.N == 0 // Helm reports one that is too large.
		}
		found = found || strings.HasSuffix(file.Name, "Chart.yaml")
	}
}
