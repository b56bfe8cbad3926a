package psc

import (
	"context"
	"errors"
	"path"

	"golang.org/x/oauth2"
	compute "google.golang.org/api/compute/v1"
	"google.golang.org/api/option"
)

// Hand changes the cloud as a person or another controller would, in Region. Each method waits for its operations.
type Hand struct{ *compute.Service }

func newHand(ctx context.Context, endpoint string) (Hand, error) {
	client := oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: "hand"}))
	service, err := compute.NewService(ctx, option.WithEndpoint(endpoint+"/compute/v1/"), option.WithHTTPClient(client))
	return Hand{service}, err
}

// Finish waits for the operation that a call has returned, and returns its failure.
func (h Hand) Finish(operation *compute.Operation, err error) error {
	for err == nil && operation.Status != "DONE" {
		// The link ends with projects/PROJECT/regions/REGION.
		project := path.Base(path.Dir(path.Dir(operation.Region)))
		operation, err = h.RegionOperations.Wait(project, Region, operation.Name).Do()
	}
	if err == nil && operation.Error != nil {
		return errors.New(operation.Error.Errors[0].Message)
	}
	return err
}

// Patch changes an attachment, whatever has happened to it lately.
func (h Hand) Patch(project, name string, patch compute.ServiceAttachment) error {
	current, err := h.ServiceAttachments.Get(project, Region, name).Do()
	if err != nil {
		return err
	}
	patch.Name, patch.Fingerprint = name, current.Fingerprint
	return h.Finish(h.ServiceAttachments.Patch(project, Region, name, &patch).Do())
}

// Connect makes an address and an endpoint in a project, and returns the endpoint's path.
func (h Hand) Connect(project, name, attachment string) (string, error) {
	address := &compute.Address{Name: name, AddressType: "INTERNAL", Subnetwork: Path(project, "subnetworks", Subnet)}
	if err := h.Finish(h.Addresses.Insert(project, Region, address).Do()); err != nil {
		return "", err
	}
	rule := &compute.ForwardingRule{Name: name, IPAddress: Path(project, "addresses", name), Network: NetworkOf(project), Target: attachment}
	return Path(project, "forwardingRules", name), h.Finish(h.ForwardingRules.Insert(project, Region, rule).Do())
}

// NetworkOf returns the path of a project's network.
func NetworkOf(project string) string { return "projects/" + project + "/global/networks/" + Network }
