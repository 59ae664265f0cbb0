package flux

import (
	"fmt"
	"strings"

	"github.com/helmlatch/helmlatch/graph"
)

// writtenGate is a generated entry of spec.dependsOn, as a release has it.
type writtenGate struct {
	pointer, heading, text string
	target                 graph.ID
}

// compareGates returns the first difference between the release's gates and those that stamping gives it.
func (d releaseDecoder) compareGates() *graph.StaleGates {
	var ranged []graph.Edge
	wanted := map[string]graph.Edge{}
	for _, e := range d.Dependencies {
		if e.Range != nil && !d.GatesOff {
			ranged, wanted[GateHeading(e.ID, e.Range)] = append(ranged, e), e
		}
	}
	for _, gate := range *d.gates {
		what := fmt.Sprintf("%.200q", strings.TrimPrefix(gate.heading, GatePrefix))
		e, ok := wanted[gate.heading]
		if !ok {
			return &graph.StaleGates{Field: gate.pointer, Cause: "it has a gate for " + what + " that no range calls for"}
		}
		if gate.target != e.ID || gate.text != Gate(e.ID, e.Range) {
			return &graph.StaleGates{Field: gate.pointer, Cause: "its gate for " + what + " has been edited"}
		}
		delete(wanted, gate.heading)
	}
	for _, e := range ranged {
		if _, lacks := wanted[GateHeading(e.ID, e.Range)]; lacks {
			return &graph.StaleGates{Field: e.Field + "/version", Cause: fmt.Sprintf("it has no gate for %s %.200s", e.ID, e.Range), None: len(*d.gates) == 0}
		}
	}
	return nil
}
