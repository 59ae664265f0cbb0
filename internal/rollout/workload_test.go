package rollout_test

import (
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/helmlatch/helmlatch/graph"
	"github.com/helmlatch/helmlatch/internal/rollout"
	rt "github.com/helmlatch/helmlatch/internal/testing/rollouttest"
)

func TestWorkloadProgress(t *testing.T) {
	for _, c := range []struct {
		name, kind, spec, status, want string
		done                           bool
	}{
		{"done", "Deployment", "replicas: 2", "observedGeneration: 2, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2", "2/2 (0 outdated, 2 ready)", true},
		{"not observed", "Deployment", "replicas: 2", "observedGeneration: 1, replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2", "0/2 (2 outdated, 2 ready)", false},
		{"an old pod is left", "Deployment", "replicas: 2", "observedGeneration: 2, replicas: 3, updatedReplicas: 2, readyReplicas: 3, availableReplicas: 3", "2/2 (1 outdated, 3 ready)", false},
		{"ready, not yet available", "Deployment", "", "observedGeneration: 2, replicas: 1, updatedReplicas: 1, readyReplicas: 1", "1/1 (0 outdated, 1 ready)", false},
		{"scaled to zero", "Deployment", "replicas: 0", "observedGeneration: 2", "0/0 (0 outdated, 0 ready)", true},
		{"halfway", "StatefulSet", "replicas: 3", "observedGeneration: 2, replicas: 3, updatedReplicas: 1, readyReplicas: 3", "1/3 (2 outdated, 3 ready)", false},
		{"at its partition", "StatefulSet", "replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}", "observedGeneration: 2, replicas: 3, updatedReplicas: 1, readyReplicas: 3", "1/3 (2 outdated, 3 ready)", true},
		{"updated on delete", "StatefulSet", "replicas: 1, updateStrategy: {type: OnDelete}", "observedGeneration: 2, replicas: 1, readyReplicas: 1", "0/1 (1 outdated, 1 ready)", true},
		{"halfway", "DaemonSet", "", "observedGeneration: 2, desiredNumberScheduled: 4, currentNumberScheduled: 4, updatedNumberScheduled: 1, numberReady: 3, numberAvailable: 3", "1/4 (3 outdated, 3 ready)", false},
		{"on no node", "DaemonSet", "", "observedGeneration: 2", "0/0 (0 outdated, 0 ready)", true},
	} {
		t.Run(c.kind+" "+c.name, func(t *testing.T) {
			text := fmt.Sprintf("{apiVersion: apps/v1, kind: %s, metadata: {name: db, generation: 2}, spec: {%s}, status: {%s}}", c.kind, c.spec, c.status)
			w := rt.Of(t, rt.Raw(text))[0].(*rollout.Workload)
			if w.Kind != graph.Kind(c.kind) || w.Progress() != c.want || w.Done != c.done {
				t.Errorf("got %s, done %v; want %s, done %v", w.Progress(), w.Done, c.want, c.done)
			}
		})
	}
}

func TestDisableWait(t *testing.T) {
	hasty := func() rt.Release { return upgrade().With("upgrade: {disableWait: true}").Succeed() }
	starting := func() rt.Deployment { return rt.Deployed("db", "db:2").Pods(1, 3, 3) }
	stuck := starting()
	stuck.Status.Conditions = []appsv1.DeploymentCondition{{Type: "Progressing", Status: "False", Reason: "ProgressDeadlineExceeded", Message: "timed out"}}
	listed := hasty()
	must(t, yaml.Unmarshal([]byte("inventory: {entries: [{id: apps_db_apps_StatefulSet, v: v1}, {id: apps_db__Service, v: v1}]}"), &listed.Status))
	const ready = "db is ready and runs 2.0.0"
	tell(t, []story{
		{name: "pods on their way", states: states(hasty(), starting()),
			want: "starting", sentence: "db waits for Deployment apps/db, which is at 1/3 (3 outdated, 3 ready)"},
		{name: "pods up", states: states(hasty(), starting().Pods(3, 0, 3)), want: "rolled-out", sentence: ready},
		{name: "past the deadline", states: states(hasty(), stuck),
			want: "failed", sentence: "db waits for Deployment apps/db, which passed its progress deadline at 1/3 (3 outdated, 3 ready): timed out"},
		{name: "in the inventory, and not there", states: states(listed),
			want: "starting", sentence: "db waits for StatefulSet apps/db, which does not exist"},
		{name: "no workloads", states: states(hasty(), rt.Deployed("other", "other:1").Pods(0, 0, 0)), want: "rolled-out", sentence: ready},
		{name: "in another cluster", states: states(hasty().With("kubeConfig: {secretRef: {name: edge}}"), starting()), want: "rolled-out", sentence: ready},
		{name: "Helm has waited for this upgrade", states: states(upgrade().With("install: {disableWait: true}").Succeed(), starting()), want: "rolled-out", sentence: ready},
	})
}
