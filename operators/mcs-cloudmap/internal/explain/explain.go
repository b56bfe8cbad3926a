// Package explain follows a service from its export to its DNS name, and names the first link that is broken. It
// writes nothing.
package explain

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/cloudmap"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/model"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// Chain holds what the links need, and what earlier ones found for later ones.
type Chain struct {
	Client client.Client
	Cloud  *cloudmap.Client
	Self   record.Member
	// Expiry is the age at which a heartbeat counts as stopped.
	Expiry time.Duration

	key     model.Key
	exports []model.Export
	silent  []string
}

// ParseKey reads NAMESPACE/NAME.
func ParseKey(text string) (model.Key, error) {
	namespace, name, _ := strings.Cut(text, "/")
	if len(validation.IsDNS1123Label(namespace))+len(validation.IsDNS1123Label(name)) > 0 {
		return model.Key{}, fmt.Errorf("%q is not NAMESPACE/NAME, such as demo/web", text)
	}
	return model.Key{Namespace: namespace, Name: name}, nil
}

// Explain prints a line for each link, up to the first that is broken, and then returns an error that names it.
func (c Chain) Explain(ctx context.Context, key model.Key, out io.Writer) error {
	c.key = key
	for _, link := range []struct {
		name  string
		check func(context.Context) (string, error)
	}{
		{"export", c.export},
		{"Cloud Map", c.cloudMap},
		{"heartbeat", c.heartbeat},
		{"local namespace", c.namespace},
		{"import", c.serviceImport},
		{"slices", c.slices},
		{"CoreDNS", c.coreDNS},
	} {
		result := "ok"
		finding, checkErr := link.check(ctx)
		if checkErr != nil {
			result, finding = "BROKEN", checkErr.Error()
		}
		if _, err := fmt.Fprintf(out, "%-7s %-16s %s\n", result, link.name, finding); err != nil {
			return err
		}
		if checkErr != nil {
			return fmt.Errorf("the first broken link is: %s", link.name)
		}
	}
	_, err := fmt.Fprintf(out, "%s.%s.svc.clusterset.local should work here. If it does not, "+
		"check that pods can reach the other clusters' pod addresses.\n", key.Name, key.Namespace)
	return err
}
