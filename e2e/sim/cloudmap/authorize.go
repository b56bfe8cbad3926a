package cloudmap

import (
	"slices"
	"strings"
)

// permission is an IAM action on one resource.
//
// Assumption: a call that names a namespace or service by id is checked against
// that ARN (CreateService against its namespace's), and any other call against
// the ARN that ends in "*/*".
type permission struct {
	action, resource string
}

// permissions returns the call's own action on resource, and the permission to tag if the call has tags.
func (c *call) permissions(resource string, tags ...tag) []permission {
	needed := []permission{{signingName + ":" + c.operation, resource}}
	if len(tags) > 0 {
		needed = append(needed, permission{signingName + ":TagResource", c.anyARN()})
	}
	return needed
}

// instanceWritePermissions includes the permission to change DNS records, if the service has them.
//
// Assumption: Cloud Map changes the records with the caller's permissions, and
// rejects the call at once instead of failing the operation later.
func (c *call) instanceWritePermissions(serviceRef string) []permission {
	needed := c.permissions(c.serviceARN(serviceRef))
	if svc, apiErr := c.findService(serviceRef); apiErr == nil && svc.dns != nil {
		zone := "arn:aws:route53:::hostedzone/" + svc.namespace.hostedZoneID
		needed = append(needed, permission{"route53:ChangeResourceRecordSets", zone})
	}
	return needed
}

func (c *call) authorize(req request) *apiError {
	policy, restricted := c.settings.Policies[c.accessKey]
	if !restricted {
		return nil
	}
	for _, need := range req.requiredPermissions(c) {
		var reason string
		switch {
		case policy.covers(effectDeny, need):
			reason = "with an explicit deny in an identity-based policy"
		case !policy.covers(effectAllow, need):
			reason = "because no identity-based policy allows the " + need.action + " action"
		default:
			continue
		}
		return accessDenied.with("User: arn:aws:iam::%s:user/%s is not authorized to perform: %s on resource: %s %s",
			accountID, c.accessKey, need.action, need.resource, reason)
	}
	return nil
}

// covers reports whether a statement with this effect covers need.
func (p *Policy) covers(effect string, need permission) bool {
	isAction := func(pattern string) bool {
		return matchesWildcards(strings.ToLower(pattern), strings.ToLower(need.action))
	}
	isResource := func(pattern string) bool { return matchesWildcards(pattern, need.resource) }
	return slices.ContainsFunc(p.Statement, func(s Statement) bool {
		return s.Effect == effect && slices.ContainsFunc(s.Action, isAction) && slices.ContainsFunc(s.Resource, isResource)
	})
}

// matchesWildcards differs from path.Match in that * also matches a slash.
func matchesWildcards(pattern, text string) bool {
	p, t := 0, 0
	afterStar, starEnd := -1, 0
	for t < len(text) {
		switch {
		case p < len(pattern) && pattern[p] == '*':
			p++
			afterStar, starEnd = p, t
		case p < len(pattern) && (pattern[p] == '?' || pattern[p] == text[t]):
			p++
			t++
		case afterStar >= 0:
			starEnd++ // Let the last star take one more character.
			p, t = afterStar, starEnd
		default:
			return false
		}
	}
	return strings.Trim(pattern[p:], "*") == ""
}
