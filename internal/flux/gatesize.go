package flux

import (
	stdjson "encoding/json"
	"fmt"

	"github.com/helmlatch/helmlatch/graph"
)

const (
	// etcdLimit is the largest write that etcd takes by default.
	etcdLimit = 1536 << 10
	// leastRoomForGates keeps a few gates from being blamed for a release that
	// is large without them, which an etcd with a higher limit may store.
	leastRoomForGates = 64 << 10
)

// limitGates takes the range from the entries whose gates etcd has no room for.
// It counts no byte that is not stored, so it takes none from a release that fits.
func (d releaseDecoder) limitGates(sizeWithoutGates int) {
	room := max(etcdLimit-sizeWithoutGates, leastRoomForGates)
	if d.GatesOff || gateBytesAtMost(d.Dependencies) <= room {
		return
	}
	counted := map[string]bool{}
	for i, entry := range d.Dependencies {
		if entry.Range == nil || counted[GateHeading(entry.ID, entry.Range)] {
			continue
		}
		if room >= 0 {
			// The API server writes JSON as encoding/json does, with six bytes for each &, < and >.
			stored, _ := stdjson.Marshal(map[string]string{"name": entry.Name, "namespace": entry.Namespace, "readyExpr": Gate(entry.ID, entry.Range)})
			if room -= len(stored) + len(","); room >= 0 {
				counted[GateHeading(entry.ID, entry.Range)] = true
				continue
			}
			d.defect(graph.BadConstraint, entry.Field+"/version",
				fmt.Sprintf("is the first range whose gate would take the release past the %d bytes that etcd stores", etcdLimit),
				"write fewer or simpler ranges: each alternative makes a gate longer")
		}
		d.Dependencies[i].Range = nil
	}
}

// gateBytesAtMost spares an ordinary release the writing of its gates.
func gateBytesAtMost(entries []graph.Edge) (size int) {
	for _, entry := range entries {
		if entry.Range != nil {
			text := len(entry.Range.String())
			size += 4096 + 12*text + entry.Range.Set().Intervals()*(1024+6*text)
		}
	}
	return size
}
