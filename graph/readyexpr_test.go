package graph_test

import (
	"testing"

	"github.com/helmlatch/helmlatch/graph"
)

func TestWhichReadyExprsWaitForReady(t *testing.T) {
	for want, expressions := range map[bool][]string{
		true: {
			"", "dep.status.observedGeneration > 0", "dep . // why\n status.x", "dep['status'].x", "dep.?status.x.orValue(false)", "has(dep.status)",
			"[dep].all(d, d.status.x)", "dep[self.spec.key].x", "dep['sta' + 'tus'].x", `dep['\x73tatus'].x`, "dep.exists(k, k == 'x')",
			`r'\' == '' || dep.status.x || '' == ''`, "dep.spec.x && .dep.status.x", "${EXPR}", "'//' != '' && dep.status.x", "ENC[AES256_GCM,data:x]",
		},
		false: {
			"true", "dep.spec.version == self.spec.version", "dep.metadata.labels.Ready == 'dep.status'", "self.status.x // dep.status",
			`dep["spec"].status == '''it's dep.status'''`, "dep.?spec.x.orValue(false)", "self.spec.dep.status", "dep.spec.v == '${V}'",
		},
	} {
		for _, expression := range expressions {
			if got := (graph.Edge{ReadyExpr: expression}).WaitsForReady(); got != want {
				t.Errorf("%q: got %v", expression, got)
			}
		}
	}
}
