package claims

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	ledgerName     = "helmlatch-claims"
	requestTimeout = 10 * time.Second
)

// store is the ConfigMap that contains the ledger.
type store struct {
	configMaps typedcorev1.ConfigMapInterface
}

// exchange sets the keys of data, removes those that are nil, and returns all that is stored then.
func (s store) exchange(ctx context.Context, data map[string]*string) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ledger, err := s.send(ctx, data)
	if apierrors.IsNotFound(err) {
		if !slices.ContainsFunc(slices.Collect(maps.Values(data)), func(text *string) bool { return text != nil }) {
			return nil, nil // Recreating it for a sweep would undo an uninstall.
		}
		empty := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: ledgerName, Labels: map[string]string{"app.kubernetes.io/name": "helmlatch"}}}
		if _, err := s.configMaps.Create(ctx, empty, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return nil, errors.Join(errors.New("it is absent and could not be created"), err)
		}
		ledger, err = s.send(ctx, data)
	}
	if err != nil {
		return nil, err
	}
	return ledger.Data, nil
}

func (s store) send(ctx context.Context, data map[string]*string) (*corev1.ConfigMap, error) {
	if len(data) == 0 {
		return s.configMaps.Get(ctx, ledgerName, metav1.GetOptions{})
	}
	body, err := json.Marshal(struct {
		Data map[string]*string `json:"data"`
	}{data})
	if err != nil {
		return nil, err
	}
	return s.configMaps.Patch(ctx, ledgerName, types.MergePatchType, body, metav1.PatchOptions{})
}
