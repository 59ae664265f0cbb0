package flux_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/tidwall/gjson"

	"github.com/helmlatch/helmlatch/internal/testing/charttest"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

const (
	// verdictsFile has a line for each of the first layouts of recordedSeed.
	verdictsFile  = "testdata/verdicts.jsonl"
	recordedSeed  = 1
	recordedCases = 80
	howToRecord   = "record them again: go test -tags flux ./test/flux -run CheckBuilds -update"
)

// verdict is what kustomize-controller made of a layout.
type verdict struct {
	// Layout is a digest of the files, so that a changed generator is not taken for a fault in check.
	Layout string `json:"layout"`
	// Refused is the reason of a Ready condition that is false.
	Refused  string             `json:"refused,omitempty"`
	Releases map[string]applied `json:"releases,omitempty"`
}

// applied is what the generator varies in a release. Setting is JSON.
type applied struct {
	Version string `json:"version"`
	Setting string `json:"setting"`
}

// layoutNamespace stands for the namespace that the controller applied a layout to.
const layoutNamespace = "fleet"

func seededLayout(seed, index uint64, namespace string) *layout {
	return generateLayout(rand.New(rand.NewPCG(seed, index)), namespace)
}

func (l *layout) digest() string {
	sum := sha256.Sum256([]byte(l.String()))
	return fmt.Sprintf("%x", sum[:4])
}

func recordedVerdicts(t *testing.T) (verdicts []verdict) {
	text, err := os.ReadFile(verdictsFile)
	testenv.Must(t, err)
	for line := range bytes.Lines(text) {
		var v verdict
		testenv.Must(t, json.Unmarshal(line, &v))
		verdicts = append(verdicts, v)
	}
	return verdicts
}

func TestCheckGivesTheRecordedVerdicts(t *testing.T) {
	verdicts := recordedVerdicts(t)
	if len(verdicts) != recordedCases {
		t.Fatalf("there are %d verdicts for %d layouts; %s", len(verdicts), recordedCases, howToRecord)
	}
	wantVerdicts(t, recordedSeed, verdicts)
}

// wantVerdicts holds the command line to the verdicts on the first layouts of a seed.
func wantVerdicts(t *testing.T, seed uint64, verdicts []verdict) {
	binary, err := testenv.Binary(t.Context())
	testenv.Must(t, err)
	// No command prints values, so a chart does, by failing.
	server := charttest.Start()
	defer server.Close()
	for _, version := range []string{"1.0.0", "2.0.0"} {
		server.Publish(charttest.New("app", version, "templates/tell.yaml", `{{ fail (printf "setting(%s)" (toJson .Values.setting | b64enc)) }}`))
	}
	repository := fmt.Sprintf("{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: %s}, spec: {interval: 1h, url: %q}}",
		layoutNamespace, server.URL)
	cache := t.TempDir()

	for i, v := range verdicts {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			l, dir := seededLayout(seed, uint64(i), layoutNamespace), t.TempDir()
			if l.digest() != v.Layout {
				t.Fatal("the layouts have changed, so " + howToRecord)
			}
			run := func(command string, flags ...string) testenv.Result {
				args := []string{command, dir, "--root", dir, "--source", "GitRepository/" + layoutNamespace + "/" + syncName + "=" + dir}
				return testenv.Run(exec.CommandContext(t.Context(), binary, append(args, flags...)...))
			}
			writeFiles(t, dir, l.files)
			result := run("check")
			// Where both pass over every release, check need not call that a pass.
			agrees := result.Code == 0 || result.Code == 2 && len(v.Releases) == 0
			if v.Refused != "" {
				agrees = result.Code == 1
			}
			if !agrees {
				t.Fatalf("check exits %d, and Flux's verdict is %+v\n%s%s\n%s", result.Code, v, result.Stdout, result.Stderr, l)
			}
			if result.Code != 0 {
				return
			}
			writeFiles(t, dir, map[string]string{"clusters/test/charts.yaml": repository})
			built := builtReleases(t, run("graph", "-o", "json"), run("check", "-o", "json", "--charts", "--cache-dir", cache))
			if diff := cmp.Diff(v.Releases, built, cmpopts.EquateEmpty()); diff != "" {
				t.Errorf("the releases differ (-Flux +helmlatch):\n%s\n%s", diff, l)
			}
		})
	}
}

var toldSetting = regexp.MustCompile(`setting\(([\w+/=]+)\)`)

func builtReleases(t *testing.T, graph, check testenv.Result) map[string]applied {
	t.Helper()
	built := map[string]applied{}
	for _, r := range gjson.Get(graph.Stdout, "clusters.0.releases").Array() {
		built[r.Get("id").Str] = applied{Version: r.Get("version").Str}
	}
	for _, f := range gjson.Get(check.Stdout, "findings").Array() {
		if told := toldSetting.FindStringSubmatch(f.Get("message").Str); told != nil {
			setting, err := base64.StdEncoding.DecodeString(told[1])
			testenv.Must(t, err)
			id := f.Get("object").Str
			built[id] = applied{Version: built[id].Version, Setting: canonical(t, gjson.ParseBytes(setting))}
		}
	}
	return built
}

// canonical gives null for a value that is absent, since the API server drops null values.
func canonical(t *testing.T, value gjson.Result) string {
	t.Helper()
	text, err := json.Marshal(value.Value(), json.Deterministic(true))
	testenv.Must(t, err)
	return string(text)
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		testenv.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
}
