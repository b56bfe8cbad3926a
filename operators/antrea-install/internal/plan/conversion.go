package plan

import (
	"encoding/json"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// staleConversionOwners returns the other field managers of a CRD's conversion webhook, if the desired CRD has none.
// Antrea's controller writes its CA there. While it owns that field, an apply leaves half a webhook, which the API
// server refuses. Taking the field over lets one write remove the webhook together with the versions that needed it.
func staleConversionOwners(desired, live *unstructured.Unstructured, self string) (managers []string) {
	if hasConversionWebhook(desired) || !hasConversionWebhook(live) {
		return nil
	}
	for _, entry := range live.GetManagedFields() {
		var owned struct {
			Spec struct {
				Conversion json.RawMessage `json:"f:conversion"`
			} `json:"f:spec"`
		}
		if entry.FieldsV1 == nil || json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) != nil {
			continue
		}
		if owned.Spec.Conversion != nil && entry.Manager != self {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}

func hasConversionWebhook(crd *unstructured.Unstructured) bool {
	webhook, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "conversion", "webhook")
	return webhook != nil
}
