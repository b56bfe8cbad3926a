package cloudmap

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"time"

	"github.com/microoperators/microoperators/e2e/sim"
)

// SharedNamespace is an HTTP namespace that another account shares with the callers' account through AWS RAM.
//
// It is listed beside the account's own namespaces. The other calls reach it and its services only by ARN,
// or with OwnerAccount. Callers may add services and instances to it, and cannot delete it or its owner's services.
type SharedNamespace struct {
	Region string `json:"region"`
	// Owner is the id of the other account.
	Owner string `json:"owner"`
	Name  string `json:"name"`
	// Age is how long ago the owner created it.
	Age sim.Duration `json:"age"`
	// Description and CreatorRequestID are those of the namespace and of each of its services.
	Description      string `json:"description"`
	CreatorRequestID string `json:"creatorRequestId"`
	// Services holds each service's instances by service name, and their attributes by instance id.
	Services map[string]map[string]map[string]string `json:"services"`
}

var accountPattern = regexp.MustCompile(`^\d{12}$`)

func (shared SharedNamespace) validate() error {
	if !accountPattern.MatchString(shared.Owner) || shared.Owner == accountID {
		return fmt.Errorf("owner is %q, but must be 12 digits other than %s", shared.Owner, accountID)
	}
	apiErr := cmp.Or(
		checkLength("region", shared.Region, 1, 64),
		checkName("name", shared.Name, maxHTTPNameLength, visibleASCIIPattern),
	)
	for name, instances := range shared.Services {
		apiErr = cmp.Or(apiErr, checkServiceName("A service's name", name))
		for id, attributes := range instances {
			apiErr = cmp.Or(apiErr, checkName("An instance's id", id, 64, instanceIDPattern), checkAttributes(attributes))
		}
	}
	if apiErr != nil {
		return errors.New(apiErr.Message)
	}
	return sim.AtLeastZero("age", shared.Age)
}

// Share adds a namespace of another account, and returns it as Snapshot would.
func (s *Simulator) Share(shared SharedNamespace) (Namespace, error) {
	if err := shared.validate(); err != nil {
		return Namespace{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	c := s.newCall(&envelope{caller: caller{region: shared.Region}})
	if c.discoverable(shared.Name, &shared.Owner) != nil {
		return Namespace{}, fmt.Errorf("the account %s already shares a namespace %s", shared.Owner, shared.Name)
	}

	identity := namespaceIdentity{name: shared.Name, kind: httpNamespace}
	spec := namespaceSpec{namespaceIdentity: identity, description: shared.Description}
	ns := newNamespace(spec, shared.CreatorRequestID)
	ns.owner = shared.Owner
	ns.httpName = shared.Name
	ns.created = c.now.Add(-time.Duration(shared.Age))
	c.namespaces.put(ns.id, ns)
	c.shared = append(c.shared, ns)
	for name, instances := range shared.Services {
		svc := &service{
			lifetime:      ns.lifetime,
			id:            "srv-" + randomID(16),
			name:          name,
			description:   shared.Description,
			token:         shared.CreatorRequestID,
			creator:       shared.Owner,
			namespace:     ns,
			revision:      int64(len(instances)),
			busyInstances: map[string]*operation{},
			registrations: map[string]registration{},
		}
		for id, attributes := range instances {
			svc.instances.put(id, &instance{id: id, creator: shared.Owner, attributes: maps.Clone(attributes)})
		}
		ns.instanceCount += len(instances)
		c.addService(svc)
	}
	return ns.snapshot(shared.Region), nil
}

// discoverable returns the namespace that a discovery request names, or nil.
func (c *call) discoverable(httpName string, owner *string) *namespace {
	if owner == nil {
		return cmp.Or(c.collidingShared(httpName), c.byHTTPName[httpName])
	}
	if *owner == accountID {
		return c.byHTTPName[httpName]
	}
	for _, ns := range c.shared {
		if ns.owner == *owner && ns.httpName == httpName {
			return ns
		}
	}
	return nil
}

// collidingShared returns the shared namespace that takes this name from the caller, or nil.
//
// Assumption: there is none unless SharedNamesCollide is set, because each account has its own names.
func (c *call) collidingShared(name string) *namespace {
	for _, ns := range c.shared {
		if c.settings.SharedNamesCollide && ns.name == name {
			return ns
		}
	}
	return nil
}
