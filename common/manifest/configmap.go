package manifest

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
)

// FilesOf returns all of a ConfigMap's keys. kubectl create configmap puts a file that is not UTF-8 in binaryData.
func FilesOf(configMap *corev1.ConfigMap) map[string][]byte {
	files := maps.Collect(maps.All(configMap.BinaryData))
	for key, text := range configMap.Data {
		files[key] = []byte(text)
	}
	return files
}
