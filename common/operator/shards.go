package operator

import (
	"errors"
	"flag"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Shards lets several copies of an operator divide objects among them by a label. Each copy has the lease NAME-FILTER.
type Shards struct {
	// Label is the one whose value --watch-filter gives.
	Label string
	// Kinds holds an object of each kind that is divided. A shard's cache has only its own of these.
	Kinds []client.Object
}

func (s Shards) bind(flags *flag.FlagSet, filter *string) {
	if s.Label == "" {
		return
	}
	flags.Func(
		"watch-filter",
		"Work only on objects whose label "+s.Label+" has this `value`, under a lease of its own. By default on all.",
		func(value string) error {
			// It must suit both a label and a lease's name.
			if value != "" && len(validation.IsDNS1123Label(value)) > 0 {
				return errors.New("use at most 63 lower-case letters, digits and dashes")
			}
			*filter = value
			return nil
		},
	)
}

func (s Shards) narrow(options *manager.Options, filter string) {
	if filter == "" {
		return
	}
	options.LeaderElectionID += "-" + filter
	for _, kind := range s.Kinds {
		options.Cache.ByObject[kind] = cache.ByObject{Label: labels.SelectorFromSet(labels.Set{s.Label: filter})}
	}
}
