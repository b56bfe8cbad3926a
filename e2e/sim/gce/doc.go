// Package gce is a strict simulator of the Private Service Connect part of Google
// Compute Engine's regional API, written from the API's discovery document and
// guides. Its replies are checked against one public recording, which holds no
// patch and no consumer endpoint. Where the documents are silent, a comment that
// starts with "Assumption" says what was chosen.
//
// Under /compute/v1/projects/P/regions/R/ it serves
//
//	serviceAttachments   insert, get, list, patch, delete
//	forwardingRules      insert, get, list, patch, delete, setLabels
//	addresses            insert, get, list, delete
//	subnetworks          insert, get, list, delete
//	operations           get, list, wait
//
// IPv6, external addresses, propagated connections and partial responses are not
// simulated. A method, parameter or field that is not simulated is rejected.
//
// A write is checked twice: when the request arrives, and again when its operation ends. It takes effect
// only after the second check.
//
// A call needs a bearer token, which names the caller: the token itself or, for a
// JWT, its issuer. No signature is verified. POST /v1/token stands in for the
// Security Token Service, and POST /token for a service account's token endpoint.
//
// The control API needs no credentials:
//
//	GET   /_sim/gce/settings        the Settings
//	PATCH /_sim/gce/settings        merges JSON over them, see Settings.UnmarshalJSON
//	GET   /_sim/gce/calls           as Simulator.Calls
//	GET   /_sim/gce/state           as Simulator.Snapshot
//	POST  /_sim/gce/projects        as Simulator.AddProject, given {"id": "p", "number": 1}
//	POST  /_sim/gce/deletedprojects as Simulator.DeleteProject, given {"id": "p"}
//	POST  /_sim/gce/subnets         as Simulator.AddSubnet
//	POST  /_sim/gce/loadbalancers   as Simulator.AddLoadBalancer, and replies {"ip": "10.0.0.2"}
package gce
