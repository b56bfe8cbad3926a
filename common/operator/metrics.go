package operator

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// ResultOK is the result of a cloud call that succeeded.
const ResultOK = "OK"

var (
	cloudCalls = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "microoperators_cloud_calls_total",
		Help: "Requests sent to the cloud, retries included, by operation and by OK or the cloud's error code.",
	}, []string{"operation", "result"})
	cloudCallSeconds = promauto.With(metrics.Registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: "microoperators_cloud_call_duration_seconds",
		Help: "Time until the cloud answered a request.",
	}, []string{"operation"})
)

// ObserveCloudCall counts one request. The result is ResultOK or an error code, never a message.
func ObserveCloudCall(operation, result string, took time.Duration) {
	cloudCalls.WithLabelValues(operation, result).Inc()
	cloudCallSeconds.WithLabelValues(operation).Observe(took.Seconds())
}

// ConditionMetrics returns a collector of the gauge microoperators_condition for each object of a kind.
// It reads the cache at each scrape, so a deleted object leaves no series behind. Register it with controller-runtime's metrics.Registry.
func ConditionMetrics[T client.Object](reader client.Reader, kind string, list client.ObjectList, conditions func(T) []metav1.Condition) prometheus.Collector {
	return conditionCollector[T]{reader: reader, list: list, conditions: conditions, description: prometheus.NewDesc(
		"microoperators_condition", "1 for the present status and reason of each condition of each object.",
		[]string{"namespace", "name", "type", "status", "reason"}, prometheus.Labels{"kind": kind})}
}

type conditionCollector[T client.Object] struct {
	reader      client.Reader
	list        client.ObjectList
	conditions  func(T) []metav1.Condition
	description *prometheus.Desc
}

func (c conditionCollector[T]) Describe(out chan<- *prometheus.Desc) { out <- c.description }

func (c conditionCollector[T]) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	list := c.list.DeepCopyObject().(client.ObjectList)
	// A cache that is still filling must not fail the whole scrape.
	if c.reader.List(ctx, list, client.UnsafeDisableDeepCopy) != nil {
		return
	}
	_ = meta.EachListItem(list, func(item runtime.Object) error {
		object := item.(T)
		for _, condition := range c.conditions(object) {
			out <- prometheus.MustNewConstMetric(c.description, prometheus.GaugeValue, 1,
				object.GetNamespace(), object.GetName(), condition.Type, string(condition.Status), condition.Reason)
		}
		return nil
	})
}
