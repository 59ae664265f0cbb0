package main

import (
	"context"
	"fmt"
	"os"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/meta"
	fluxcel "github.com/fluxcd/pkg/runtime/cel"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/helmlatch/helmlatch/internal/testing/rollouttest"
)

// tutorialNamespace is where docs/tutorial.md works.
const tutorialNamespace = "shop"

// standIn plays helm-controller in that namespace until ctx ends. It waits for dependencies as Flux
// does, with Flux's CEL library, and then records a release as deployed without installing anything.
func standIn(ctx context.Context, c client.Client) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := reconcile(ctx, c); err != nil && !apierrors.IsConflict(err) && !apierrors.IsNotFound(err) && ctx.Err() == nil {
			fmt.Fprintln(os.Stderr, "stand-in for helm-controller:", err)
		}
	}, 250*time.Millisecond)
}

func reconcile(ctx context.Context, c client.Client) error {
	var list helmv2.HelmReleaseList
	if err := c.List(ctx, &list, client.InNamespace(tutorialNamespace)); err != nil {
		return err
	}
	byName := map[string]*helmv2.HelmRelease{}
	for _, stored := range list.Items {
		byName[stored.Name] = &stored
	}
	for _, stored := range list.Items {
		if r := advance(ctx, rollouttest.Release{HelmRelease: stored.DeepCopy()}, byName); !equality.Semantic.DeepEqual(r.Status, stored.Status) {
			if err := c.Status().Update(ctx, r.HelmRelease); err != nil {
				return err
			}
		}
	}
	return nil
}

// advance returns the release with the status that its next reconciliation leaves.
func advance(ctx context.Context, r rollouttest.Release, byName map[string]*helmv2.HelmRelease) rollouttest.Release {
	if r.Spec.Suspend || r.Spec.Chart == nil {
		return r
	}
	for _, entry := range r.Spec.DependsOn {
		if err := awaited(ctx, r.HelmRelease, byName[entry.Name], entry); err != nil {
			return r.Obstruct(helmv2.DependencyNotReadyReason, err.Error())
		}
	}
	switch latest := r.Status.History.Latest(); {
	case isReady(r.HelmRelease):
		return r
	case latest != nil && latest.ChartVersion == r.Spec.Chart.Spec.Version:
		return r.ClaimSuccess()
	}
	return r.Start().Succeed()
}

// awaited returns why a release still waits for a dependency.
func awaited(ctx context.Context, self, dep *helmv2.HelmRelease, entry meta.DependencyReference) error {
	ready := dep != nil && isReady(dep)
	if dep != nil && entry.ReadyExpr != "" {
		expression, err := fluxcel.NewExpression(entry.ReadyExpr)
		if err != nil {
			return err
		}
		variables, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&struct {
			Self *helmv2.HelmRelease `json:"self"`
			Dep  *helmv2.HelmRelease `json:"dep"`
		}{self, dep})
		if err != nil {
			return err
		}
		if ready, err = expression.EvaluateBoolean(ctx, variables); err != nil {
			return err
		}
	}
	if !ready {
		return fmt.Errorf("dependency '%s/%s' is not ready", self.Namespace, entry.Name)
	}
	return nil
}

func isReady(r *helmv2.HelmRelease) bool {
	return r.Generation == r.Status.ObservedGeneration && apimeta.IsStatusConditionTrue(r.Status.Conditions, meta.ReadyCondition)
}
