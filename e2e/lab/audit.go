package lab

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// auditPolicy logs what service accounts do, except for reading and renewing leases.
// Requests are counted in the API server's own log, so that an operator cannot hide one.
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
	// RequestURI includes the query, which shows whether the request was a dry run.
	RequestURI string
	User       struct{ Username string }
	ObjectRef  struct{ Resource, Subresource, Namespace, Name string }
	// ResponseStatus.Code is the HTTP status.
	ResponseStatus struct{ Code int }
	Annotations    map[string]string
}

func (r Request) String() string {
	o := r.ObjectRef
	resource := filepath.Join(o.Resource, o.Subresource)
	return fmt.Sprintf("%s %s %s/%s: %d", r.Verb, resource, o.Namespace, o.Name, r.ResponseStatus.Code)
}

// Writes returns each write that the operator has attempted in its cluster so far, including rejected ones.
// It leaves out dry runs, and the leases and events of leader election.
func (o *Operator) Writes() ([]Request, error) {
	return o.Requests(func(r Request) bool {
		isRead := r.Verb == "get" || r.Verb == "list" || r.Verb == "watch"
		isDryRun := strings.Contains(r.RequestURI, "dryRun=All")
		isLeaderElection := r.ObjectRef.Resource == "leases" ||
			r.ObjectRef.Resource == "events" && r.ObjectRef.Namespace == o.Namespace
		return !isRead && !isDryRun && !isLeaderElection
	})
}

// Denied returns each request that the chart's RBAC did not allow.
func (o *Operator) Denied() ([]Request, error) {
	return o.Requests(func(r Request) bool { return r.Annotations["authorization.k8s.io/decision"] == "forbid" })
}

// Requests returns each of the operator's requests so far that matches.
func (o *Operator) Requests(matches func(Request) bool) ([]Request, error) {
	user := "system:serviceaccount:" + o.Namespace + ":" + o.serviceAccount
	all, err := o.Cluster.audit.read(o.Cluster.auditLogPath(), user)
	return slices.DeleteFunc(all, func(r Request) bool { return !matches(r) }), err
}

// auditLog caches the decoded lines of the audit log, because tests poll it.
type auditLog struct {
	mu     sync.Mutex
	offset int64
	byUser map[string][]Request
}

func (a *auditLog) read(path, user string) ([]Request, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	added, err := io.ReadAll(io.NewSectionReader(file, a.offset, math.MaxInt64-a.offset))
	if err != nil {
		return nil, err
	}
	// The last line may be half written.
	for line := range bytes.Lines(added[:bytes.LastIndexByte(added, '\n')+1]) {
		var r Request
		if err := json.Unmarshal(line, &r); err != nil {
			return nil, fmt.Errorf("reading the audit log: %w", err)
		}
		a.byUser[r.User.Username] = append(a.byUser[r.User.Username], r)
		a.offset += int64(len(line))
	}
	return slices.Clone(a.byUser[user]), nil
}
