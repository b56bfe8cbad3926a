package rollout

// Key records which IPsec key the agents are to have. It holds only digests under a secret salt.
type Key struct {
	// Salt identifies the salt of the digests. It is "" until a key has been recorded.
	Salt string `json:"salt,omitempty"`
	// Digest stands for the key that the agents are to have.
	Digest string `json:"digest,omitempty"`
	// First stands for the first key that was recorded, and FirstAnnotation is what its pods carry. "" is none.
	First           string `json:"first,omitempty"`
	FirstAnnotation string `json:"firstAnnotation,omitempty"`
}

// Annotation returns what the agents' pod template carries for the key. "" is no annotation.
func (k Key) Annotation() string {
	if k.Digest == k.First {
		return k.FirstAnnotation
	}
	return k.Digest
}
