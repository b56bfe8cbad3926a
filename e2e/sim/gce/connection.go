package gce

import (
	"cmp"
	"net/netip"
	"slices"
)

type connectionStatus string

const (
	accepted       connectionStatus = "ACCEPTED"
	pending        connectionStatus = "PENDING"
	rejected       connectionStatus = "REJECTED"
	needsAttention connectionStatus = "NEEDS_ATTENTION"
	closed         connectionStatus = "CLOSED"
)

// isAdmitted says whether a connection counts against its consumer's limit.
func (s connectionStatus) isAdmitted() bool {
	return s == accepted || s == needsAttention
}

func olderFirst(a, b *rule) int {
	return cmp.Compare(a.connectionID, b.connectionID)
}

func (s *Simulator) endpointsOf(a *attachment) []*rule {
	var endpoints []*rule
	for _, r := range s.rules.rows {
		if r.attachmentID == a.id {
			endpoints = append(endpoints, r)
		}
	}
	slices.SortFunc(endpoints, olderFirst)
	return endpoints
}

func endpointsByAttachment(rules map[ref]*rule) map[uint64][]*rule {
	endpoints := map[uint64][]*rule{}
	for _, r := range rules {
		if r.isEndpoint() {
			endpoints[r.attachmentID] = append(endpoints[r.attachmentID], r)
		}
	}
	for _, group := range endpoints {
		slices.SortFunc(group, olderFirst)
	}
	return endpoints
}

// refreshAttachmentOf updates the attachment that a rule connects to, after the rule is created or deleted.
//
// Assumption: the connections are among the contents that the attachment's fingerprint covers.
func (s *Simulator) refreshAttachmentOf(r *rule) {
	if a := s.attachmentOf(r); a != nil {
		s.storeAttachment(a)
		s.evaluateConnections(a)
	}
}

// evaluateConnections gives each of an attachment's endpoints its status.
//
// Assumption: this takes no time, and capacity under a limit or in the NAT subnets
// goes to the oldest endpoint that waits, as soon as there is any.
func (s *Simulator) evaluateConnections(a *attachment) {
	stored := s.endpointsOf(a)
	endpoints := mapSlice(stored, func(r *rule) *rule { return new(*r) })
	admission := newAdmission(a)
	taken := map[netip.Addr]bool{}
	for _, r := range endpoints {
		r.status = admission.review(r)
		if !r.status.isAdmitted() {
			r.natIPs = nil
		}
		for _, ip := range r.natIPs {
			taken[ip] = true
		}
	}
	for i, r := range endpoints {
		if r.status == pending {
			r.status = admission.decide(r)
		}
		if r.status.isAdmitted() {
			s.assignNATIPs(a, r, taken)
		}
		if r.status != stored[i].status || !slices.Equal(r.natIPs, stored[i].natIPs) {
			s.rules.set(s.now, r.ref, r)
		}
	}
}

// assignNATIPs gives an admitted endpoint the NAT IPs that it lacks, or none of them.
//
// Assumption: subnets fill in the order given, and an endpoint that has one IP
// stays ACCEPTED when a second cannot be found.
func (s *Simulator) assignNATIPs(a *attachment, r *rule, taken map[netip.Addr]bool) {
	wanted := int(valueOr(a.natIPsPerEndpoint, 1))
	ips := slices.Clone(r.natIPs)
	for i := 0; i < len(a.natSubnets) && len(ips) < wanted; i++ {
		for ip := range freeIPs(s.subnets.rows[a.natSubnets[i]].cidr, taken) {
			ips = append(ips, ip)
			if len(ips) == wanted {
				break
			}
		}
	}
	if len(ips) == wanted {
		r.natIPs = ips
		for _, ip := range ips {
			taken[ip] = true
		}
	}
	r.status = accepted
	if len(r.natIPs) == 0 {
		r.status = needsAttention
	}
}
