package cloudmap

// request is the input of one API operation.
type request interface {
	// validate checks what can be checked without the registry.
	validate() *apiError
	// requiredPermissions lists the IAM permissions that the caller must have.
	requiredPermissions(c *call) []permission
	// serve carries the request out. The reply is encoded after the lock is
	// released, so it must not share anything that later calls change.
	serve(c *call) (any, *apiError)
}

type actionClass int

const (
	controlRead actionClass = iota
	controlWrite
	discovery
)

// action describes one operation of the API.
type action struct {
	class      actionClass
	bucket     bucketSize
	newRequest func() request
}

// Assumption: AWS publishes no control-plane rates. These are twice the limits that
// AWS's own multi-cluster controller sets on its client. That controller does not limit
// every operation. Other namespace writes get CreateHttpNamespace's rate, and the rest
// get otherBucket.
var (
	namespaceBucket     = bucketSize{perSecond: 1, burst: 10}
	listServicesBucket  = bucketSize{perSecond: 4, burst: 20}
	createServiceBucket = bucketSize{perSecond: 10, burst: 100}
	instanceWriteBucket = bucketSize{perSecond: 100, burst: 200}
	getOperationBucket  = bucketSize{perSecond: 200, burst: 400}
	otherBucket         = bucketSize{perSecond: 50, burst: 100}
)

// The discovery buckets are published quotas.
var (
	discoverBucket = bucketSize{perSecond: 1000, burst: 2000}
	revisionBucket = bucketSize{perSecond: 3000, burst: 3000}
)

var actions = map[string]action{
	"CreateHttpNamespace":       {controlWrite, namespaceBucket, func() request { return &createHTTPNamespace{} }},
	"CreatePrivateDnsNamespace": {controlWrite, namespaceBucket, func() request { return &createPrivateDNSNamespace{} }},
	"CreatePublicDnsNamespace":  {controlWrite, namespaceBucket, func() request { return &createPublicDNSNamespace{} }},
	"GetNamespace":              {controlRead, otherBucket, func() request { return &getNamespace{} }},
	"ListNamespaces":            {controlRead, namespaceBucket, func() request { return &listNamespaces{} }},
	"DeleteNamespace":           {controlWrite, namespaceBucket, func() request { return &deleteNamespace{} }},
	"CreateService":             {controlWrite, createServiceBucket, func() request { return &createService{} }},
	"GetService":                {controlRead, otherBucket, func() request { return &getService{} }},
	"ListServices":              {controlRead, listServicesBucket, func() request { return &listServices{} }},
	"DeleteService":             {controlWrite, otherBucket, func() request { return &deleteService{} }},
	"RegisterInstance":          {controlWrite, instanceWriteBucket, func() request { return &registerInstance{} }},
	"DeregisterInstance":        {controlWrite, instanceWriteBucket, func() request { return &deregisterInstance{} }},
	"GetInstance":               {controlRead, otherBucket, func() request { return &getInstance{} }},
	"ListInstances":             {controlRead, otherBucket, func() request { return &listInstances{} }},
	"DiscoverInstances":         {discovery, discoverBucket, func() request { return &discoverInstances{} }},
	"DiscoverInstancesRevision": {discovery, revisionBucket, func() request { return &discoverRevision{} }},
	"GetOperation":              {controlRead, getOperationBucket, func() request { return &getOperation{} }},
}
