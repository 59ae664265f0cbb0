package fetch

import (
	_ "crypto/sha256" // go-digest links no hash itself.
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/opencontainers/go-digest"
)

// cache is a folder: blobs/ holds archives by their digest, and refs/ what each Ref last resolved to.
// Files arrive by rename and are checked when read, so it needs no lock, and one that is damaged or no chart is only a miss.
type cache string

func (c cache) path(parts ...string) string {
	return filepath.Join(string(c), filepath.Join(parts...))
}

// prepare makes the folders, and removes what killed runs left.
func (c cache) prepare() error {
	for _, folder := range []string{"blobs", "refs", "tmp"} {
		if err := os.MkdirAll(c.path(folder), 0o700); err != nil {
			return fmt.Errorf("cannot make the chart cache: %w", err)
		}
	}
	leftovers, _ := os.ReadDir(c.path("tmp"))
	for _, file := range leftovers {
		if matched, _ := filepath.Match(tempPattern, file.Name()); !matched {
			continue
		}
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
			_ = os.Remove(c.path("tmp", file.Name()))
		}
	}
	return nil
}

const tempPattern = "helmlatch-*.part"

func (c cache) refPath(r Ref) string {
	key := fmt.Sprintf("%q", []string{r.URL, r.Chart, r.Version, r.Digest, r.SemVer, r.SemVerFilter, r.Tag, r.MediaType})
	return c.path("refs", digest.FromString(key).Encoded()+".json")
}

// chart returns nil on a miss.
func (c cache) chart(ref Ref) *Chart {
	chart := &Chart{}
	if text, err := os.ReadFile(c.refPath(ref)); err != nil || json.Unmarshal(text, chart) != nil {
		return nil
	}
	if chart.Manifest != "" && digest.Digest(chart.Manifest).Validate() != nil {
		return nil
	}
	if chart.Archive = c.blob(chart.Digest); !isChart(chart.Archive) {
		return nil
	}
	return chart
}

// blob returns nil on a miss.
func (c cache) blob(name string) []byte {
	sum, err := digest.Parse(name)
	if err != nil {
		return nil
	}
	data, err := os.ReadFile(c.path("blobs", sum.Encoded()))
	if err != nil || sum.Algorithm().FromBytes(data) != sum {
		return nil
	}
	return data
}

// keep ignores a full or read-only disk, which costs only a download in the next run.
func (c cache) keep(ref Ref, chart *Chart) {
	if !isChart(chart.Archive) {
		return
	}
	if c.blob(chart.Digest) == nil && c.write(c.path("blobs", digest.Digest(chart.Digest).Encoded()), chart.Archive) != nil {
		return
	}
	if text, err := json.Marshal(chart); err == nil {
		_ = c.write(c.refPath(ref), text)
	}
}

func (c cache) write(path string, data []byte) error {
	file, err := os.CreateTemp(c.path("tmp"), tempPattern)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(data)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
