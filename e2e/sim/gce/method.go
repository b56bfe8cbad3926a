package gce

import (
	"cmp"
	"net/http"
)

// verb is what a method does, and so how it is called.
type verb struct {
	name, httpMethod, suffix string
	parameters               []string
}

var (
	getVerb       = verb{"get", http.MethodGet, "/{name}", nil}
	getNATVerb    = verb{"get", http.MethodGet, "/{name}", []string{"showNatIps"}}
	listVerb      = verb{"list", http.MethodGet, "", []string{"filter", "maxResults", "orderBy", "pageToken"}}
	waitVerb      = verb{"wait", http.MethodPost, "/{name}/wait", nil}
	insertVerb    = verb{"insert", http.MethodPost, "", []string{"requestId"}}
	patchVerb     = verb{"patch", http.MethodPatch, "/{name}", []string{"requestId"}}
	deleteVerb    = verb{"delete", http.MethodDelete, "/{name}", []string{"requestId"}}
	setLabelsVerb = verb{"setLabels", http.MethodPost, "/{name}/setLabels", []string{"requestId"}}
)

// method is one method of the API. It has either read or plan.
type method struct {
	kind kind
	verb verb
	// action is the last part of the permission that every call needs; it defaults to the verb's name.
	action string
	read   func(*call) (any, *apiError)
	// plan checks a write and changes nothing. It runs for the request, and again
	// when the operation ends, because the state may have changed.
	plan func(*call) (*effect, *apiError)
}

// effect is a write that has been checked, and is ready to apply.
type effect struct {
	targetID uint64
	apply    func()
}

func methods() []method {
	return []method{
		{kind: attachmentKind, verb: getNATVerb, read: getAttachment},
		{kind: attachmentKind, verb: listVerb, read: listAttachments},
		{kind: attachmentKind, verb: insertVerb, action: "create", plan: insertAttachment},
		{kind: attachmentKind, verb: patchVerb, action: "update", plan: patchAttachment},
		{kind: attachmentKind, verb: deleteVerb, plan: deleteAttachment},

		{kind: ruleKind, verb: getVerb, read: getRule},
		{kind: ruleKind, verb: listVerb, read: listRules},
		{kind: ruleKind, verb: insertVerb, action: "create", plan: insertRule},
		{kind: ruleKind, verb: patchVerb, action: "update", plan: patchRule},
		{kind: ruleKind, verb: deleteVerb, plan: deleteRule},
		{kind: ruleKind, verb: setLabelsVerb, plan: setRuleLabels},

		{kind: addressKind, verb: getVerb, read: getAddress},
		{kind: addressKind, verb: listVerb, read: listAddresses},
		{kind: addressKind, verb: insertVerb, action: "createInternal", plan: insertAddress},
		{kind: addressKind, verb: deleteVerb, action: "deleteInternal", plan: deleteAddress},

		{kind: subnetKind, verb: getVerb, read: getSubnet},
		{kind: subnetKind, verb: listVerb, read: listSubnets},
		{kind: subnetKind, verb: insertVerb, action: "create", plan: insertSubnet},
		{kind: subnetKind, verb: deleteVerb, plan: deleteSubnet},

		{kind: operationKind, verb: getVerb, read: getOperation},
		{kind: operationKind, verb: listVerb, read: listOperations},
		{kind: operationKind, verb: waitVerb, action: "get", read: waitForOperation},
	}
}

// id is the discovery id without "compute.".
func (m method) id() string {
	return m.service() + "." + m.verb.name
}

func (m method) service() string {
	if m.kind == operationKind {
		return "regionOperations"
	}
	return string(m.kind)
}

func (m method) permission() string {
	return "compute." + m.service() + "." + cmp.Or(m.action, m.verb.name)
}

func (m method) pattern() string {
	return m.verb.httpMethod + " /compute/v1/projects/{project}/regions/{region}/" + string(m.kind) + m.verb.suffix
}

func (m method) is(v verb) bool {
	return m.verb.name == v.name
}

// operationType returns the type of the method's operations. In the recording, only an attachment's has the full id.
func (m method) operationType() string {
	if m.kind == attachmentKind {
		return "compute." + m.id()
	}
	return m.verb.name
}
