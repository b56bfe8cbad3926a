package v1

// DeletionPolicy says what deleting an object does to its cloud resources.
//
// +kubebuilder:validation:Enum=Delete;Retain
type DeletionPolicy string

// The deletion policies.
const (
	Delete DeletionPolicy = "Delete"
	Retain DeletionPolicy = "Retain"
)

// ConnectionStatus is the state of a connection, which is the same at both ends: ACCEPTED, PENDING, REJECTED,
// NEEDS_ATTENTION or CLOSED.
type ConnectionStatus string

// The states of a connection. The cloud may add others.
const (
	Accepted       ConnectionStatus = "ACCEPTED"
	Pending        ConnectionStatus = "PENDING"
	Rejected       ConnectionStatus = "REJECTED"
	NeedsAttention ConnectionStatus = "NEEDS_ATTENTION"
	Closed         ConnectionStatus = "CLOSED"
)

// Admitted reports whether the producer has let the connection in, so that it may carry traffic.
func (s ConnectionStatus) Admitted() bool { return s == Accepted || s == NeedsAttention }

// Refusal says why the cloud refused a replacement.
type Refusal struct {
	// The reason that the Ready condition shows.
	Reason string `json:"reason"`

	// The cloud's message.
	Message string `json:"message"`
}
