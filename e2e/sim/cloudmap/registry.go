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
	// shared holds the namespaces of other accounts. They claim no name and count against no quota.
	shared []*namespace

	inFlight []*operation // In the order that they are due.
	cleanups []cleanup    // Also in the order that they are due.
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

func (r *registry) arnPrefix(owner string) string {
	return "arn:aws:" + signingName + ":" + r.region + ":" + owner + ":"
}

func (r *registry) anyARN() string {
	return r.arnPrefix(accountID) + "*/*"
}

// resolve parses an id or an ARN, either of which the API accepts.
// A bare id names a resource in one of the caller's own namespaces.
func (r *registry) resolve(kind, ref string) (owner, id string) {
	const ownerField = 4
	if fields := strings.Split(ref, ":"); len(fields) > ownerField {
		if id, isARN := strings.CutPrefix(ref, r.arnPrefix(fields[ownerField])+kind+"/"); isARN {
			return fields[ownerField], id
		}
	}
	return accountID, ref
}

func (r *registry) arn(kind, owner, id string) string {
	return r.arnPrefix(owner) + kind + "/" + id
}

// namespaceID, and the four methods after it, take an id or an ARN.
func (r *registry) namespaceID(ref string) string {
	_, id := r.resolve("namespace", ref)
	return id
}

func (r *registry) namespaceARN(ref string) string {
	owner, id := r.resolve("namespace", ref)
	return r.arn("namespace", owner, id)
}

func (r *registry) serviceARN(ref string) string {
	owner, id := r.resolve("service", ref)
	return r.arn("service", owner, id)
}

func (r *registry) findNamespace(ref string) (*namespace, *apiError) {
	owner, id := r.resolve("namespace", ref)
	if ns, found := r.namespaces.byID[id]; found && ns.owner == owner {
		return ns, nil
	}
	return nil, namespaceNotFound.with("Namespace %s does not exist", ref)
}

func (r *registry) findService(ref string) (*service, *apiError) {
	owner, id := r.resolve("service", ref)
	if svc, found := r.services.byID[id]; found && svc.namespace.owner == owner {
		return svc, nil
	}
	return nil, serviceNotFound.with("Service %s does not exist", ref)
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
