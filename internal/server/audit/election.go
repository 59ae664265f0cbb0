package audit

import (
	"context"
	"crypto/rand"
	"os"
	"sync"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

const leaseName = "helmlatch"

// Run stands for election, and audits while elected, until ctx ends. After
// losing the lease it stands again.
func (a *Auditor) Run(ctx context.Context) error {
	select {
	case <-a.Cache.Loaded():
	case <-ctx.Done():
		return nil
	}
	host, _ := os.Hostname() // It only makes the identity readable.
	var term sync.Mutex      // The elector does not wait for one term's audit to end.
	config := leaderelection.LeaderElectionConfig{
		Lock: &resourcelock.LeaseLock{
			LeaseMeta:  metav1.ObjectMeta{Namespace: a.Namespace, Name: leaseName},
			Client:     a.Clientset.CoordinationV1(),
			LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()},
		},
		LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second,
		ReleaseOnCancel: true,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) {
				term.Lock()
				defer term.Unlock()
				if a.Elected != nil {
					go a.Elected(ctx)
				}
				a.lead(ctx)
			},
			OnStoppedLeading: func() {},
		},
	}
	for ctx.Err() == nil {
		elector, err := leaderelection.NewLeaderElector(config)
		if err != nil {
			return err
		}
		elector.Run(logr.NewContext(ctx, a.Log))
	}
	return nil
}
