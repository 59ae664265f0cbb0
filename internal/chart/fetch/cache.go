package fetch

import (
	_ "crypto/sha256" // go-digest links no hash itself.
	"encoding/json"
	"fmt"

	"github.com/opencontainers/go-digest"
)

// In the cache, blobs/ holds archives by their digest, and refs/ what each Ref last resolved to.
func refFile(r Ref) string {
	key := fmt.Sprintf("%q", []string{r.URL, r.Chart, r.Version, r.Digest, r.SemVer, r.SemVerFilter, r.Tag, r.MediaType})
	return "refs/" + digest.FromString(key).Encoded() + ".json"
}

// cached returns nil on a miss, and for what is damaged or no chart.
func (f *Fetcher) cached(ref Ref) *Chart {
	chart := &Chart{}
	if json.Unmarshal(f.Cache.Read(refFile(ref)), chart) != nil || chart.Manifest != "" && digest.Digest(chart.Manifest).Validate() != nil {
		return nil
	}
	if chart.Archive = f.blob(chart.Digest); !isChart(chart.Archive) {
		return nil
	}
	return chart
}

// blob returns nil on a miss.
func (f *Fetcher) blob(name string) []byte {
	sum, err := digest.Parse(name)
	if err != nil {
		return nil
	}
	if data := f.Cache.Read("blobs/" + sum.Encoded()); sum.Algorithm().FromBytes(data) == sum {
		return data
	}
	return nil
}

func (f *Fetcher) keep(ref Ref, chart *Chart) {
	if text, err := json.Marshal(chart); err == nil && isChart(chart.Archive) {
		f.Cache.Write("blobs/"+digest.Digest(chart.Digest).Encoded(), chart.Archive)
		f.Cache.Write(refFile(ref), text)
	}
}
