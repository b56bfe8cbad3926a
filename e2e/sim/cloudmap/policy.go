package cloudmap

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/microoperators/microoperators/e2e/sim"
)

// Policy is an identity-based IAM policy. It reads and writes IAM's JSON.
type Policy struct {
	Version   string      `json:"Version"`
	ID        string      `json:"Id,omitempty"`
	Statement []Statement `json:"Statement"`
}

// Statement allows or denies actions on resources. Both take the wildcards * and ?.
type Statement struct {
	Sid      string   `json:"Sid,omitempty"`
	Effect   string   `json:"Effect"`
	Action   []string `json:"Action"`
	Resource []string `json:"Resource"`
}

const (
	effectAllow = "Allow"
	effectDeny  = "Deny"
)

// UnmarshalJSON reads a policy document. An element that the simulator cannot
// evaluate, such as Condition, is an error: ignoring it would change what is allowed.
func (p *Policy) UnmarshalJSON(data []byte) error {
	type statement struct {
		Sid, Effect      string
		Action, Resource oneOrMany[string]
	}
	var document struct {
		Version, ID string
		Statement   oneOrMany[statement]
	}
	if err := sim.DecodeStrictly(data, &document); err != nil {
		return fmt.Errorf("unsupported IAM policy: %w", err)
	}
	policy := Policy{Version: document.Version, ID: document.ID}
	for _, s := range document.Statement {
		policy.Statement = append(policy.Statement, Statement{
			Sid:      s.Sid,
			Effect:   s.Effect,
			Action:   s.Action,
			Resource: s.Resource,
		})
	}
	if err := policy.validate(); err != nil {
		return fmt.Errorf("unsupported IAM policy: %w", err)
	}
	*p = policy
	return nil
}

// oneOrMany is a JSON list whose brackets are optional around a single element.
type oneOrMany[T any] []T

func (l *oneOrMany[T]) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte("[")) {
		return sim.DecodeStrictly(data, (*[]T)(l))
	}
	*l = make([]T, 1)
	return sim.DecodeStrictly(data, &(*l)[0])
}

func (p *Policy) validate() error {
	if p.Version != "2012-10-17" && p.Version != "2008-10-17" {
		return fmt.Errorf(`its Version is %q, but must be "2012-10-17" or "2008-10-17"`, p.Version)
	}
	if len(p.Statement) == 0 {
		return errors.New("it has no Statement")
	}
	for i, statement := range p.Statement {
		if err := statement.validate(); err != nil {
			return fmt.Errorf("statement %d: %w", i, err)
		}
	}
	return nil
}

func (s *Statement) validate() error {
	if s.Effect != effectAllow && s.Effect != effectDeny {
		return fmt.Errorf("its Effect is %q, but must be Allow or Deny", s.Effect)
	}
	if len(s.Action) == 0 || len(s.Resource) == 0 {
		return errors.New("it needs an Action and a Resource")
	}
	for _, action := range s.Action {
		if action != "*" && strings.Count(action, ":") != 1 {
			return fmt.Errorf("action %q is neither * nor service:action", action)
		}
	}
	for _, resource := range s.Resource {
		if resource != "*" && !strings.HasPrefix(resource, "arn:") {
			return fmt.Errorf("resource %q is neither * nor an ARN", resource)
		}
		if strings.Contains(resource, "${") {
			return fmt.Errorf("resource %q has a policy variable", resource)
		}
	}
	return nil
}

func (p *Policy) clone() Policy {
	clone := *p
	clone.Statement = slices.Clone(p.Statement)
	for i, statement := range p.Statement {
		clone.Statement[i].Action = slices.Clone(statement.Action)
		clone.Statement[i].Resource = slices.Clone(statement.Resource)
	}
	return clone
}
