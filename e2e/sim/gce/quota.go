package gce

import "time"

// minute counts a project's requests.
//
// Assumption: reads and writes share a quota, whose minute starts at its first request.
type minute struct {
	start    time.Time
	requests int
}

// throttle gives the errors that come before any look at the request.
func (c *call) throttle() *refusal {
	if refused := c.injected(onArrival); refused != nil {
		return refused
	}
	current := c.minutes[c.target.project]
	if c.now.Sub(current.start) >= time.Minute {
		current = minute{start: c.now}
	}
	if limit := c.settings.RequestsPerMinute; limit > 0 && current.requests >= limit {
		refused := rateLimited.with("Quota exceeded for quota metric 'Queries' and limit 'Queries per minute' "+
			"of service 'compute.googleapis.com' for consumer 'project_number:%s'.", c.projects.numbers[c.target.project])
		refused.detail = "RATE_LIMIT_EXCEEDED"
		return refused
	}
	current.requests++
	c.minutes[c.target.project] = current
	return nil
}

func (c *call) checkConcurrency() *refusal {
	running := 0
	for _, op := range c.running {
		if op.target.project == c.target.project && op.target.region == c.target.region {
			running++
		}
	}
	if limit := c.settings.ConcurrentOperations; limit == 0 || running < limit {
		return nil
	}
	// Assumption: only the detail tells this from the quota on requests.
	refused := rateLimited.with("Rate Limit Exceeded")
	refused.detail = "CONCURRENT_OPERATIONS_QUOTA_EXCEEDED"
	return refused
}

// checkEndpointQuota fails the operation, never the request.
func (c *call) checkEndpointQuota() *refusal {
	limit := c.settings.EndpointsPerProject
	if !c.admitted || limit == 0 {
		return nil
	}
	endpoints := 0
	for _, r := range c.rules.rows {
		if r.isEndpoint() && r.ref.project == c.target.project {
			endpoints++
		}
	}
	if endpoints < limit {
		return nil
	}
	return quotaExceeded.with("Quota 'PSC_INTERNAL_LB_FORWARDING_RULES' exceeded.  Limit: %d.0 in region %s.", limit, c.target.region)
}
