package lab

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The API server's own audit log counts requests, so nothing in an operator can hide one.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: None, verbs: [get, update], resources: [{group: coordination.k8s.io}]}
  - {level: Metadata, userGroups: ["system:serviceaccounts"]}
`

func (c *Cluster) auditPolicyPath() string { return filepath.Join(c.dir, "audit-policy.yaml") }
func (c *Cluster) auditLogPath() string    { return filepath.Join(c.dir, "audit.log") }

// Request is one request that the API server has answered.
type Request struct {
	Verb string
	// RequestURI shows a dry run.
	RequestURI string
	User       struct{ Username string }
	ObjectRef  struct{ Resource, Subresource, Namespace, Name string }
	// ResponseStatus.Code is the HTTP status.
	ResponseStatus struct{ Code int }
	Annotations    map[string]string
}

func (r Request) String() string {
	o := r.ObjectRef
	return fmt.Sprintf("%s %s %s/%s: %d", r.Verb, filepath.Join(o.Resource, o.Subresource), o.Namespace, o.Name, r.ResponseStatus.Code)
}

// Writes returns each write that the operator has tried in its cluster so far, refused ones too, but for dry runs and those of its leases.
func (o *Operator) Writes() ([]Request, error) {
	return o.Requests(func(r Request) bool {
		return r.Verb != "get" && r.Verb != "list" && r.Verb != "watch" && r.ObjectRef.Resource != "leases" &&
			!strings.Contains(r.RequestURI, "dryRun=All") && (r.ObjectRef.Resource != "events" || r.ObjectRef.Namespace != o.Namespace)
	})
}

// Denied returns each request that the chart's RBAC did not allow.
func (o *Operator) Denied() ([]Request, error) {
	return o.Requests(func(r Request) bool { return r.Annotations["authorization.k8s.io/decision"] == "forbid" })
}

// Requests returns each of the operator's requests so far that matches.
func (o *Operator) Requests(matches func(Request) bool) ([]Request, error) {
	content, err := os.ReadFile(o.Cluster.auditLogPath())
	if err != nil {
		return nil, err
	}
	var requests []Request
	user := "system:serviceaccount:" + o.Namespace + ":" + o.serviceAccount
	// The last line may be half written.
	for line := range bytes.Lines(content[:bytes.LastIndexByte(content, '\n')+1]) {
		if !bytes.Contains(line, []byte(user)) {
			continue
		}
		var r Request
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		if r.User.Username == user && matches(r) {
			requests = append(requests, r)
		}
	}
	return requests, nil
}
