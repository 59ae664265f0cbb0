//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"time"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/helmlatch/helmlatch/internal/testing/fleet"
	"github.com/helmlatch/helmlatch/internal/testing/testenv"
)

// review returns what the API server sends when kustomize-controller changes a
// stored release by a merge patch.
func review(r *fleet.Release, stored []byte, patch string) ([]byte, error) {
	changed, err := jsonpatch.MergePatch(stored, []byte(patch))
	if err != nil {
		return nil, err
	}
	return json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Request: &admissionv1.AdmissionRequest{
			UID: uuid.NewUUID(), Operation: admissionv1.Update, Namespace: r.Namespace, Name: r.Name, DryRun: new(false),
			Kind:      metav1.GroupVersionKind{Group: "helm.toolkit.fluxcd.io", Version: "v2", Kind: "HelmRelease"},
			Resource:  metav1.GroupVersionResource{Group: "helm.toolkit.fluxcd.io", Version: "v2", Resource: "helmreleases"},
			UserInfo:  authenticationv1.UserInfo{Username: testenv.ServiceAccount("flux-system", "kustomize-controller")},
			Object:    runtime.RawExtension{Raw: changed},
			OldObject: runtime.RawExtension{Raw: stored},
			Options:   runtime.RawExtension{Raw: []byte(`{"apiVersion":"meta.k8s.io/v1","kind":"UpdateOptions","fieldManager":"kustomize-controller"}`)},
		},
	})
}

// bumps returns reviews of a new minor version, for releases from all over the fleet.
func (s *site) bumps(ctx context.Context) (reviews [][]byte, err error) {
	const count = 200
	for i := range count {
		r := s.fleet[i*len(s.fleet)/count]
		stored, err := s.get(ctx, r)
		if err != nil {
			return nil, err
		}
		body, err := review(r, stored, fmt.Sprintf(`{"spec":{"chart":{"spec":{"version":"%d.%d.0"}}}}`, r.Major, r.Minor+1))
		if err != nil {
			return nil, err
		}
		reviews = append(reviews, body)
	}
	return reviews, nil
}

// bumpVersions sends the same reviews to helmlatch and to the baseline, in turn.
func (b *bench) bumpVersions(ctx context.Context, s *site) (ours, baseline load, err error) {
	log.Print("version bumps")
	reviews, err := s.bumps(ctx)
	if err != nil {
		return ours, baseline, err
	}
	var webhooks [2]*endpoint
	if webhooks[0], err = s.webhook(ctx); err != nil {
		return ours, baseline, err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if webhooks[1], err = b.startAllowAll(ctx, s.cluster, reviews[0]); err != nil {
		return ours, baseline, err
	}
	var rates [2][]float64
	var p50s [2][]time.Duration
	for range b.runs {
		for i, webhook := range webhooks {
			l, err := webhook.flood(ctx, reviews)
			if err != nil {
				return ours, baseline, err
			}
			rates[i], p50s[i] = append(rates[i], l.rate), append(p50s[i], l.p50)
		}
	}
	return load{median(rates[0]), median(p50s[0])}, load{median(rates[1]), median(p50s[1])}, nil
}

// addEdges admits, one at a time, an edge from a release that has none to the
// top of a longest chain. It returns the median time, and that of a GET.
func (s *site) addEdges(ctx context.Context, count int) (edge, get time.Duration, err error) {
	log.Print("new edges")
	sources, targets := edgeEnds(s.fleet)
	if len(sources) == 0 {
		return 0, 0, errors.New("the fleet is too small")
	}
	webhook, err := s.webhook(ctx)
	if err != nil {
		return 0, 0, err
	}
	var edges, gets []time.Duration
	for i := range count {
		r, target := sources[i%len(sources)], targets[i%len(targets)]
		start := time.Now()
		stored, err := s.get(ctx, r)
		if err != nil {
			return 0, 0, err
		}
		gets = append(gets, time.Since(start))
		body, err := review(r, stored, fmt.Sprintf(`{"spec":{"dependsOn":[{"name":%q,"namespace":%q}]}}`, target.Name, target.Namespace))
		if err != nil {
			return 0, 0, err
		}
		elapsed, err := webhook.admit(ctx, body)
		if err != nil {
			return 0, 0, err
		}
		edges = append(edges, elapsed)
		// A write follows an admission, and ends its claim.
		if err := s.touch(ctx, r); err != nil {
			return 0, 0, err
		}
	}
	return median(edges), median(gets), nil
}

// edgeEnds returns the releases with no edge at all, and those on top of a longest chain.
func edgeEnds(f fleet.Fleet) (isolated, deepest fleet.Fleet) {
	depth, needed := map[*fleet.Release]int{}, map[*fleet.Release]bool{}
	for _, r := range f {
		depth[r] = 1
		for _, d := range r.DependsOn {
			depth[r], needed[d] = max(depth[r], depth[d]+1), true
		}
	}
	for _, r := range f {
		if depth[r] == fleet.Depth {
			deepest = append(deepest, r)
		} else if depth[r] == 1 && !needed[r] {
			isolated = append(isolated, r)
		}
	}
	return isolated, deepest
}
