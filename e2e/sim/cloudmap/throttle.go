package cloudmap

import "golang.org/x/time/rate"

// bucketSize is the refill rate and capacity of a token bucket.
type bucketSize struct {
	perSecond, burst float64
}

func (c *call) throttle(act action) *apiError {
	kind := throttling
	multiplier := c.settings.ControlPlaneRate
	if act.class == discovery {
		kind, multiplier = requestLimitExceeded, 1
	}
	if c.chance(c.settings.ThrottleFraction) || (multiplier > 0 && !c.takeToken(act.bucket, multiplier)) {
		return kind.with("Rate exceeded")
	}
	return nil
}

// takeToken draws from the operation's bucket, which starts full, and is refilled when its rate changes.
func (c *call) takeToken(size bucketSize, multiplier float64) bool {
	limit := rate.Limit(size.perSecond * multiplier)
	bucket := c.buckets[c.operation]
	if bucket == nil || bucket.Limit() != limit {
		bucket = rate.NewLimiter(limit, max(1, int(size.burst*multiplier)))
		c.buckets[c.operation] = bucket
	}
	return bucket.AllowN(c.now, 1)
}
