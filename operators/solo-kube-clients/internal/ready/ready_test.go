package ready

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/microoperators/microoperators/common/manifest"
)

func TestOf(t *testing.T) {
	const (
		deployment = "apiVersion: apps/v1, kind: Deployment, spec: {replicas: 1}, " +
			"status: {replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, "
		job = "apiVersion: batch/v1, kind: Job, status: {startTime: '2020-01-01T00:00:00Z', "
		pod = "apiVersion: v1, kind: Pod, status: "
		api = "apiVersion: apiregistration.k8s.io/v1, kind: APIService, status: "
	)
	for fields, want := range map[string]State{
		"apiVersion: v1, kind: ConfigMap": Ready,
		"apiVersion: a.io/v1, kind: A, status: {conditions: [{type: Ready, status: 'False'}]}": Pending,
		"apiVersion: a.io/v1, kind: A, status: {conditions: 1}":                                Pending,
		deployment + "observedGeneration: 2, conditions: [{type: Available, status: 'True'}]}": Ready,
		deployment + "observedGeneration: 1, conditions: [{type: Available, status: 'True'}]}": Pending,
		deployment + "conditions: [{type: Progressing, reason: ProgressDeadlineExceeded}]}":    Failed,
		job + "failed: 3}": Pending,
		job + "conditions: [{type: Complete, status: 'True'}]}":    Ready,
		job + "conditions: [{type: Failed, status: 'True'}]}":      Failed,
		pod + "{phase: Succeeded}":                                 Ready,
		pod + "{phase: Running}":                                   Pending,
		pod + "{phase: Failed}":                                    Failed,
		api + "{conditions: [{type: Available, status: 'False'}]}": Pending,
		api + "{conditions: [{type: Available, status: 'True'}]}":  Ready,
	} {
		documents, err := manifest.Decode("f", []byte("{metadata: {name: a, generation: 2}, "+fields+"}"))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		if got, why := Of(documents[0].Object); got != want || (why == "") != (want == Ready) {
			t.Errorf("%s: got %d, %q; want %d", fields, got, why, want)
		}
	}
}
