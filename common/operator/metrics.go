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

// The results of a cloud call that are not the cloud's own error codes.
const (
	ResultOK       = "OK"
	ResultNoAnswer = "NoAnswer"
)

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

func init() {
	promauto.With(metrics.Registry).NewGauge(prometheus.GaugeOpts{
		Name:        "microoperators_build_info",
		Help:        "1, with the version of the binary.",
		ConstLabels: prometheus.Labels{"version": Version()},
	}).Set(1)
}

// ObserveCloudCall counts one request. The result is ResultOK, ResultNoAnswer or an error code, never a message.
func ObserveCloudCall(operation, result string, took time.Duration) {
	cloudCalls.WithLabelValues(operation, result).Inc()
	cloudCallSeconds.WithLabelValues(operation).Observe(took.Seconds())
}

// ConditionMetric returns one series of the gauge microoperators_condition.
func ConditionMetric(kind string, object client.ObjectKey, condition metav1.Condition) prometheus.Metric {
	return prometheus.MustNewConstMetric(
		conditionGauge,
		prometheus.GaugeValue,
		1,
		kind,
		object.Namespace,
		object.Name,
		condition.Type,
		string(condition.Status),
		condition.Reason,
	)
}

var conditionGauge = prometheus.NewDesc(
	"microoperators_condition",
	"1 for the present status and reason of each condition of each object.",
	[]string{"kind", "namespace", "name", "type", "status", "reason"},
	nil,
)

// Collector makes a collector of a function. It describes nothing in advance, so several may give series of one metric.
type Collector func(chan<- prometheus.Metric)

// Describe implements prometheus.Collector.
func (Collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c Collector) Collect(out chan<- prometheus.Metric) { c(out) }

// ExportConditions adds ConditionMetric to the metrics, for each object of a kind.
// It reads the cache at each scrape, so a deleted object leaves no series behind.
func ExportConditions[T client.Object](
	reader client.Reader,
	kind string,
	emptyList client.ObjectList,
	conditions func(T) []metav1.Condition,
) error {
	return metrics.Registry.Register(Collector(func(out chan<- prometheus.Metric) {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		list := emptyList.DeepCopyObject().(client.ObjectList)
		// A cache that is still filling must not fail the whole scrape.
		if reader.List(ctx, list, client.UnsafeDisableDeepCopy) != nil {
			return
		}
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			object := item.(T)
			for _, condition := range conditions(object) {
				out <- ConditionMetric(kind, client.ObjectKeyFromObject(object), condition)
			}
			return nil
		})
	}))
}
