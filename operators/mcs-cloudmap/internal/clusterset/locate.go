package clusterset

import (
	"context"
	"time"

	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/cloudmap"
	"github.com/microoperators/microoperators/operators/mcs-cloudmap/internal/record"
)

// Locate finds a cluster's ids by its newest heartbeat, for a command that has not been given the operator's flags.
// It returns the zero Member if there is none.
func Locate(ctx context.Context, cloud *cloudmap.Client, uid string) (record.Member, error) {
	var newest record.Member
	var stamp int64
	began := time.Now()
	if _, err := cloud.Namespaces(ctx); err != nil {
		return newest, err
	}
	indexes, err := cloud.Services(ctx, record.IndexNamespace)
	if err != nil {
		return newest, err
	}
	for _, key := range indexes {
		instances, err := cloud.List(ctx, key, began)
		if err != nil {
			return newest, err
		}
		entries, _ := record.DecodeIndex(instances)
		for member, entry := range entries {
			if member.UID == uid && entry.Stamp > stamp {
				newest, stamp = member, entry.Stamp
			}
		}
	}
	return newest, nil
}
