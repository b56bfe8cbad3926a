// Package cloudmap is a strict simulator of AWS Cloud Map, written from the API's
// definition and documentation. It has never been compared with a real account:
// where the documents are silent, a comment that starts with "Assumption" says
// what was chosen.
//
// It speaks Smithy RPC v2 CBOR and AWS JSON 1.1, and holds one account with a
// registry per region. A request needs a well-formed SigV4 Authorization header,
// which names the caller and the region; the signature is not verified. Other
// accounts appear only as the owners of namespaces that they share, see
// Simulator.Share. Health checks, service attributes and updates are not
// simulated, and a request for them is rejected.
//
// The control API needs no credentials:
//
//	GET   /_sim/cloudmap/settings   the Settings
//	PATCH /_sim/cloudmap/settings   merges JSON over them, see Settings.UnmarshalJSON
//	GET   /_sim/cloudmap/calls      as Simulator.Calls
//	GET   /_sim/cloudmap/state      as Simulator.Snapshot
//	POST  /_sim/cloudmap/shared     as Simulator.Share, with a SharedNamespace
package cloudmap
