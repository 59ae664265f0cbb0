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
)

const (
	ledgerName     = "helmlatch-claims"
	requestTimeout = 10 * time.Second
)

// store sets the keys of data, removes those that are nil, and returns all that is stored then.
func (l *Ledger) store(ctx context.Context, data map[string]*string) (map[string]string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	ledger, err := l.send(ctx, data)
	if apierrors.IsNotFound(err) {
		if !slices.ContainsFunc(slices.Collect(maps.Values(data)), func(text *string) bool { return text != nil }) {
			return nil, nil // Recreating it for a sweep would undo an uninstall.
		}
		empty := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: ledgerName, Labels: map[string]string{"app.kubernetes.io/name": "helmlatch"}}}
		if _, err := l.configMaps.Create(ctx, empty, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
			return nil, errors.Join(errors.New("it is absent and could not be created"), err)
		}
		ledger, err = l.send(ctx, data)
	}
	if err != nil {
		return nil, err
	}
	return ledger.Data, nil
}

func (l *Ledger) send(ctx context.Context, data map[string]*string) (*corev1.ConfigMap, error) {
	if len(data) == 0 {
		return l.configMaps.Get(ctx, ledgerName, metav1.GetOptions{})
	}
	body, err := json.Marshal(struct {
		Data map[string]*string `json:"data"`
	}{data})
	if err != nil {
		return nil, err
	}
	return l.configMaps.Patch(ctx, ledgerName, types.MergePatchType, body, metav1.PatchOptions{})
}
