package fleet

import (
	"bytes"
	"testing"

	"github.com/helmlatch/helmlatch/internal/yamlfile"
)

func TestLayeredHasItsStatedShape(t *testing.T) {
	f := Layered(2000)
	depths := map[*Release]int{}
	deepest, dependents := 0, 0
	for _, r := range f {
		depths[r] = 1
		for _, d := range r.DependsOn {
			if depths[d] == 0 {
				t.Fatalf("%s comes before its dependency %s", r.Name, d.Name)
			}
			depths[r] = max(depths[r], depths[d]+1)
		}
		deepest = max(deepest, depths[r])
		dependents += min(1, len(r.DependsOn))
	}
	if deepest != Depth || depths[f[Depth-1]] != Depth || dependents < 1100 || dependents > 1300 {
		t.Errorf("depth %d, %d releases with dependencies", deepest, dependents)
	}
}

func TestEveryShapeIsRepeatableYAML(t *testing.T) {
	for name, shape := range map[string]func(int) Fleet{"layered": Layered, "chain": Chain, "hub": Hub, "tangle": Tangle} {
		text := shape(60).YAML()
		if !bytes.Equal(text, shape(60).YAML()) {
			t.Errorf("%s differs between runs", name)
		}
		if docs, problems := yamlfile.Read(name, text, yamlfile.Options{}); len(docs) != 60 || problems != nil {
			t.Errorf("%s: %d documents, %v", name, len(docs), problems)
		}
	}
}
