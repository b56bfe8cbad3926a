package gce

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"golang.org/x/time/rate"
)

// Limits holds a rate for some methods, such as ServiceAttachments.Get. The others have none.
type Limits map[string]*rate.Limiter

// Add reads a limit in the form of ingress-gce's --gce-ratelimit.
func (l Limits) Add(spec string) error {
	malformed := errors.New("write VERSION.SERVICE.METHOD,qps,RATE,BURST, as in ga.ServiceAttachments.Get,qps,1.5,5")
	parts := strings.Split(spec, ",")
	if len(parts) != 4 || parts[1] != "qps" || strings.Count(parts[0], ".") != 2 {
		return malformed
	}
	perSecond, rateErr := strconv.ParseFloat(parts[2], 64)
	burst, burstErr := strconv.Atoi(parts[3])
	if positive := perSecond > 0 && burst > 0; !positive || rateErr != nil || burstErr != nil {
		return malformed
	}
	// psc uses one version of the API, whichever the limit was written for.
	_, method, _ := strings.Cut(parts[0], ".")
	l[method] = rate.NewLimiter(rate.Limit(perSecond), burst)
	return nil
}

func (l Limits) wait(ctx context.Context, method string) error {
	if limiter := l[method]; limiter != nil {
		return limiter.Wait(ctx)
	}
	return nil
}
