package cloudmap

import (
	"crypto/rand"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

const accountID = "123456789012"

// registry is the account's Cloud Map in one region.
type registry struct {
	region     string
	namespaces table[*namespace]
	services   table[*service]
	operations map[string]*operation
	buckets    map[string]*rate.Limiter // By API operation.

	// claims holds the namespaces that exist or are being created.
	claims map[namespaceIdentity]*namespace
	// namespaceTokens holds the same namespaces by CreatorRequestId.
	namespaceTokens map[string]*namespace
	// busyNames holds the operation in flight on a namespace name.
	busyNames map[string]*operation
	// byHTTPName also holds recently deleted namespaces, for stale reads.
	byHTTPName map[string]*namespace
	// usedHTTPNames is never pruned, since no HttpName is given out twice.
	usedHTTPNames map[string]bool

	inFlight []*operation // In the order that they are due.
	cleanups []cleanup    // Likewise.
}

func newRegistry(region string) *registry {
	return &registry{
		region:          region,
		operations:      map[string]*operation{},
		buckets:         map[string]*rate.Limiter{},
		claims:          map[namespaceIdentity]*namespace{},
		namespaceTokens: map[string]*namespace{},
		busyNames:       map[string]*operation{},
		byHTTPName:      map[string]*namespace{},
		usedHTTPNames:   map[string]bool{},
	}
}

func (r *registry) arnPrefix() string {
	return "arn:aws:" + signingName + ":" + r.region + ":" + accountID + ":"
}

func (r *registry) anyARN() string {
	return r.arnPrefix() + "*/*"
}

// namespaceID, and the three methods after it, take an id or an ARN, as the API does.
func (r *registry) namespaceID(ref string) string {
	return strings.TrimPrefix(ref, r.arnPrefix()+"namespace/")
}

func (r *registry) serviceID(ref string) string {
	return strings.TrimPrefix(ref, r.arnPrefix()+"service/")
}

func (r *registry) namespaceARN(ref string) string {
	return r.arnPrefix() + "namespace/" + r.namespaceID(ref)
}

func (r *registry) serviceARN(ref string) string {
	return r.arnPrefix() + "service/" + r.serviceID(ref)
}

func (r *registry) findNamespace(ref string) (*namespace, *fault) {
	if ns, found := r.namespaces.byID[r.namespaceID(ref)]; found {
		return ns, nil
	}
	return nil, namespaceNotFound.with("Namespace %s does not exist", ref)
}

func (r *registry) findService(ref string) (*service, *fault) {
	if svc, found := r.services.byID[r.serviceID(ref)]; found {
		return svc, nil
	}
	return nil, serviceNotFound.with("Service %s does not exist", ref)
}

// isOurs reports whether an optional OwnerAccount means the simulated account.
func isOurs(ownerAccount *string) bool {
	return ownerAccount == nil || *ownerAccount == accountID
}

// randomID returns up to 26 random characters. It is not seeded, so that an id
// which a client kept from an earlier simulator means nothing to this one.
func randomID(length int) string {
	return strings.ToLower(rand.Text()[:length])
}

// lifetime is when a namespace or service existed.
type lifetime struct {
	created time.Time
	deleted time.Time // Zero while it exists.
}

func (l lifetime) includes(moment time.Time) bool {
	return !moment.Before(l.created) && (l.deleted.IsZero() || moment.Before(l.deleted))
}
