package rollout_test

import (
	"testing"

	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
	"github.com/helmlatch/helmlatch/test/fixture"
)

func TestCommandsOnAClusterThatServesOnlyV2beta2(t *testing.T) {
	n := newNamespace(t)
	n.put(rt.Created("db", "1.0.0").Start().Succeed(), rt.Created("web", "1.0.0").Start())
	suite.WithOnlyV2beta2(t)
	testenv.Must(t, testenv.Apply(t.Context(), suite.Admin, `
apiVersion: helm.toolkit.fluxcd.io/v2beta2
kind: HelmRelease
metadata: {name: patched, namespace: `+n.Name+`}
spec:
  interval: 5m
  chartRef: {kind: OCIRepository, name: patched}
  postRenderers: [{kustomize: {images: [{name: app, newTag: v2}]}}]
`))

	fixture.WantText(t, n.CLI(0, "why", "db").Stdout, "db is ready and runs 1.0.0")
	fixture.WantText(t, n.CLI(1, "drift").Stdout, "patched", "unstamped")
	fixture.WantText(t, n.CLI(0, "stamp", "--cluster").Stdout, "stamped "+n.Name+"/patched")
	fixture.WantText(t, n.CLI(0, "drift").Stdout, "patched", "pending")

	w := n.Watch("db", "web")
	w.Await("installing")
	fixture.WantText(t, n.CLI(0, "delete", "web", "--yes").Stdout, "deleted "+n.Name+"/web")
	fixture.WantText(t, w.End(1, "db rolled-out 1.0.0", "web failed"), "was deleted")
}

func TestActingAsAnotherUser(t *testing.T) {
	n := newNamespace(t)
	n.put(rt.Created("db", "1.0.0").Start().Succeed())
	n.User("{apiGroups: [helm.toolkit.fluxcd.io], resources: [helmreleases], verbs: [get, list]}")
	reader := "--as=" + testenv.ServiceAccount(n.Name, "pipeline")

	for _, args := range [][]string{{"why", "db"}, {"drift"}, {"delete", "db", "--yes"}, {"stamp", "--cluster"}, {"check", "--cluster"}} {
		fixture.WantText(t, n.CLI(2, append(args, "--as=jane")...).Stderr, `User "jane" cannot`)
	}
	fixture.WantText(t, n.CLI(0, "why", "db", reader).Stdout, "db is ready")
	fixture.WantText(t, n.CLI(2, "delete", "db", "--yes", reader).Stderr, "cannot delete")
	fixture.WantText(t, n.CLI(0, "why", "db", "--as=jane", "--as-group=system:masters").Stdout, "db is ready")
	fixture.WantText(t, n.CLI(2, "why", "db", "--request-timeout=1ns").Stderr, "deadline exceeded")
}
