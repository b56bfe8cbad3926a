package gce

// consumer is an entry in an accept or reject list: a network, an endpoint named
// by its id, or a project, which has no kind.
type consumer ref

// String returns a project's id, or else a path.
func (c consumer) String() string {
	if c.kind == "" {
		return c.project
	}
	return ref(c).String()
}

// consumersOf returns each of the entries that would cover an endpoint.
//
// Assumption: under Shared VPC the project is the rule's, not the network's.
func consumersOf(endpoint *rule) []consumer {
	return []consumer{{project: endpoint.ref.project}, consumer(endpoint.network), consumer(endpoint.refWithID())}
}

type acceptance struct {
	consumer consumer
	limit    *uint32
}

// allowance is how many connections the consumer may have.
//
// Assumption: without a limit, a project or a network may have no connection, and an endpoint may have one.
func (a acceptance) allowance() uint32 {
	if a.consumer.kind == ruleKind {
		return valueOr(a.limit, 1)
	}
	return valueOr(a.limit, 0)
}

type acceptanceWire struct {
	ProjectIDOrNum  string  `json:"projectIdOrNum,omitempty"`
	NetworkURL      string  `json:"networkUrl,omitempty"`
	EndpointURL     string  `json:"endpointUrl,omitempty"`
	ConnectionLimit *uint32 `json:"connectionLimit,omitempty"`
}

// Assumption: links come back as beta URLs, as the attachment's recorded ones do.
func (s *Simulator) showConsumer(c consumer) string {
	if c.kind == "" {
		return s.shownProject(c.project)
	}
	return ref(c).betaURL()
}

func (s *Simulator) showAcceptance(a acceptance) acceptanceWire {
	w := acceptanceWire{ConnectionLimit: a.limit}
	switch shown := s.showConsumer(a.consumer); a.consumer.kind {
	case networkKind:
		w.NetworkURL = shown
	case ruleKind:
		w.EndpointURL = shown
	default:
		w.ProjectIDOrNum = shown
	}
	return w
}
