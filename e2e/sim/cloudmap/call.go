package cloudmap

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"time"
)

// envelope is an AWS request as far as it can be understood without the lock.
type envelope struct {
	caller
	operation string
	request   request // Nil for an unknown operation.

	badSignature, badRequest *fault
}

// call is what a request works with while the simulator is locked.
type call struct {
	*registry
	accessKey string
	operation string
	now       time.Time
	settings  *Settings
	random    *rand.Rand
}

func (s *Simulator) serveAWS(w http.ResponseWriter, r *http.Request) {
	proto, operation := route(r)
	env := envelope{operation: operation}
	env.caller, env.badSignature = identify(r)
	if act, known := actions[operation]; known {
		env.request = act.newRequest()
		env.badRequest = proto.decode(w, r, env.request)
	}

	reply, failure := s.answerAndCount(&env)
	if failure != nil {
		proto.write(w, failure.status, failure)
		return
	}
	proto.write(w, http.StatusOK, reply)
}

func (s *Simulator) answerAndCount(env *envelope) (any, *fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	reply, failure := s.answer(env)
	result := resultOK
	if failure != nil {
		result = failure.Code
	}
	s.calls[callKind{env.accessKey, env.operation, result}]++
	return reply, failure
}

// answer takes a request past each thing that can refuse it, outermost first.
func (s *Simulator) answer(env *envelope) (any, *fault) {
	act := actions[env.operation]
	switch {
	case s.settings.Down || slices.Contains(s.settings.DownFor, env.accessKey):
		return nil, serviceUnavailable.with("The request has failed due to a temporary failure of the server.")
	case env.badSignature != nil:
		return nil, env.badSignature
	case env.request == nil:
		return nil, unknownOperation.with("Operation %q is unknown, or not simulated", env.operation)
	case s.settings.RefuseWrites && act.class == controlWrite:
		return nil, internalFailure.with("The request processing has failed because of an unknown error, exception or failure.")
	}

	c := s.newCall(env)
	if failure := c.throttle(act); failure != nil {
		return nil, failure
	}
	if env.badRequest != nil {
		return nil, env.badRequest
	}
	if failure := c.authorize(env.request); failure != nil {
		return nil, failure
	}
	return env.request.serve(c)
}

func (s *Simulator) newCall(env *envelope) *call {
	reg := s.regions[env.region]
	if reg == nil {
		reg = newRegistry(env.region)
		s.regions[env.region] = reg
	}
	now := s.now()
	reg.advance(now)
	return &call{registry: reg, accessKey: env.accessKey, operation: env.operation, now: now, settings: &s.settings, random: s.random}
}

// chance is true for the given share of the times that it is asked.
func (c *call) chance(share float64) bool {
	return share > 0 && c.random.Float64() < share
}
