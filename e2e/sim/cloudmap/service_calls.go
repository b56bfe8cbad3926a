package cloudmap

import "cmp"

// serviceRef is a request that names one service.
type serviceRef struct {
	ID string `json:"Id"`
}

func (req *serviceRef) validate() *apiError {
	return checkRef("Id", req.ID)
}

func (req *serviceRef) requiredPermissions(c *call) []permission {
	return c.permissions(c.serviceARN(req.ID))
}

type getService struct {
	serviceRef
}

func (req *getService) serve(c *call) (any, *apiError) {
	svc, apiErr := c.findService(req.ID)
	if apiErr != nil {
		return nil, apiErr
	}
	return c.describeService(svc), nil
}

type deleteService struct {
	serviceRef
}

func (req *deleteService) serve(c *call) (any, *apiError) {
	svc, apiErr := c.findService(req.ID)
	if apiErr != nil {
		return nil, apiErr
	}
	if svc.creator != accountID {
		return nil, accessDenied.with("Service %s was created by the account %s", svc.id, svc.creator)
	}
	if svc.instances.size()+svc.pendingInstances > 0 {
		return nil, resourceInUse.with("Service %s has instances; deregister them first", svc.id)
	}
	c.removeService(svc, c.now)
	return struct{}{}, nil
}

type listServices struct {
	paging
	Filters []filter
}

func (req *listServices) validate() *apiError {
	return cmp.Or(req.paging.validate(), checkFilters(req.Filters, filterNamespaceID, filterOwner))
}

func (req *listServices) requiredPermissions(c *call) []permission {
	return c.permissions(c.anyARN())
}

// serve filters after paging, as AWS does, so a page can be empty and not the last.
func (req *listServices) serve(c *call) (any, *apiError) {
	page, nextToken, apiErr := c.services.page(c.region+"/services", req.paging)
	if apiErr != nil {
		return nil, apiErr
	}
	summaries := []serviceView{}
	for _, svc := range page {
		if c.matchesNamespace(req.Filters, svc.namespace) {
			summaries = append(summaries, c.serviceSummary(svc))
		}
	}
	return struct {
		Services  []serviceView
		NextToken string `json:",omitempty"`
	}{summaries, nextToken}, nil
}
