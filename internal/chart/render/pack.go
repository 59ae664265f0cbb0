package render

import (
	"bytes"
	"compress/flate"
	"io"

	"github.com/helmlatch/helmlatch/internal/chart/fault"
)

const (
	// maxPacked bounds what is kept of one release. Helm cannot store over 1 MiB of it, compressed as a whole.
	maxPacked = 8 << 20
	// maxObject is well above the 3 MiB that an API server takes.
	maxObject = 16 << 20
)

// pack readies the objects to leave the process, and to be kept for the whole run.
func (r *rendering) pack() error {
	packer, _ := flate.NewWriter(nil, flate.BestSpeed) // The level is valid.
	size := 0
	for i := range r.Objects {
		o := &r.Objects[i]
		var packed bytes.Buffer
		packer.Reset(&packed)
		_, _ = packer.Write(o.json) // A buffer takes all.
		_ = packer.Close()
		if size += packed.Len(); size > maxPacked || len(o.json) > maxObject {
			return fault.New(fault.Limit, "its objects are over the limit of %d MiB each, or %d MiB in all once compressed", maxObject>>20, maxPacked>>20)
		}
		o.Packed, o.Namespace, o.Name = packed.Bytes(), r.hide(o.Namespace), r.hide(o.Name)
	}
	return nil
}

// Unpack returns the object's JSON.
func (o Object) Unpack() []byte {
	text, _ := io.ReadAll(flate.NewReader(bytes.NewReader(o.Packed))) // pack has written it.
	return text
}
