package digest

import (
	"encoding/json"
	"reflect"

	"github.com/cespare/xxhash/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// shortcut returns a walker for a type that is too common to go through JSON or reflection, or nil.
func shortcut(t reflect.Type) walker {
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		return leaf(mixQuantity)
	case reflect.TypeFor[metav1.Time]():
		return leaf(func(h uint64, t metav1.Time) uint64 { return mix(mix(h, uint64(t.Unix())), uint64(t.Nanosecond())) })
	case reflect.TypeFor[intstr.IntOrString]():
		return leaf(func(h uint64, x intstr.IntOrString) uint64 {
			return mixString(mix(mix(h, uint64(x.Type)), uint64(x.IntVal)), x.StrVal)
		})
	case reflect.TypeFor[[]byte]():
		return leaf(func(h uint64, b []byte) uint64 { return mix(h, xxhash.Sum64(b)) })
	case reflect.TypeFor[map[string]string]():
		return leaf(func(h uint64, m map[string]string) uint64 { return mixMap(h, m, mixString) })
	case reflect.TypeFor[corev1.ResourceList]():
		return leaf(func(h uint64, m corev1.ResourceList) uint64 { return mixMap(h, m, mixQuantity) })
	}
	return nil
}

func leaf[T any](f func(uint64, T) uint64) walker {
	return func(h uint64, v reflect.Value) uint64 {
		value, _ := reflect.TypeAssert[T](v)
		return f(h, value)
	}
}

func mixMap[K ~string, V any](h uint64, m map[K]V, mixValue func(uint64, V) uint64) uint64 {
	var sum uint64
	for key, value := range m {
		sum += spread(mixValue(mixString(0, string(key)), value))
	}
	return mix(h, sum)
}

// mixQuantity goes by value, so 1000m is 1.
func mixQuantity(h uint64, q resource.Quantity) uint64 {
	if q.IsZero() {
		return mix(h, 0)
	}
	var buffer [24]byte
	digits, exponent := q.AsCanonicalBytes(buffer[:0])
	return mix(mix(h, xxhash.Sum64(digits)), uint64(exponent))
}

func walkJSON(h uint64, v reflect.Value) uint64 {
	data, err := json.Marshal(v.Addr().Interface())
	if err != nil {
		// Such a value cannot be stored either, and the write will say why.
		return mixString(h, err.Error())
	}
	return mix(h, xxhash.Sum64(data))
}
