package model

import (
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/util/validation"
)

// Identity says which cluster this is, and which clusters it shares services with.
type Identity struct {
	Cluster    string
	ClusterSet string
}

var clusterSetPattern = regexp.MustCompile(`^[!-~][ -~]{0,252}$`)

// ValidateCluster checks that an id can be the value of the source-cluster label.
func ValidateCluster(id string) error {
	if id == "" || len(validation.IsValidLabelValue(id)) > 0 {
		return fmt.Errorf("the cluster id %q is not valid: use up to 63 letters, digits and dashes, "+
			"with a letter or digit at each end", id)
	}
	return nil
}

// ValidateClusterSet checks that an id can be the value of a Cloud Map attribute.
func ValidateClusterSet(id string) error {
	if !clusterSetPattern.MatchString(id) {
		return fmt.Errorf("the clusterset id %q is not valid: use up to 253 printable ASCII characters, "+
			"the first not a space", id)
	}
	return nil
}
