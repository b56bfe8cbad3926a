package reconcile_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/microoperators/microoperators/common/reconcile"
)

func ExampleResult() {
	ctx := context.Background()

	result, err := reconcile.Result(ctx, reconcile.Wait(30*time.Second, "Throttled", "the cloud asked for a pause"))
	fmt.Println(result.RequeueAfter, err)

	result, err = reconcile.Result(ctx, errors.New("connection reset"))
	fmt.Println(result.RequeueAfter, err)
	// Output:
	// 30s <nil>
	// 0s connection reset
}
