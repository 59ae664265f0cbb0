package rules

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// tree is the files of a repository.
type tree map[string]string

// edit replaces a text in a file. With no old text it adds to the file, and with no new one either it removes the file.
type edit struct{ file, old, new string }

func (files tree) with(t *testing.T, edits ...edit) tree {
	files = maps.Clone(files)
	for _, e := range edits {
		switch {
		case e.old == "" && e.new == "":
			delete(files, e.file)
		case e.old == "":
			files[e.file] += e.new
		case !strings.Contains(files[e.file], e.old):
			t.Fatalf("%s lacks %q", e.file, e.old)
		default:
			files[e.file] = strings.ReplaceAll(files[e.file], e.old, e.new)
		}
	}
	return files
}

func syncOf(name, path string) string {
	return fmt.Sprintf(`---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %s, namespace: flux-system}
spec: {interval: 1h, prune: true, path: %s, sourceRef: {kind: GitRepository, name: flux-system}}
`, name, path)
}

func releaseOf(name, chart string) string {
	return fmt.Sprintf(`apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: %s
  namespace: shop
spec:
  interval: 1h
  chart: {spec: {chart: charts/%s, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
`, name, chart)
}

const (
	db, web, operator = "apps/db.yaml", "apps/web.yaml", "infra/operator.yaml"
	syncs, disk       = "clusters/prod/sync.yaml", "disks/disk.yaml"
	dbChart, dbClaim  = "charts/db/Chart.yaml", "charts/db/templates/claim.yaml"
	crd               = "charts/operator/templates/crd.yaml"

	claimText = "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: files\n  namespace: shop\nspec: {resources: {requests: {storage: 2Gi}}}\n"
	crdText   = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: ovens.example.com
spec: {group: example.com, scope: Namespaced, names: {kind: Oven, plural: ovens}, versions: [{name: v1, served: true, storage: true}]}
`
)

func shop() tree {
	return tree{
		"clusters/prod/flux-system/gotk-sync.yaml": syncOf("flux-system", "clusters/prod") + `---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {interval: 1h, url: "https://git.example/shop"}
`,
		syncs:                        syncOf("apps", "apps") + syncOf("infra", "infra") + syncOf("disks", "disks"),
		"infra/namespace.yaml":       "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n",
		operator:                     releaseOf("operator", "operator"),
		db:                           releaseOf("db", "db") + "  values: {size: 2Gi}\n",
		web:                          releaseOf("web", "web") + "  dependsOn: [{name: db}]\n  values: {tag: a}\n",
		"apps/oven.yaml":             "{apiVersion: example.com/v1, kind: Oven, metadata: {name: big, namespace: shop}}\n",
		disk:                         claimText,
		"disks/note.yaml":            "{apiVersion: v1, kind: ConfigMap, metadata: {name: note, namespace: shop}}\n",
		dbChart:                      "{apiVersion: v2, name: db, version: 1.0.0}\n",
		dbClaim:                      "apiVersion: v1\nkind: PersistentVolumeClaim\nmetadata:\n  name: {{ .Release.Name }}-data\nspec:\n  resources:\n    requests:\n      storage: {{ .Values.size }}\n",
		"charts/operator/Chart.yaml": "{apiVersion: v2, name: operator, version: 1.0.0}\n",
		crd:                          crdText,
		"charts/web/Chart.yaml":      "{apiVersion: v2, name: web, version: 1.0.0}\n",
		"charts/web/templates/job.yaml": "apiVersion: batch/v1\nkind: Job\nmetadata:\n  name: setup-{{ .Release.Revision }}\n" +
			"spec: {template: {spec: {containers: [{name: c, image: 'x:{{ .Values.tag }}'}]}}}\n",
	}
}

func TestThePlanOfACommit(t *testing.T) {
	annotate := func(file, annotation string) edit {
		return edit{file, "metadata:\n", "metadata:\n  annotations: {" + annotation + "}\n"}
	}
	plain := func(values string) edit {
		return edit{"apps/secret.yaml", "", "{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: shop}, stringData: {values.yaml: '" + values + "'}}\n"}
	}
	var (
		bump, renameClaim   = edit{dbChart, "1.0.0", "2.0.0"}, edit{dbClaim, "-data", "-disk"}
		keep, waive         = annotate(dbClaim, "helm.sh/resource-policy: keep"), annotate(db, "helmlatch.io/allow: data-loss=one two")
		newName, suspend    = edit{db, "", "  releaseName: pg\n"}, edit{db, "", "  suspend: true\n"}
		alone               = edit{web, "  dependsOn: [{name: db}]\n", ""}
		rename              = edit{db, "  name: db\n", "  name: pg\n"}
		sameHelmName        = edit{db, "", "  releaseName: db\n"}
		bumpOperator        = edit{"charts/operator/Chart.yaml", "1.0.0", "1.1.0"}
		dropDisks           = edit{syncs, syncOf("disks", "disks"), ""}
		shrink              = edit{disk, "2Gi", "1Gi"}
		fixedJob, newTag    = edit{"charts/web/templates/job.yaml", "-{{ .Release.Revision }}", ""}, edit{web, "tag: a", "tag: b"}
		failsOnUpgrade      = edit{dbClaim, "", `{{ if .Release.IsUpgrade }}{{ fail "no" }}{{ end }}`}
		listed              = edit{"disks/kustomization.yaml", "", "resources: [disk.yaml, note.yaml]\n"}
		newFolder           = []edit{{"disks/more/kustomization.yaml", "", "resources: [a.yaml, b.yaml]\n"}, {"disks/more/a.yaml", "", strings.Replace(claimText, "files", "a", 1)}, {"disks/more/b.yaml", "", strings.Replace(claimText, "files", "b", 1)}}
		fromSecret          = edit{db, "", "  valuesFrom: [{kind: Secret, name: db}]\n"}
		secret              = plain("ENC[AES256_GCM,data:a]")
		dropDB              = edit{db, "", ""}
		dbInChart           = edit{"charts/operator/templates/db.yaml", "", shop()[db]}
		dbInSet             = edit{"apps/set.yaml", "", "apiVersion: fluxcd.controlplane.io/v1\nkind: ResourceSet\nmetadata: {name: one, namespace: shop}\nspec:\n  resources:\n  - " + strings.ReplaceAll(shop()[db], "\n", "\n    ")}
		noPrune             = "kustomize.toolkit.fluxcd.io/prune: disabled"
		moveDisks, moveApps = edit{"infra/sync.yaml", "", syncOf("disks", "disks")}, edit{"infra/sync.yaml", "", syncOf("apps", "apps")}
		suspendApps         = edit{syncs, "path: apps", "suspend: true, path: apps"}
		suspendDisks        = edit{syncs, "path: disks", "suspend: true, path: disks"}
		stopPruning         = edit{syncs, "true, path: disks", "false, path: disks"}
		onlyAtInstall       = []edit{{dbClaim, "apiVersion", "{{ if .Release.IsInstall }}\napiVersion"}, {dbClaim, "", "{{ end }}"}}
		mountDB             = edit{"apps/pod.yaml", "", "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: shop}, spec: {volumes: [{persistentVolumeClaim: {claimName: db-data}}]}}"}
		remote              = edit{"disks/kustomization.yaml", "", "resources: [note.yaml, 'https://example.invalid/a.yaml']\n"}
		oven                = edit{"apps/oven.yaml", "", shop()["apps/oven.yaml"]}
		upgraded            = "upgrade shop/db 1.0.0>2.0.0 1 [shop/web]"
		reinstalled         = "reinstall shop/db 1.0.0>1.0.0 1 [shop/web]"
		reinstalledLater    = "reinstall shop/db 1.0.0>1.0.0 2 [shop/web]"
		upgradedOperator    = "upgrade shop/operator 1.0.0>1.1.0 1 []"
		uninstalled         = "uninstall shop/db 1.0.0> 0 []"
		reconfiguredDB      = "reconfigure shop/db 1.0.0>1.0.0 1 [shop/web]"
		reconfiguredWeb     = "reconfigure shop/web 1.0.0>1.0.0 1 []"
		uninstalledOperator = "uninstall shop/operator 1.0.0> 0 []"
	)
	binary, err := testenv.Binary(t.Context())
	testenv.Must(t, err)
	for _, c := range []struct {
		name           string
		before, commit []edit
		// want has the changes, and then the findings of the rules about a commit.
		want []string
	}{
		{"an interval", nil, []edit{{db, "1h", "2h"}}, nil},
		{"waves", nil, []edit{bump, newTag}, []string{upgraded, "reconfigure shop/web 1.0.0>1.0.0 2 []"}},
		{"the values of two", nil, []edit{{db, "2Gi", "3Gi"}, newTag}, []string{reconfiguredDB, "reconfigure shop/web 1.0.0>1.0.0 2 []", "warning rollout-order"}},
		{"one variable for two", []edit{{db, "2Gi", "'${V}'"}, {web, "tag: a", "tag: '${V}'"}, {syncs, "path: apps", "postBuild: {substitute: {V: 2Gi}}, path: apps"}},
			[]edit{{syncs, "2Gi", "3Gi"}}, []string{reconfiguredDB, "reconfigure shop/web 1.0.0>1.0.0 2 []"}},
		{"a downgrade", []edit{bump}, []edit{{dbChart, "2.0.0", "1.0.0"}}, []string{"downgrade shop/db 2.0.0>1.0.0 1 [shop/web]"}},
		{"an install", nil, []edit{{"apps/api.yaml", "", releaseOf("api", "operator")}}, []string{"install shop/api >1.0.0 1 []"}},
		{"a suspended release", []edit{suspend}, []edit{bump}, nil},
		{"a renamed claim while suspended", []edit{suspend}, []edit{bump, renameClaim}, []string{"warning data-loss"}},
		{"a kept claim while suspended", []edit{suspend, keep}, []edit{bump, renameClaim}, nil},
		{"a release name under a suspended Kustomization", []edit{suspendApps}, []edit{newName}, []string{"warning data-loss"}},
		{"a deletion under a suspended Kustomization", []edit{alone, suspendApps}, []edit{dropDB}, []string{"warning data-loss"}},
		{"a suspended deletion under a suspended Kustomization", []edit{alone, suspend, suspendApps}, []edit{dropDB}, nil},
		{"a claim that leaves a suspended Kustomization", []edit{suspendDisks}, []edit{{disk, "", ""}}, []string{"warning data-loss"}},
		{"a suspended Kustomization that goes", []edit{suspendDisks, suspend}, []edit{{syncs, "suspend: true, path: disks", "path: disks"}, dropDisks}, nil},
		{"a claim that moves from a suspended Kustomization", []edit{suspendDisks}, []edit{{disk, "", ""}, {"apps/disk.yaml", "", claimText}}, nil},
		{"a loss beside a suspension", []edit{suspendDisks}, []edit{bump, renameClaim}, []string{upgraded, "error data-loss"}},

		{"a renamed claim", nil, []edit{bump, renameClaim}, []string{upgraded, "error data-loss"}},
		{"a kept claim", []edit{keep}, []edit{bump, renameClaim}, []string{upgraded}},
		{"kept too late", nil, []edit{bump, renameClaim, keep}, []string{upgraded, "error data-loss"}},
		{"values in a Secret", []edit{fromSecret, secret}, []edit{bump, renameClaim}, []string{upgraded, "warning data-loss"}},
		{"a new waiver", nil, []edit{bump, renameClaim, waive}, []string{upgraded, "warning data-loss"}},
		{"an old waiver", []edit{waive}, []edit{bump, renameClaim}, []string{upgraded, "error data-loss"}},
		{"an altered waiver", []edit{waive}, []edit{bump, renameClaim, {db, "one two", "one three"}}, []string{upgraded, "warning data-loss"}},

		{"a release name", nil, []edit{newName}, []string{reinstalled, "error data-loss", "warning reinstall"}},
		{"a release name while suspended", []edit{suspend}, []edit{newName}, []string{reinstalled, "error data-loss", "warning reinstall"}},
		{"a release name with a suspension", nil, []edit{suspend, newName}, []string{reinstalled, "error data-loss", "warning reinstall"}},
		{"a chart name while suspended", []edit{suspend}, []edit{{dbChart, "name: db", "name: pg"}}, []string{reinstalled, "error data-loss", "warning reinstall"}},
		{"a storage namespace", []edit{keep}, []edit{{db, "", "  storageNamespace: flux-system\n"}}, []string{reinstalled, "warning reinstall"}},
		{"a chart name", nil, []edit{{dbChart, "name: db", "name: pg"}}, []string{reinstalled, "error data-loss", "warning reinstall"}},
		{"a chart name in place", nil, []edit{bump, {dbChart, "name: db", "name: pg"}, {db, "", "  upgrade: {chartNameChangeStrategy: InPlaceUpdate}\n"}}, []string{upgraded}},
		{"a rename", []edit{alone}, []edit{rename}, []string{"install shop/pg >1.0.0 1 []", uninstalled, "error data-loss"}},
		{"a rename over the Helm release", []edit{alone}, []edit{rename, sameHelmName}, []string{"reinstall shop/pg 1.0.0>1.0.0 1 []", "error data-loss", "warning reinstall"}},
		{"a rename while suspended", []edit{alone, suspend}, []edit{rename, sameHelmName, {db, "  suspend: true\n", ""}}, []string{"reconfigure shop/pg 1.0.0>1.0.0 1 []"}},
		{"a deletion", []edit{alone}, []edit{{db, "", ""}}, []string{uninstalled, "warning data-loss"}},
		{"a deletion that is not pruned", []edit{alone, annotate(db, "kustomize.toolkit.fluxcd.io/prune: disabled")}, []edit{{db, "", ""}}, nil},
		{"a path that does not build", nil, []edit{{syncs, "path: apps", "path: gone"}}, nil},

		{"a CRD in use", nil, []edit{{operator, "", ""}}, []string{uninstalledOperator, "error data-loss"}},
		{"a stored waiver", []edit{annotate(operator, "helmlatch.io/allow: data-loss")}, []edit{{operator, "", ""}}, []string{uninstalledOperator, "warning data-loss"}},
		{"a CRD with its users", nil, []edit{{operator, "", ""}, {"apps/oven.yaml", "", ""}}, []string{uninstalledOperator, "warning data-loss"}},
		{"a CRD with its first user", []edit{{oven.file, "", ""}}, []edit{{operator, "", ""}, oven}, []string{uninstalledOperator, "error data-loss"}},
		{"a CRD with no user", []edit{{oven.file, "", ""}}, []edit{{operator, "", ""}}, []string{uninstalledOperator}},
		{"a CRD that moves as its first user comes", []edit{{oven.file, "", ""}}, []edit{bumpOperator, {crd, "", ""}, {"infra/crd.yaml", "", crdText}, oven}, []string{upgradedOperator}},
		{"a CRD in crds/", []edit{{crd, "", ""}, {"charts/operator/crds/a.yaml", "", crdText}}, []edit{{operator, "", ""}}, []string{uninstalledOperator}},
		{"a CRD that leaves the chart", nil, []edit{bumpOperator, {crd, "", ""}, {"infra/crd.yaml", "", crdText}}, []string{upgradedOperator, "error data-loss"}},
		{"a stored version", nil, []edit{bumpOperator, {crd, "name: v1", "name: v2"}, {"apps/oven.yaml", "/v1", "/v2"}}, []string{upgradedOperator, "error immutable-change"}},
		{"a Namespace in use", nil, []edit{{"infra/namespace.yaml", "", ""}}, []string{"error data-loss"}},

		{"a pruned claim", nil, []edit{dropDisks}, []string{"warning data-loss"}},
		{"a mounted claim", []edit{{"apps/pod.yaml", "", "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: shop}, spec: {volumes: [{persistentVolumeClaim: {claimName: files}}]}}"}}, []edit{{disk, "", ""}}, []string{"error data-loss"}},
		{"a claim that gives way to a remote file", nil, []edit{{disk, "", ""}, remote}, []string{"warning data-loss"}},
		{"a remote file beside a claim", nil, []edit{remote, {remote.file, "note.yaml", "note.yaml, disk.yaml"}}, nil},
		{"a release that gives way to a remote file", []edit{alone}, []edit{dropDB, {"apps/kustomization.yaml", "", "resources: [web.yaml, oven.yaml, 'https://example.invalid/a.yaml']\n"}}, []string{"warning data-loss"}},
		{"an orphaned claim", []edit{{syncs, "path: disks", "deletionPolicy: Orphan, path: disks"}}, []edit{{syncs, "name: disks", "name: volumes"}}, nil},
		{"a mark in commonMetadata", []edit{{syncs, "path: disks", "commonMetadata: {labels: {kustomize.toolkit.fluxcd.io/prune: disabled}}, path: disks"}}, []edit{{disk, "", ""}}, nil},
		{"no pruning", []edit{{syncs, "true, path: disks", "false, path: disks"}}, []edit{{disk, "", ""}}, nil},
		{"a moved claim", nil, []edit{{disk, "", ""}, {"apps/disk.yaml", "", claimText}}, []string{"warning data-loss"}},
		{"a claim that moves in order", []edit{{syncs, "path: disks", "dependsOn: [{name: apps}], path: disks"}}, []edit{{disk, "", ""}, {"apps/disk.yaml", "", claimText}}, nil},

		{"pruning that stops too late", nil, []edit{stopPruning, {disk, "", ""}}, []string{"warning data-loss"}},
		{"pruning that stops, and no more", nil, []edit{stopPruning}, nil},
		{"a suspension that comes too late", []edit{alone}, []edit{dropDB, suspendApps}, []string{"warning data-loss"}},

		{"a release that moves into a chart", nil, []edit{dropDB, dbInChart, bumpOperator},
			[]string{upgradedOperator, reinstalledLater, "error data-loss", "warning reinstall"}},
		{"a release that leaves a chart", []edit{dropDB, dbInChart}, []edit{{dbInChart.file, "", ""}, {db, "", shop()[db]}, bumpOperator},
			[]string{upgradedOperator, reinstalledLater, "error data-loss", "warning reinstall"}},
		{"a kept release that leaves a chart", []edit{dropDB, dbInChart, annotate(dbInChart.file, "helm.sh/resource-policy: keep")},
			[]edit{{dbInChart.file, "", ""}, {db, "", shop()[db]}, bumpOperator}, []string{upgradedOperator}},
		{"a release that moves to a ResourceSet", nil, []edit{dropDB, dbInSet}, []string{"warning data-loss", "warning prune-order"}},
		{"a kept release that moves", []edit{annotate(db, noPrune)}, []edit{dropDB, dbInSet}, nil},
		{"a renamed ResourceSet", []edit{dropDB, dbInSet}, []edit{{dbInSet.file, "name: one", "name: two"}}, []string{"warning data-loss", "warning prune-order"}},
		{"a moved Kustomization", nil, []edit{dropDisks, moveDisks}, []string{"warning data-loss"}},
		{"a moved Kustomization with a kept claim", []edit{annotate(disk, noPrune)}, []edit{dropDisks, moveDisks}, nil},
		{"a moved Kustomization of releases", nil, []edit{{syncs, syncOf("apps", "apps"), ""}, moveApps}, []string{"warning data-loss", "warning prune-order"}},

		{"a claim of the install", onlyAtInstall, []edit{bump}, []string{upgraded, "warning data-loss"}},
		{"a kept claim of the install", append([]edit{keep}, onlyAtInstall...), []edit{bump}, []string{upgraded}},
		{"a claim that is a hook", []edit{mountDB, annotate(dbClaim, "helm.sh/hook: 'pre-install,pre-upgrade'")}, []edit{bump}, []string{upgraded, "error data-loss"}},
		{"a hook's own claim", []edit{annotate(dbClaim, "helm.sh/hook: pre-upgrade")}, []edit{bump}, []string{upgraded}},
		{"a hook of the install", []edit{mountDB, annotate(dbClaim, "helm.sh/hook: pre-install")}, []edit{bump}, []string{upgraded}},
		{"a hook of a reinstall", []edit{mountDB, annotate(dbClaim, "helm.sh/hook: pre-install")}, []edit{{db, "", "  storageNamespace: flux-system\n"}},
			[]string{reinstalled, "error data-loss", "warning reinstall"}},

		{"a Namespace that is a hook", []edit{{"charts/db/templates/ns.yaml", "", "{apiVersion: v1, kind: Namespace, metadata: {name: vault, annotations: {helm.sh/hook: pre-upgrade}}}"},
			{dbClaim, "metadata:\n", "metadata:\n  namespace: vault\n"}}, []edit{bump}, []string{upgraded, "error data-loss"}},
		{"a hook's annotation in crds/", []edit{{crd, "", ""}, {"charts/operator/crds/a.yaml", "", crdText}, annotate("charts/operator/crds/a.yaml", "helm.sh/hook: crd-install"),
			{operator, "", "  upgrade: {crds: CreateReplace}\n"}}, []edit{bumpOperator}, []string{upgradedOperator}},

		{"a claim that a Secret names", []edit{fromSecret, plain("disk: blue"), {dbClaim, "-data", "-{{ .Values.disk }}"}}, []edit{{secret.file, "blue", "pink"}}, []string{reconfiguredDB, "error data-loss"}},
		{"a Secret with a word of a claim's name", nil, []edit{fromSecret, plain("user: data")}, []string{reconfiguredDB}},
		{"a claim of a StatefulSet", []edit{{disk, "files", "data-pg-1"}, {"apps/pg.yaml", "", "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: pg, namespace: shop}, spec: {replicas: 2, volumeClaimTemplates: [{metadata: {name: data}}]}}"}},
			[]edit{{disk, "", ""}}, []string{"error data-loss"}},
		{"a claim that a custom resource mounts", []edit{{oven.file, "}}", "}, spec: {volumes: [{persistentVolumeClaim: {claimName: files}}]}}"}}, []edit{{disk, "", ""}}, []string{"error data-loss"}},
		{"a claim that only values name", []edit{{web, "tag: a", "tag: a, persistentVolumeClaim: {claimName: files}"}}, []edit{{disk, "", ""}}, []string{"warning data-loss"}},
		{"a claim in a new namespace", nil, []edit{{disk, "shop", "default"}}, []string{"error data-loss"}},
		{"a restored claim in a new namespace", []edit{{disk, "spec: {", "spec: {dataSourceRef: {kind: Backup, name: a}, "}}, []edit{{disk, "shop", "default"}}, []string{"warning data-loss"}},
		{"a chart that does not render at the base", []edit{{dbClaim, "", `{{ required "no" .Values.key }}`}, fromSecret, secret}, []edit{bump}, []string{upgraded, "warning incomplete-input"}},
		{"another claim of that name", nil, []edit{{disk, "", ""}, {"disks/other.yaml", "", strings.Replace(claimText, "shop", "default", 1)}}, []string{"warning data-loss"}},
		{"a kept claim that becomes a manifest", []edit{keep, {dbClaim, "spec:\n", "spec:\n  storageClassName: fast\n"}},
			[]edit{bump, {dbClaim, "", ""}, {"disks/db.yaml", "", strings.Replace(claimText, "files", "db-data", 1)}}, []string{upgraded, "warning unused-value"}},

		{"a smaller claim", nil, []edit{shrink}, []string{"error immutable-change"}},
		{"a larger claim", nil, []edit{{disk, "2Gi", "3Gi"}}, nil},
		{"a size that is not known", nil, []edit{{disk, "2Gi", "'${SIZE}'"}}, []string{"warning immutable-change"}},
		{"a waiver on a manifest", nil, []edit{shrink, annotate(disk, "helmlatch.io/allow: immutable-change")}, []string{"warning immutable-change"}},
		{"a forced claim", []edit{{syncs, "path: disks", "force: true, path: disks"}}, []edit{shrink}, []string{"error data-loss"}},
		{"a field that is ignored", []edit{{syncs, "path: disks", "ignore: [{paths: [/spec/resources]}], path: disks"}}, []edit{shrink}, []string{"warning immutable-change"}},
		{"a base that does not build", []edit{{"disks/bad.yaml", "", "a: [\n"}}, []edit{shrink, {"disks/bad.yaml", "", ""}}, []string{"warning immutable-change"}},
		{"a Job for each revision", nil, []edit{newTag}, []string{reconfiguredWeb}},
		{"one Job", []edit{fixedJob}, []edit{newTag}, []string{reconfiguredWeb, "error immutable-change"}},
		{"a hook", []edit{fixedJob, annotate("charts/web/templates/job.yaml", "helm.sh/hook: pre-upgrade")}, []edit{newTag}, []string{reconfiguredWeb}},

		{"a chart that fails as an upgrade", nil, []edit{bump, failsOnUpgrade}, []string{upgraded, "error render-failed"}},
		{"a renamed value", nil, []edit{bump, {dbClaim, ".Values.size", `.Values.capacity | default "2Gi"`}}, []string{upgraded, "warning unused-value"}},
		{"values that are passed on", nil, []edit{bump, {dbClaim, ".Values.size", `get .Values "size"`}}, []string{upgraded}},
		{"an edit with the same version", nil, []edit{renameClaim}, []string{"warning unapplied-change"}},
		{"an edit that is packaged", []edit{{db, "chart: charts/db", "chart: charts/db, reconcileStrategy: Revision"}}, []edit{renameClaim}, []string{"upgrade shop/db 1.0.0>1.0.0 1 [shop/web]", "error data-loss"}},
		{"a file that is not listed", []edit{listed}, []edit{{"disks/more.yaml", "", claimText}}, []string{"warning unapplied-change"}},
		{"a folder that is not listed", []edit{listed}, newFolder, []string{"warning unapplied-change"}},
		{"a component that is not listed", []edit{listed}, append([]edit{{newFolder[0].file, "", "kind: Component\n"}}, newFolder...), nil},
		{"a folder that is listed", []edit{listed}, append([]edit{{listed.file, "note.yaml", "note.yaml, more"}}, newFolder...), nil},
		{"a file in a folder that is applied by hand", []edit{listed, newFolder[0]}, newFolder[1:], nil},
		{"an edit beside a new interval", nil, []edit{renameClaim, {db, "chart: charts/db", "chart: charts/db, interval: 5m"}}, []string{"warning unapplied-change"}},
		{"a file for a generator", []edit{listed}, []edit{{"disks/more.yaml", "", claimText}, {"disks/kustomization.yaml", "", "configMapGenerator: [{name: a, namespace: shop, files: [a=more.yaml]}]\n"}}, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			base := shop().with(t, c.before...)
			if got := planOf(t, binary, base, base.with(t, c.commit...)); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func planOf(t *testing.T, binary string, base, now tree) (lines []string) {
	dir := t.TempDir()
	run := func(program, args string) testenv.Result {
		cmd := exec.CommandContext(t.Context(), program, strings.Fields(args)...)
		cmd.Dir = dir
		return testenv.Run(cmd)
	}
	write := func(files tree) {
		for name, text := range files {
			testenv.Must(t, os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o755))
			testenv.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		}
	}
	write(base)
	for _, args := range []string{"init -q", "add .", "-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm base", "rm -rq ."} {
		testenv.Must(t, run("git", args).Err())
	}
	write(now)
	result := run(binary, "check --base HEAD --charts --offline -o json")
	var report struct {
		Changes []struct {
			ID, Action, From, To string
			Wave                 int
			Dependents           []string
		}
	}
	findings := findingsOf(t, result)
	testenv.Must(t, json.Unmarshal([]byte(result.Stdout), &report))
	for _, c := range report.Changes {
		lines = append(lines, fmt.Sprintf("%s %s %s>%s %d %v", c.Action, c.ID, c.From, c.To, c.Wave, c.Dependents))
	}
	var found []string
	for _, f := range findings {
		if t.Log(f, "\n\t", f.Fix); slices.Contains(strings.Fields("reinstall data-loss immutable-change unused-value unapplied-change render-failed rollout-order prune-order"), f.Rule) ||
			strings.Contains(f.Message, "what that deletes was not checked") {
			found = append(found, f.Severity+" "+f.Rule)
		}
	}
	slices.Sort(found)
	return append(lines, found...)
}
