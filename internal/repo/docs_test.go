package repo_test

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/internal/repo"
)

func TestExampleInDocs(t *testing.T) {
	page, err := os.ReadFile("../../docs/repositories.md")
	if err != nil {
		t.Fatal(err)
	}
	var archive txtar.Archive
	for _, block := range regexp.MustCompile("(?s)```yaml\n(# (.*?)\n.*?)```").FindAllSubmatch(page, -1) {
		archive.Files = append(archive.Files, txtar.File{Name: string(block[2]), Data: block[1]})
	}
	t.Chdir(extract(t, &archive, ""))
	clusters, err := repo.Load(t.Context(), nil, repo.Options{})
	if err != nil {
		t.Fatal(err)
	}
	c := clusters[0]
	web := c.Inventory.Get(c.Graph.Releases()[len(c.Graph.Releases())-1].Ref())
	want := fmt.Sprintf("found cluster %s: %s\n%s: error: %s/%s depends on %[4]s/%[6]s,", c.Path, c.Discovered,
		web.Locate("/spec/dependsOn/0/name"), web.Namespace, web.Name, gjson.GetBytes(web.JSON, "spec.dependsOn.0.name"))
	if !strings.Contains(string(page), want) {
		t.Errorf("the page lacks:\n%s", want)
	}
}
