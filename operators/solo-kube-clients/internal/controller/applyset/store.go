package applyset

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/common/operator"
	"github.com/microoperators/microoperators/common/reconcile"
	"github.com/microoperators/microoperators/common/status"
	"github.com/microoperators/microoperators/operators/solo-kube-clients/internal/membership"
)

// statusLabel marks the ConfigMap as this tool's, so that one of a user's with the same name is not overwritten.
const statusLabel = "microoperators.io/status-of"

func statusKey(set membership.Set) client.ObjectKey {
	return client.ObjectKey{Namespace: set.Namespace, Name: set.Name + "-status"}
}

// statusStore lets the loop use the ConfigMap NAME-status as an object with a status.
type statusStore struct {
	client client.Client
	set    membership.Set
	// conditions holds the latest conditions for the metric, because the ConfigMap stores only Ready.
	conditions atomic.Pointer[[]metav1.Condition]
}

// get returns a ConfigMap with no UID if there is none yet.
func (s *statusStore) get(ctx context.Context, key client.ObjectKey) (*corev1.ConfigMap, error) {
	stored, err := reconcile.Find[corev1.ConfigMap](ctx, s.client, key)
	switch {
	case err != nil:
		return nil, err
	case stored == nil:
		return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}, nil
	case stored.Labels[statusLabel] != s.set.ID() && !lostLabel(stored):
		return nil, fmt.Errorf("the ConfigMap %s exists, and is not this set's status; "+
			"delete it, or give --applyset another name", key)
	default:
		return stored, nil
	}
}

// lostLabel reports whether this tool wrote a status that now has no statusLabel. The next write puts it back.
// A member of a set has the same field manager, but by server-side apply.
func lostLabel(stored *corev1.ConfigMap) bool {
	wroteStatus := func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == membership.Tool && entry.Operation == metav1.ManagedFieldsOperationUpdate &&
			entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:ready"`))
	}
	return stored.Labels[statusLabel] == "" && slices.ContainsFunc(stored.ManagedFields, wroteStatus)
}

func conditionsOf(configMap *corev1.ConfigMap) []metav1.Condition {
	ready := metav1.ConditionStatus(configMap.Data["ready"])
	return []metav1.Condition{{Type: status.Ready, Status: ready, Reason: configMap.Data["reason"]}}
}

// setConditions stores Ready as three plain keys, which kubectl wait and custom columns can reach.
func (s *statusStore) setConditions(configMap *corev1.ConfigMap, conditions []metav1.Condition) {
	s.conditions.Store(&conditions)
	ready := meta.FindStatusCondition(conditions, status.Ready)
	setKey(configMap, "ready", string(ready.Status))
	setKey(configMap, "reason", ready.Reason)
	setKey(configMap, "message", ready.Message)
	metav1.SetMetaDataLabel(&configMap.ObjectMeta, statusLabel, s.set.ID())
}

// setKey removes the key if the value is "".
func setKey(configMap *corev1.ConfigMap, key, value string) {
	if value == "" {
		delete(configMap.Data, key)
		return
	}
	if configMap.Data == nil {
		configMap.Data = map[string]string{}
	}
	configMap.Data[key] = value
}

func (s *statusStore) write(ctx context.Context, configMap *corev1.ConfigMap, change func()) error {
	var err error
	if configMap.UID == "" {
		change()
		err = s.client.Create(ctx, configMap)
	} else {
		err = reconcile.Patch(ctx, s.client, configMap, change)
	}
	if err != nil {
		return fmt.Errorf("writing the status: %w", err)
	}
	return nil
}

func (s *statusStore) collect(out chan<- prometheus.Metric) {
	conditions := s.conditions.Load()
	if conditions == nil {
		return
	}
	key := client.ObjectKey{Namespace: s.set.Namespace, Name: s.set.Name}
	for _, condition := range *conditions {
		out <- operator.ConditionMetric("ApplySet", key, condition)
	}
}
