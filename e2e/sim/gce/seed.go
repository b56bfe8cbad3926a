package gce

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// projectPattern allows the domain that starts some old ids, but not a number.
var projectPattern = regexp.MustCompile(`^([-a-z0-9.]+:)?[a-z]([-a-z0-9]{0,61}[a-z0-9])?$`)

// Subnet describes a subnetwork.
type Subnet struct {
	Project string `json:"project"`
	Region  string `json:"region"`
	Name    string `json:"name"`
	// Network is a bare name in Project.
	Network string `json:"network"`
	CIDR    string `json:"cidr"`
	// Purpose defaults to PRIVATE.
	Purpose string `json:"purpose,omitempty"`
}

// LoadBalancer describes a producer's forwarding rule.
type LoadBalancer struct {
	Project string `json:"project"`
	Region  string `json:"region"`
	Name    string `json:"name"`
	// Subnet is a path, projects/P/regions/R/subnetworks/N, and may be a Shared VPC
	// host's. An external scheme ignores it.
	Subnet string `json:"subnet,omitempty"`
	// IP is allocated if empty. An internal one is in Subnet. Rules may share one.
	IP string `json:"ip,omitempty"`
	// Protocol defaults to TCP.
	Protocol string `json:"protocol,omitempty"`
	// Scheme defaults to INTERNAL.
	Scheme      string `json:"scheme,omitempty"`
	Description string `json:"description,omitempty"`
	// Ports are five at most. None means all.
	Ports        []string `json:"ports,omitempty"`
	GlobalAccess bool     `json:"globalAccess,omitempty"`
}

// AddProject creates a project. Like the other Add methods, it acts at once and does not count as a call.
func (s *Simulator) AddProject(id string, number uint64) error {
	s.lock()
	defer s.mu.Unlock()
	decimal := strconv.FormatUint(number, 10)
	switch {
	case !projectPattern.MatchString(id) || number == 0:
		return fmt.Errorf("project %q, number %d: needs a well-formed id and a number above zero", id, number)
	case s.projects.numbers[id] != "" || s.projects.ids[decimal] != "":
		return fmt.Errorf("project %q, number %d: the id or the number is taken", id, number)
	}
	s.projects.numbers[id] = decimal
	s.projects.ids[decimal] = id
	return nil
}

// AddSubnet creates a subnet, and its network if that is new.
func (s *Simulator) AddSubnet(n Subnet) error {
	s.lock()
	defer s.mu.Unlock()
	_, err := s.seed(ref{n.Project, n.Region, subnetKind, n.Name}, func(c *call) (*effect, *apiError) {
		if !namePattern.MatchString(n.Network) {
			return nil, badName("network", n.Network)
		}
		network := ref{project: c.target.project, kind: networkKind, name: n.Network}
		return c.planSubnet(network, subnetRequest{IPCIDRRange: n.CIDR, Purpose: n.Purpose})
	})
	return err
}

// AddLoadBalancer creates a producer's forwarding rule, and returns its IP.
func (s *Simulator) AddLoadBalancer(lb LoadBalancer) (ip string, err error) {
	s.lock()
	defer s.mu.Unlock()
	made, err := s.seed(ref{lb.Project, lb.Region, ruleKind, lb.Name}, func(c *call) (*effect, *apiError) {
		body := ruleWire{
			Description:         lb.Description,
			Subnetwork:          lb.Subnet,
			IPAddress:           lb.IP,
			IPProtocol:          lb.Protocol,
			LoadBalancingScheme: cmp.Or(lb.Scheme, internalScheme),
			Ports:               lb.Ports,
			AllPorts:            len(lb.Ports) == 0,
			AllowGlobalAccess:   lb.GlobalAccess,
		}
		if strings.HasSuffix(lb.Scheme, "_MANAGED") {
			body.Target = c.target.sibling(proxyKind, lb.Name).String()
		} else {
			body.BackendService = c.target.sibling(backendKind, lb.Name).String()
		}
		return c.planRule(body)
	})
	if err != nil {
		return "", err
	}
	return s.rules.rows[made].ip.String(), nil
}

// seed creates a resource under the API's own rules, but with no caller and no operation.
func (s *Simulator) seed(target ref, plan func(*call) (*effect, *apiError)) (ref, error) {
	c := &call{Simulator: s, target: target, admitted: true}
	if apiErr := c.locate(); apiErr != nil {
		return ref{}, errors.New(apiErr.message)
	}
	planned, apiErr := plan(c)
	if apiErr != nil {
		return ref{}, errors.New(apiErr.message)
	}
	planned.apply()
	return c.target, nil
}
