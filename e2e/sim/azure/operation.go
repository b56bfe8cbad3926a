package azure

import (
	"net/http"
	"net/url"
	"time"
)

// The states of operations and of resources.
const (
	inProgress = "InProgress"
	succeeded  = "Succeeded"
	failed     = "Failed"
	canceled   = "Canceled"
	creating   = "Creating"
	updating   = "Updating"
	upgrading  = "Upgrading"
	deleting   = "Deleting"
)

type operation struct {
	id, name, status    string
	started, due, ended time.Time
	failure             *armError
	// finish applies the effect. It is given the failure that a fault asks for, and returns the operation's.
	finish func(injected *armError) *armError
}

func (o *operation) running() bool { return o != nil && o.status == inProgress }

func (o *operation) end(now time.Time) {
	o.status, o.ended = succeeded, now
	if o.failure = o.finish(o.failure); o.failure != nil {
		o.status = failed
	}
}

// begin starts the call's operation, and puts its URL in the reply. With no provider, that is only a Location.
func (s *Simulator) begin(c *call, provider, location string, finish func(injected *armError) *armError) *operation {
	op := &operation{
		id:      s.uuid(),
		name:    c.route.name,
		status:  inProgress,
		started: s.now,
		due:     s.now.Add(time.Duration(s.settings.OperationDuration)),
		finish:  finish,
	}
	if c.fault.Code != "" {
		op.failure = newError(0, c.fault.Code, "The simulator was told to fail this operation.")
	}
	s.operations[op.id], s.running = op, append(s.running, op)
	base, query := "https://"+c.Host+"/subscriptions/"+c.subscription, "?p=opaque&api-version="+url.QueryEscape(
		c.URL.Query().Get("api-version"),
	)
	if provider != "" {
		c.header.Set("Azure-AsyncOperation", base+"/providers/"+provider+"/locations/"+location+"/operations/"+op.id+query)
	}
	if provider == "Microsoft.Compute" {
		c.header.Set("Azure-AsyncNotification", "Enabled")
	}
	if c.Method == http.MethodDelete || c.Method == http.MethodPost {
		c.header.Set("Location", base+"/operationresults/"+op.id+query)
	}
	s.askToWait(c, op)
	return op
}

func (s *Simulator) askToWait(c *call, op *operation) {
	if op.running() && s.settings.PollRetryAfter > 0 {
		s.sendRetryAfter(c, op.id, s.settings.PollRetryAfter)
	}
}

// polled notes an early poll. Assumption: ARM answers it all the same.
func (s *Simulator) polled(c *call) (*operation, *armError) {
	op := s.operations[c.names[len(c.names)-1]]
	if op == nil {
		return nil, newError(http.StatusNotFound, "NotFound", "The operation was not found.")
	}
	c.early = s.now.Before(s.retryAfter[c.principal+" "+op.id])
	s.askToWait(c, op)
	return op, nil
}

func (s *Simulator) getOperation(c *call) (reply, *armError) {
	op, armErr := s.polled(c)
	if armErr != nil {
		return reply{}, armErr
	}
	return ok(struct {
		Name      string    `json:"name"`
		Status    string    `json:"status"`
		StartTime time.Time `json:"startTime"`
		EndTime   time.Time `json:"endTime,omitzero"`
		Error     *armError `json:"error,omitempty"`
	}{op.id, op.status, op.started, op.ended, op.reported()}), nil
}

func (o *operation) reported() *armError {
	if o.running() {
		return nil
	}
	return o.failure
}

func (s *Simulator) getOperationResult(c *call) (reply, *armError) {
	switch op, armErr := s.polled(c); {
	case armErr != nil:
		return reply{}, armErr
	case op.running():
		return reply{status: http.StatusAccepted}, nil
	case op.failure != nil:
		return reply{}, newError(http.StatusConflict, op.failure.Code, "%s", op.failure.Message)
	default:
		return reply{status: http.StatusOK}, nil
	}
}

func stateAfter(failure *armError) *string {
	if failure != nil {
		return new(failed)
	}
	return new(succeeded)
}

func createdOrOK(created bool, body any) reply {
	if created {
		return reply{status: http.StatusCreated, body: body}
	}
	return ok(body)
}

var (
	accepted  = reply{status: http.StatusAccepted}
	noContent = reply{status: http.StatusNoContent}
)
