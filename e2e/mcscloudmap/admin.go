package mcscloudmap

import (
	"context"
	"fmt"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/servicediscovery"
	sdtypes "github.com/aws/aws-sdk-go-v2/service/servicediscovery/types"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/microoperators/microoperators/e2e/lab"
)

// Admin returns a Cloud Map client with every permission. It stands for a person, or for another controller.
func (e *Environment) Admin() *servicediscovery.Client {
	return servicediscovery.New(servicediscovery.Options{
		Region:       Region,
		BaseEndpoint: &e.Endpoint,
		HTTPClient:   e.HTTPClient,
		Credentials:  credentials.NewStaticCredentialsProvider("admin", "simulated", ""),
		APIOptions: []func(*middleware.Stack) error{func(stack *middleware.Stack) error {
			return stack.Initialize.Add(middleware.InitializeMiddlewareFunc("NoHostPrefix",
				func(
					ctx context.Context, in middleware.InitializeInput, next middleware.InitializeHandler,
				) (middleware.InitializeOutput, middleware.Metadata, error) {
					return next.HandleInitialize(smithyhttp.DisableEndpointHostPrefix(ctx, true), in)
				}), middleware.Before)
		}},
	})
}

// AwaitOperation waits until an operation that Admin started has succeeded.
func (e *Environment) AwaitOperation(ctx context.Context, id *string) error {
	return lab.Await(ctx, time.Minute, func() error {
		found, err := e.Admin().GetOperation(ctx, &servicediscovery.GetOperationInput{OperationId: id})
		if err == nil && found.Operation.Status != sdtypes.OperationStatusSuccess {
			err = fmt.Errorf("the operation is %s", found.Operation.Status)
		}
		return err
	})
}
