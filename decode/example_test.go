package decode_test

import (
	"fmt"
	"log"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helmlatch/helmlatch/decode"
	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/policy"
)

// Decode two releases, and run the rules on them.
func Example() {
	web, err := decode.HelmRelease(&helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{
		Namespace: "shop", Name: "web",
		Annotations: map[string]string{"helmlatch.io/depends-on": `[{name: postgres, version: ">=16.0.0"}]`},
	}})
	if err != nil {
		log.Fatal(err)
	}
	postgres, err := decode.JSON([]byte(`{
		"apiVersion": "helm.toolkit.fluxcd.io/v2", "kind": "HelmRelease", "metadata": {"name": "postgres"},
		"spec": {"chart": {"spec": {"chart": "postgres", "version": "15.5.0", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}}}
	}`), "shop")
	if err != nil {
		log.Fatal(err)
	}

	for _, f := range policy.Check(policy.Input{Graph: graph.New(web, postgres)}) {
		fmt.Printf("%s: %s [%s]\n", f.Severity, f.Message, f.Rule)
	}
	// Output: error: shop/web needs shop/postgres >=16.0.0, but it is declared at 15.5.0 [version-mismatch]
}
